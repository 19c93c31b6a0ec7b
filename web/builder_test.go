package web_test

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/toolgate/toolgate/internal/testenv/browser"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

func TestTheBuilderAndTheTextViewEditOneDocument(t *testing.T) {
	t.Parallel()
	s, b := stack.Start(t), browser.Open(t)
	team := s.SignUp()
	server := team.Register(stack.NewUpstream(t, "list_jobs", "get_job", "stop_job", "delete_job", "drop_cluster",
		`{"name":"issue_refund","inputSchema":{"properties":{"amount":{},"items":{"items":{"properties":{"a.b":{}}}}},"required":["amount"]}}`).URL)
	resource, _ := server.Create("/policies", stack.Fields{"name": "Support", "document": "version: 1\ndefault: deny\n\n# Agreed with finance\ntools: {}\n"})
	policy := stack.Policy{Resource: resource}
	agent, page := server.Grant(policy), "/orgs/"+team.Slug+"/servers/"+server.Slug+"/policies/"+policy.ID
	b.SignIn(s.URL, team.Email, stack.Password, page)

	b.Follow("Set them all")
	b.Expect("Set for 2 tools")
	b.Fill("action:tools:stop_job", "allow")
	b.Fill("max:tools:stop_job", "1")
	b.Fill("action:tools:delete_job", "deny")
	b.Fill("action:tools:drop_cluster", "hide")
	b.Fill("action:tools:issue_refund", "allow")
	b.Follow("Edit rule for issue_refund")
	if last := browser.Run(b, "reading paths", chromedp.Evaluate[string](`document.getElementById("suggest-condition.path").lastElementChild.value`)); last != `args.items[*]["a.b"]` {
		t.Errorf("the last path on offer is %q", last)
	}
	b.Fill("condition.path", "amount")
	b.Fill("condition.op", "lte")
	b.Fill("condition.value", "lots")
	b.Follow("Done")
	b.Expect(`must be a number, not "lots"`)
	b.Fill("condition.value", "100")
	b.Fill("limit.max", "150")
	b.Fill("limit.increment_from", "amount")
	b.Fill("limit.window", "day")
	b.Follow("Add limit")
	b.Review("builder-rule")

	// What was typed and never sent outlives the sign-in.
	browser.Run(b, "typing a reason", chromedp.SendKeys(chromedp.CSS(`[name="part.reason"]`), "Ask finance"))
	browser.Run(b, "opening the menu", chromedp.Click(chromedp.CSS("[data-menu] summary")))
	b.Follow("Sign out")
	b.SignIn(s.URL, team.Email, stack.Password, page)
	b.Follow("Restore draft")
	b.Follow("Done")
	b.Review("builder")

	b.Follow("Text")
	if text := b.Value("document"); !strings.HasPrefix(text, "version: 1\ndefault: deny\n\n# Agreed with finance\ntools:\n  ") {
		t.Errorf("the builder rewrote the text: %s", text)
	}
	b.Follow("Builder")
	b.Fill("action:tools:get_job", "inherit")
	b.Follow("Save policy")
	b.Expect("Not saved yet")
	b.Follow("Save and permit this")
	b.Expect("Version 2 is saved. In force for 1 grant.")
	if left := browser.Run(b, "counting drafts", chromedp.Evaluate[int](`localStorage.length`)); left != 0 {
		t.Errorf("%d drafts outlived the save", left)
	}

	for _, c := range [][3]string{
		{"list_jobs", "", "allowed"}, {"get_job", "", "default_deny"}, {"stop_job", "", "allowed"}, {"stop_job", "", "rate_limited"}, {"delete_job", "", "denied"},
		{"drop_cluster", "", ""}, {"issue_refund", `{"amount":100}`, "allowed"}, {"issue_refund", `{"amount":51}`, "rate_limited"},
	} {
		agent.Call(c[0], c[1]).Decided(c[2])
	}
	agent.Call("issue_refund", `{"amount":101}`).Decided("require_failed").Says("Ask finance")
}

func TestTheBuilderOffersCommonConditionsAsBlanks(t *testing.T) {
	t.Parallel()
	s, b := stack.Start(t), browser.Open(t)
	team := s.SignUp()
	server := team.Register(stack.NewUpstream(t, "export").URL)
	const written = `{"expr":"args.n > 0 // never none\n  && args.n < 500"}`
	policy := server.Policy(`{"version":"1","default":"deny","tools":{"export":{"require":[` + written + `]}}}`)
	server.Open(stack.Fields{"policy_id": policy.ID})
	ann := team.Member("member")
	agent := ann.Connect(server)
	b.SignIn(s.URL, team.Email, stack.Password, "/orgs/"+team.Slug+"/servers/"+server.Slug+"/policies/"+policy.ID)
	b.Follow("Edit rule for export")
	for name, value := range map[string]string{
		"folder.path": "to", "folder.parent": "/home", "hours.from": "0:00", "hours.until": "24:00", "hours.days": "all", "select.path": "query",
		"either.path": "env", "either.value": "test", "either.other_path": "n", "either.other_op": "lte", "either.other_value": "100", "mention.text": `<b>"prod"`,
	} {
		b.Fill("template."+name, value)
	}
	b.Follow("Add condition")
	b.Expect("“Only in working hours” needs “Time zone” filled in")
	b.Review("builder-blanks")
	b.Fill("template.hours.zone", "Paris")
	b.Follow("Add")
	b.Expect(`"Paris" is not a time zone`)
	b.Fill("template.hours.zone", "Europe/Paris")
	b.Follow("Add")
	b.Click("An expression of your own")
	b.Fill("expression.effect", "/require/0/conditions/-")
	b.Fill("expression.expr", "args.n != 13")
	b.Follow("Add expression")
	b.Review("builder-expressions")
	b.Follow("Save policy")
	b.Expect("Version 2 is saved.")
	policy.Get("").Has("document.tools.export.require.0.conditions.0.expr", "args.n > 0 // never none\n  && args.n < 500")

	name, _, _ := strings.Cut(ann.Email, "@")
	fine := `{"to":"/home/` + name + `/a","query":"SELECT 1","env":"live","n":100}`
	agent.Call("export", fine).Decided("allowed")
	for _, c := range [][3]string{
		{name, "bob", "require_failed"}, {"SELECT 1", "DROP TABLE t", "require_failed"}, {":100", ":101", "require_failed"}, {":100", ":13", "require_failed"},
		{`"live","n":100`, `"test","n":101`, "allowed"}, {"live", `<B>\"prod\"`, "deny_if_matched"},
	} {
		agent.Call("export", strings.Replace(fine, c[0], c[1], 1)).Decided(c[2])
	}
}
