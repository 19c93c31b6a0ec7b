package web_test

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/toolgate/toolgate/internal/testenv/stack"
)

const cappedRefunds = `# Agreed with finance
version: 1
default: deny
tools:
  refund: # capped
    require:
      - {path: args.amount, op: lte, value: 100}
`

// editorPage is the policy editor as a browser without scripts would hold it.
type editorPage struct {
	visitor
	body, action string
	form         url.Values
}

func attribute(n *html.Node, name string) (value string, present bool) {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val, true
		}
	}
	return "", false
}

func (p *editorPage) load(status int, line, form string) *editorPage {
	p.t.Helper()
	reply := p.expect(status, line, form)
	if to, _, _ := strings.Cut(reply.Header().Get("Location"), "#"); to != "" {
		reply = p.expect(200, "GET "+to, "")
	}
	p.body, p.form = html.UnescapeString(reply.Body.String()), url.Values{}
	page, _ := html.Parse(reply.Body)
	for n := range page.Descendants() {
		if _, isEditor := attribute(n, "data-draft"); isEditor {
			p.action, _ = attribute(n.Parent, "action")
			p.readControls(n.Parent)
		}
	}
	return p
}

func (p *editorPage) readControls(form *html.Node) {
	for n := range form.Descendants() {
		name, _ := attribute(n, "name")
		value, _ := attribute(n, "value")
		kind, _ := attribute(n, "type")
		_, checked := attribute(n, "checked")
		_, selected := attribute(n, "selected")
		switch owner, _ := attribute(n.Parent, "name"); {
		case n.Data == "input" && (kind != "checkbox" || checked):
			p.form.Add(name, value)
		case n.Data == "textarea":
			p.form.Add(name, cmp.Or(n.FirstChild, &html.Node{}).Data)
		case n.Data == "option" && owner != "" && (selected || !p.form.Has(owner)):
			p.form.Set(owner, value)
		}
	}
}

// send submits the form with some fields changed, given as name, value. With no intent, it saves.
func (p *editorPage) send(status int, fields ...string) *editorPage {
	p.t.Helper()
	for i := 0; i < len(fields); i += 2 {
		p.form.Set(fields[i], fields[i+1])
	}
	return p.load(status, "POST "+p.action, p.form.Encode())
}

func (p *editorPage) says(texts ...string) *editorPage {
	p.t.Helper()
	for _, text := range texts {
		if !strings.Contains(p.body, text) {
			p.t.Errorf("no %q in %s", text, p.body)
		}
	}
	return p
}

func TestThePolicyEditor(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	team := s.SignUp()
	server := team.Register(stack.NewUpstream(t, `{"name":"refund","inputSchema":{"properties":{"amount":{"type":"number"},"account":{"type":"string"},"currency":{"type":"string"}}}}`).URL)
	open := func(t *testing.T, document string) (stack.Policy, *editorPage) {
		resource, _ := server.Create("/policies", stack.Fields{"name": t.Name(), "document": document})
		page := &editorPage{visitor: newVisitor(t, s, team.Token)}
		return stack.Policy{Resource: resource}, page.load(200, "GET /orgs/"+team.Slug+"/servers/"+server.Slug+"/policies/"+resource.ID, "")
	}

	t.Run("asks who", func(t *testing.T) {
		policy, page := open(t, cappedRefunds)
		page.send(200, "intent", "open:tools:refund").send(303, "part/approval.groups", "finance, 2024",
			"condition.effect", "/approve_if/-", "condition.path", "user.groups", "condition.op", "not_in", "condition.value", "staff, 7")
		policy.Get("").Has("document.tools.refund.approval.groups", `["finance","2024"]`,
			"document.tools.refund.approve_if.0.path", "user.groups", "document.tools.refund.approve_if.0.value", `["staff","7"]`)
	})

	t.Run("keeps the other parts", func(t *testing.T) {
		policy, page := open(t, cappedRefunds)
		page.send(303, "action:tools:refund", "require_approval", "max:tools:refund", "5")
		policy.Get("").Has("source", cappedRefunds+"    action: require_approval\n    limits:\n      - {counter: refund_rate, window: minute, max: 5}\n")
		server.Grant(policy).Call("refund", `{"amount":9999}`).Decided("require_failed")
		page.send(200, "intent", "open:tools:refund").send(303, "part/limits/0.max", "4", "mark.name", "paid", "mark.ttl", "2 hours")
		policy.Get("").Has("document.tools.refund.limits.0.max", "4", "document.tools.refund.marks.0.ttl", "7200", "document.tools.refund.require.#", "1")
	})
	t.Run("changes nothing unasked", func(t *testing.T) {
		const odd = `{"version": 1, "default": "DENY", "tools": {"refund": {"reason": "a\nb ", "approval": {"by_owner": true}, "rate_limit": {"max": 1e1, "window": 90},
			"deny_if": [{"conditions": [{"path": "args.account", "op": "IN", "value": [7, "a, b", ""], "optional": false}]}],
			"limits": [{"counter": "c", "max": 1.0, "window": 90, "scope": "Global", "reset": "rolling"}]}}} // odd`
		_, page := open(t, odd)
		if got := page.send(200, "intent", "open:tools:refund").send(200, "intent", "open:").form.Get("document"); got != odd {
			t.Error(got)
		}
	})
	t.Run("keeps a typed condition", func(t *testing.T) {
		policy, page := open(t, cappedRefunds)
		page.send(200, "intent", "open:tools:refund").send(422, "condition.value", "12345").says("needs an argument")
		page.send(200, "condition.path", "account", "intent", "check")
		page.send(200, "condition.path", "currency", "condition.op", "in", "condition.value", "USD, EUR", "intent", "open:")
		page.send(200, "intent", "open:tools:refund").send(303, "condition.path", "amount", "condition.op", "gt", "condition.value", "0")
		policy.Get("").Has("document.tools.refund.require.#.value", `[100,"12345",["USD","EUR"],0]`)
	})
	t.Run("edits a category", func(t *testing.T) {
		policy, page := open(t, cappedRefunds)
		page.send(200, "group", "category: write", "intent", "group").send(200, "action:categories:write", "require_approval", "mask", "results:pii", "intent", "open:").send(303)
		policy.Get("").Has("document.categories.write", `{"action":"require_approval","redact":{"results":["pii"]}}`)
	})
	t.Run("says what is permitted first", func(t *testing.T) {
		policy, page := open(t, cappedRefunds)
		page.send(200, "intent", "view:json").send(200, "document", strings.Replace(cappedRefunds, "100", "900", 1)).says("Not saved yet", "May permit", "args.amount is at most 100")
		policy.Get("").Has("version", "1")
		server.Expect(200, "POST /policies/check", stack.Fields{"policy_id": policy.ID, "document": stack.AllowAll}).Has("loosens.0.subjects.0", "refund", "loosens.0.certain", "false")
		page.send(303).load(200, "GET "+page.action+"/versions/1", "").says(cappedRefunds, "the current version is 2")
	})
	t.Run("holds a conflict", func(t *testing.T) {
		policy, page := open(t, cappedRefunds)
		policy.Do("PUT", "", stack.Fields{"document": cappedRefunds + "# theirs\n"}).Want(200)
		page.send(412, "action:tools:refund", "deny")
		for _, intent := range []string{"check", "view:json", "view:builder"} {
			page.send(200, "intent", intent).says("saved version 2 while you were editing", "# theirs").send(412)
		}
		page.send(303, "replace", "2")
		policy.Get("").Has("version", "3", "document.tools.refund.action", "deny")
	})
	t.Run("outlives its policy", func(t *testing.T) {
		_, page := open(t, cappedRefunds)
		page.says("its history of 1 version?").expect(303, "POST "+page.action+"/delete", "")
		page.send(404, "action:tools:refund", "deny").says("has been deleted").send(303)
		server.Get("/policies").Has(fmt.Sprintf("items.#(name==%q).document.tools.refund.action", t.Name()), "deny")
	})
	t.Run("says whether it is in force", func(t *testing.T) {
		policy, page := open(t, cappedRefunds)
		status := func(want string) { page.load(200, "GET "+page.action+"/history", "").says(want) }
		status("No agent uses this yet")
		agent := server.Grant(policy)
		status("In force for 1 grant")
		agent.Grant.Patch(stack.Fields{"paused": true})
		status("paused or expired")
	})
}

func TestAReplayListsEveryDeniedCall(t *testing.T) {
	t.Parallel()
	team := stack.Start(t).SignUp()
	server := team.Register(stack.NewUpstream(t, "refund").URL)
	agent := server.Agent(stack.AllowAll, stack.Fields{"name": "Support"})
	for amount := 100; amount <= 105; amount++ {
		agent.Call("refund", fmt.Sprintf(`{"amount":%d}`, amount))
	}
	team.Decisions("", 6)
	list := stack.Fields{"effect": "deny", "limit": 3}
	first := server.Expect(200, "POST /policies/replay", stack.Fields{"document": cappedRefunds, "list": list}).Has("list.items.#.arguments.amount", "[101,102,103]")
	list["cursor"] = first.Text("list.next_cursor")
	server.Expect(200, "POST /policies/replay", stack.Fields{"document": cappedRefunds, "list": list}).Has("list.items.#.arguments.amount", "[104,105]", "list.next_cursor", "")
}
