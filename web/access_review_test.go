package web_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/toolgate/toolgate/internal/testenv/browser"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

func TestAccessIsReviewedFromAToolAndFromAPerson(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	team := s.SignUp()
	server := team.Register(stack.NewUpstream(t, "list_invoices", "refund", "delete_customer").URL, stack.Fields{"name": "Billing"})
	rules := server.Policy(`{"version":"1","default":"allow","tools":{"refund":{"require":[{"path":"args.sum","op":"lt","value":100}]}}}`)
	server.Open(stack.Fields{"policy_id": rules.ID})
	server.Grant(rules, stack.Fields{"name": "Nightly job"})
	team.Guardrail(`{"version":"1","default":"allow","tools":{"delete_*":{"action":"require_approval"}}}`, stack.Fields{"name": "Careful"})
	ann, home := team.Member("member"), s.URL+"/orgs/"+team.Slug
	ann.Connect(server)

	b := browser.Open(t)
	b.SignIn(s.URL, team.Email, stack.Password, "/orgs/"+team.Slug+"/access")
	b.Expect("Could connect an agent")
	b.Review("access")
	b.Visit(home + "/members/" + ann.UserID)
	b.Follow("What can they do?")
	if shown := b.Text("tbody"); !strings.Contains(shown, "Guardrail: Careful") || strings.Contains(shown, "Nightly job") {
		t.Errorf("a person's access is %q", shown)
	}
	b.Follow("refund")
	b.Expect("Nightly job")
	team.Browse(http.MethodGet, home+"/servers/billing/tool?name=refund", "").Says("/access?server=billing&amp;tool=refund")
	team.Browse(http.MethodGet, home+"/access/export?server=billing&tool=refund", "").Says(ann.Email, "conditional").Omits("list_invoices")
}
