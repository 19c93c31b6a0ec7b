package web_test

import (
	"testing"

	"github.com/toolgate/toolgate/internal/testenv/browser"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

func TestApprovingInTheBrowserReleasesAHeldCall(t *testing.T) {
	t.Parallel()
	s, b := stack.Start(t), browser.Open(t)
	team, upstream := s.SignUp(), stack.NewUpstream(t, `{"name":"issue_refund","description":"Refunds a payment.","inputSchema":{"type":"object"}}`)
	server := team.Register(upstream.URL, stack.Fields{"name": "Payments"})
	agent := server.Agent(`{"version":"1","default":"deny","tools":{"issue_refund":
		{"reason":"Large refunds need a second look","approve_if":[{"path":"args.amount","op":"gt","value":100}]}}}`, stack.Fields{"name": "Support bot"})
	b.SignIn(s.URL, team.Email, stack.Password, "/orgs/"+team.Slug+"/approvals")
	b.Expect("Nothing is waiting")
	b.Review("approvals-empty")

	held := make(chan stack.Reply, 1)
	go func() { held <- agent.Call("issue_refund", `{"amount":250.10,"to":"<b>acct</b>\u202e1"}`) }()
	b.Expect("Support bot on Payments")
	b.Follow("Mine to decide (1)")
	b.Expect("For the organisation")
	b.Review("approvals")
	b.Follow("issue_refund")
	for _, shown := range []string{`"amount": 250.10`, "<b>acct</b>", "202E", "Critical", "/tools/issue_refund/approve_if/0"} {
		b.Expect(shown)
	}
	b.Review("approval")
	b.Follow("Approve once")
	if (<-held).Decided("allowed"); upstream.Calls() != 1 {
		t.Errorf("the server saw %d calls", upstream.Calls())
	}

	server.Agent(`{"version":"1","default":"deny","tools":{"issue_refund":{"action":"require_approval","approval":{"wait":0,"groups":["finance","legal"]}}}}`).
		Call("issue_refund", "").Decided("approval_pending")
	b.Expect("Needs someone in finance or legal")
	b.Expect("Mine to decide (0)")
	b.Review("approvals-by-group")
	b.Follow("issue_refund")
	b.Expect("An approver in finance or legal")
	b.Review("approval-by-group")

	b.Visit(s.URL + "/account")
	b.Fill("current_password", stack.Password)
	b.Fill("new_password", "a new password")
	b.Follow("Change password")
	b.Expect("Password changed")
	b.Review("account")
}
