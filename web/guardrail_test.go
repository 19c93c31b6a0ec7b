package web_test

import (
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/toolgate/toolgate/internal/testenv/browser"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

func TestAGuardrailFromAStarterToADeniedCall(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	acme := s.Tenant("Acme")
	acme.Group("Contractors")
	acme.Agent.Call("list_jobs", "").Decided("allowed")
	acme.Agent.Call("list_jobs", "").Decided("allowed")
	acme.Decisions("", 3)
	b := browser.Open(t)
	b.SignIn(s.URL, acme.Email, stack.Password, acme.Path("/orgs/{org}/guardrails"))
	b.Review("guardrails-empty")

	b.Visit(s.URL + acme.Path("/orgs/{org}/guardrails/new?view=json&starter=hourly-cap"))
	b.Fill("document", "version: 1\ndefault: allow\nall_tools:\n  limits: [{counter: calls, window: hour, max: 1, scope: owner}]\n")
	browser.Run(b, "ticking the server", chromedp.Click(`[name="server_ids"]`))
	b.Click("Replay")
	b.Expect("/all_tools/limits/0")
	b.Follow("Builder")
	b.Review("guardrail-new")
	b.Follow("Save guardrail")
	b.Expect("Version 1 is saved. In force.")
	acme.Get("/guardrails").Has("items.0.name", "An hourly cap for each person", "items.0.server_ids", `["`+acme.Server.ID+`"]`)

	acme.Agent.Call("list_jobs", "").Decided("allowed")
	acme.Agent.Call("list_jobs", "").Decided("rate_limited").Says("An hourly cap for each person")
	b.Fill("check_url", acme.Upstream.URL+"/check?key=hunter2")
	b.Follow("Save guardrail")
	b.Expect("whsec_")
	b.Follow("Continue")
	b.Expect("1 of 1")
	if shown := b.Value("check_url"); shown != acme.Upstream.URL+"/check" {
		t.Errorf("the check's URL is shown as %q", shown)
	}
	b.Fill("tool", "list_jobs")
	b.Follow("Try the call")
	b.Expect("Outside checks, not asked")
	b.Review("guardrail")

	b.Follow("Guardrails")
	b.Expect("Every agent, on Acme jobs. It asks an outside check.")
	b.Review("guardrails")
	acme.Decisions("", 5)
	b.Visit(s.URL + acme.Path("/orgs/{org}/decisions?code=rate_limited"))
	b.Click("list_jobs")
	b.Expect("Decided by guardrail")
}
