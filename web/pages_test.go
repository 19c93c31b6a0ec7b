package web_test

import (
	"path"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/toolgate/toolgate/internal/testenv/browser"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

func TestReviewOfANewOrganisation(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	team := s.SignUp()
	org := "/orgs/" + team.Slug
	b := browser.Open(t)
	b.Visit(s.URL + "/login")
	b.Review("login")
	read(t, s, "", "/forgot-password").Says("Ask whoever runs it")
	b.SignIn(s.URL, team.Email, stack.Password, org)
	b.Review("overview-empty")
	for _, page := range []string{"connect-agent", "agents", "decisions", "decisions/usage", "api-keys", "webhooks"} {
		b.Visit(s.URL + org + "/" + page)
		b.Review(path.Base(page) + "-empty")
	}

	b.Visit(s.URL + org + "/decisions?agent=nobody")
	b.Expect("is not an id")
	b.Review("error")

	b.Visit(s.URL + org + "/members")
	b.Follow("Create invitation")
	b.Review("invitation")
	link := b.Text(`[data-label="Invitation link"]`)
	b.Click("Acme\n" + team.Email)
	b.Follow("New organisation")
	b.Review("organisation-new")
	b.Follow("Sign out")
	b.Visit(link)
	b.Review("join")
	b.Fill("email", "grace@example.com")
	b.Fill("password", stack.Password)
	b.Follow("Create account and join")
	b.Expect("grace@example.com")
}

func TestReviewOfABusyOrganisation(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	acme := s.Tenant("Acme").Staffed()
	acme.Agent.Call("list\u200b_jobs", "")
	acme.Decisions("", 3)
	b := browser.Open(t)
	b.SignIn(s.URL, acme.Email, stack.Password, acme.Path("/orgs/{org}/decisions"))
	b.Expect("listU+200B_jobs")
	if held := b.Text(`td .badge[data-tone="warning"]`); held != "Held for approval" {
		t.Errorf("the held call is marked %q", held)
	}
	for _, page := range []struct{ name, route, shows string }{
		{"usage", "decisions/usage", "listU+200B_jobs"},
		{"members", "members", "Whoever has the link"},
		{"api-keys", "api-keys", "Spare"},
		{"organisation", "settings", "Delete the organisation"},
		{"agent", "agents/{agent}", "Acme rules"},
		{"connect-agent", "connect-agent", "Acme jobs"},
		{"changes", "changes", "server.create"},
		{"attacks", "attacks", "Attack patterns"},
		{"webhooks", "webhooks", "Active"},
		{"webhook", "webhooks/{webhook}", "approval."},
	} {
		b.Visit(s.URL + acme.Path("/orgs/{org}/"+page.route))
		b.Expect(page.shows)
		b.Review(page.name)
	}
	b.Click("Rotate the secret")
	b.Expect("Rotate the secret?")
	b.Follow("Rotate the secret")
	b.Expect("whsec_")
	b.Review("webhook-secret")

	b.SignIn(s.URL, acme.Member("member").Email, stack.Password, acme.Path("/orgs/{org}/connect-agent"))
	b.Review("connect-member")
	b.Follow("Connect")
	b.Expect("One configuration for 1 server")
	b.Review("connected-member")
}

func TestAViewerIsOfferedNoAction(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	acme := s.Tenant("Acme").Staffed()
	b := browser.Open(t)
	b.SignIn(s.URL, acme.Member("viewer").Email, stack.Password, acme.Path("/orgs/{org}"))
	for route, want := range map[string]string{
		"": "", "/members": "", "/members/{user}": "", "/groups": "", "/groups/{group}": "", "/agents": "", "/agents/{agent}": "", "/changes": "", "/attacks": "", "/guardrails": "",
		"/decisions": "", "/decisions/usage": "", "/approvals": "", "/approvals/{approval}": "",
		"/servers": "", "/servers/{server}": "", "/servers/{server}/members": "", "/servers/{server}/policies": "",
		"/servers/{server}/grants": "", "/servers/{server}/grants/{grant}": "",
		"/settings": "Leave the organisation",
	} {
		b.Visit(s.URL + acme.Path("/orgs/{org}"+route))
		offered := browser.Run(b, "listing actions", chromedp.Evaluate[[]string](`[...document.querySelectorAll(
			'#content form[method="post"] button:not([data-copy]), #content a:is([href$="/new"], [href$="/start"]), a:is([href$="/api-keys"], [href$="/webhooks"])'
		)].map(e => e.textContent.trim())`))
		if got := strings.Join(offered, ", "); got != want {
			t.Errorf("%q offers a viewer %q, want %q", route, got, want)
		}
	}
}

func TestARollbackDecidesTheNextCall(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	acme := s.Tenant("Acme")
	acme.Policy.Save(`{"version":"1","default":"deny","tools":{"stop_training":{}}}`)
	acme.Agent.Call("stop_training", "").Decided("allowed")

	b := browser.Open(t)
	b.SignIn(s.URL, acme.Email, stack.Password, acme.Path(serverPath+"/policies/{policy}/history"))
	b.Follow("Version 1")
	b.Click("Roll back")
	b.Expect("Roll back to version 1?")
	b.Follow("Roll back")
	b.Expect("Version 3 is saved")
	acme.Agent.Call("stop_training", "").Decided("default_deny")
	acme.Agent.Call("list_jobs", "").Decided("allowed")
	if got := acme.Upstream.Calls(); got != 2 {
		t.Errorf("the server received %d calls, want 2", got)
	}
}
