package web_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/toolgate/toolgate/internal/testenv/browser"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

func TestTheBuilderAndTheJSONViewEditOneDocument(t *testing.T) {
	t.Parallel()
	s, b := stack.Start(t), browser.Open(t)
	team := s.SignUp()
	server := team.Register(stack.NewUpstream(t, "list_jobs", "get_job", "stop_job", "delete_job", "drop_cluster",
		`{"name":"issue_refund","inputSchema":{"properties":{"amount":{},"items":{"items":{"properties":{"a.b":{}}}}},"required":["amount"]}}`).URL)
	resource, _ := server.Create("/policies", stack.Fields{"name": "Support", "document": `{
		"version": "1", "default": "deny",
		// Agreed with finance
		"all_tools": {"deny_if": [{"path": "args.account", "op": "eq", "value": 12345678901234567890}]},
	}`})
	policy := stack.Policy{Resource: resource}
	agent, page := server.Grant(policy), "/orgs/"+team.Slug+"/servers/"+server.Slug+"/policies/"+policy.ID
	b.SignIn(s.URL, team.Email, stack.Password, page)

	b.Follow("Set them all")
	b.Expect("Set for 2 tools")
	b.Fill("choice:stop_job", "limit")
	b.Fill("max:stop_job", "1")
	b.Fill("choice:delete_job", "deny")
	b.Fill("choice:drop_cluster", "hide")
	b.Fill("choice:issue_refund", "custom")
	b.Follow("Conditions")
	if last := browser.Run(b, "reading paths", chromedp.Evaluate[string](`document.querySelector("#suggest-clause_path option:last-child").value`)); last != `args.items[*]["a.b"]` {
		t.Errorf("the last path on offer is %q", last)
	}
	b.Fill("clause_list", "deny_if")
	b.Fill("clause_path", "args.amount")
	b.Fill("clause_op", "gt")
	b.Fill("clause_value", "lots")
	b.Follow("Add condition")
	b.Expect(`must be a number, not "lots"`)
	b.Fill("clause_value", "100")
	b.Follow("Add condition")
	b.Review("builder")

	b.Follow("JSON")
	text := b.Value("document")
	if !strings.Contains(text, "// Agreed with finance") || !strings.Contains(text, "12345678901234567890") {
		t.Errorf("the builder dropped something: %s", text)
	}
	b.Fill("document", strings.Replace(text, `"deny_if": [{"path": "args.amount"`, `"reason": "Typed by hand", "deny_if": [{"path": "args.amount"`, 1))
	b.Follow("Builder")
	b.Fill("choice:get_job", "inherit")
	b.Follow("Save policy")
	b.Expect("Version 2 is saved")

	for _, c := range [][3]string{
		{"list_jobs", "", "allowed"}, {"get_job", "", "default_deny"}, {"stop_job", "", "allowed"}, {"stop_job", "", "rate_limited"},
		{"delete_job", "", "denied"}, {"drop_cluster", "", ""}, {"issue_refund", `{"amount":100}`, "allowed"},
	} {
		agent.Call(c[0], c[1]).Decided(c[2])
	}
	agent.Call("issue_refund", `{"amount":101}`).Decided("deny_if_matched").Says("Typed by hand")

	// A save that conflicts keeps what was chosen.
	policy.Save(stack.AllowAll)
	b.Fill("choice:list_jobs", "approval")
	b.Follow("Save policy")
	b.Expect("Saved while you were editing")
	if kept := b.Value("choice:list_jobs"); kept != "approval" {
		t.Errorf("the choice is now %q", kept)
	}
}
