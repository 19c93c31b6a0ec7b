package web_test

import (
	"strings"
	"testing"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/testenv/browser"
	"github.com/toolgate/toolgate/internal/testenv/plane"
	"github.com/toolgate/toolgate/store"
	"github.com/toolgate/toolgate/web"
)

const typedPolicy = `
# Ten stops a minute
version: 1
default: deny
tools:
  stop_training:
    limits:
      - {counter: stops, window: minutes, max: 10}
`

func TestFromSignUpToAGrant(t *testing.T) {
	t.Parallel()
	p := plane.Start(t, web.Mount)
	b := browser.Open(t)

	b.Visit(p.URL)
	b.Follow("Create an account")
	b.Fill("email", "ada@example.com")
	b.Fill("password", plane.Password)
	b.Fill("organisation", "Acme Research")
	b.Review("signup")
	b.Follow("Create account")
	b.Review("servers-empty")

	b.Follow("Register a server")
	b.Fill("name", "Training jobs")
	b.Fill("url", p.Upstream)
	b.Fill("headers", "Authorization: Bearer hunter2")
	b.Review("server-new")
	b.Follow("Register server")
	b.Expect(plane.Tools["100% done"])
	b.Review("tools")

	b.Follow("Write a policy")
	b.Fill("name", "Careful stops")
	b.Fill("document", typedPolicy)
	b.Follow("Save policy")
	b.Expect(`Did you mean "minute"?`)
	if kept, marked := b.Value("document"), b.Text(".gutter .marked"); kept != typedPolicy || marked != "8" {
		t.Errorf("the editor marked line %s and kept %q", marked, kept)
	}
	b.Review("policy")
	b.Fill("document", strings.Replace(typedPolicy, "minutes", "minute", 1))
	b.Follow("Save policy")
	b.Review("policies")

	b.Follow("Create a grant")
	b.Fill("name", "Nightly trainer")
	b.Follow("Create grant")
	token, configuration := b.Text(`[data-label="Token"]`), b.Text(`[data-label="Client configuration"]`)
	if token == "" || !strings.Contains(configuration, `"Bearer `+token+`"`) || !strings.Contains(configuration, "/mcp/acme-research/training-jobs") {
		t.Errorf("token %q came with %s", token, configuration)
	}
	b.Review("token")
	b.Click("Copy")
	b.Expect("Copied")

	b.Follow("Watch decisions")
	b.Expect("Waiting for a call")
	recordCalls(t, p)
	b.Expect("Rate limited")
	b.Click("stop_training")
	b.Expect("Careful stops, version 1")
	b.Review("decisions")

	b.Follow("Agents")
	b.Follow("Pause")
	b.Expect("Resume")
	b.Review("agents")
	b.Follow("Servers")
	b.Review("servers")
	b.Follow("Training jobs")
	b.Follow("Settings")
	b.Review("settings")
	b.Follow("Grants")
	b.Review("grants")
	b.Click("Revoke")
	b.Expect("Revoke Nightly trainer?")
	b.Follow("Revoke")
	b.Expect("Grant revoked.")

	b.Click("Acme Research\nada@example.com")
	b.Follow("Sign out")
	b.Visit(p.URL + "/orgs/acme-research/agents")
	b.Fill("email", "ada@example.com")
	b.Fill("password", plane.Password)
	b.Follow("Sign in")
	b.Expect("Nightly trainer")
}

// recordCalls logs two calls by the grant that the browser made.
func recordCalls(t *testing.T, p *plane.Plane) {
	t.Helper()
	token, err := p.Service.Login(t.Context(), "ada@example.com", plane.Password)
	var who control.Identity
	if err == nil {
		who, err = p.Service.Authenticate(t.Context(), token)
	}
	if err != nil {
		t.Fatal(err)
	}
	org, err := p.Service.Org(t.Context(), who, "acme-research")
	if err != nil {
		t.Fatal(err)
	}
	grants, err := org.Grants(t.Context(), "training-jobs", store.Page{})
	if err != nil || len(grants.Items) != 1 {
		t.Fatalf("got %v, %v", grants, err)
	}
	grant := grants.Items[0]
	p.Record(org, grant, store.Decision{
		Tool: "stop_training", Arguments: []byte(`{"job": "bert-large"}`), PolicyID: grant.PolicyID, PolicyVersion: new(1),
		Decision: "deny", Code: "rate_limited", Rule: "/tools/stop_training/limits/0", Outcome: store.OutcomeRefused,
		Message: "stop_training is limited to 10 calls a minute. Retry in 42 s.",
	})
	p.Record(org, grant, store.Decision{Tool: "list_jobs", Decision: "allow", Code: "allowed", Outcome: store.OutcomeOK, DurationMS: 12})
}
