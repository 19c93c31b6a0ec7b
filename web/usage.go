package web

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/google/uuid"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"golang.org/x/text/number"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/policy"
)

var windowNames = map[int64]string{1: "second", 60: "minute", 3600: "hour", 86400: "day", 604800: "week"}

var sharers = map[policy.Scope]string{
	policy.ScopeGrant:   "for this grant",
	policy.ScopeSession: "for each session. Only calls outside a session show here",
	policy.ScopeAgent:   "shared by the agent's grants",
	policy.ScopeOwner:   "shared by the owner's agents",
	policy.ScopePolicy:  "shared by the policy's grants",
	policy.ScopeServer:  "shared across the server",
	policy.ScopeOrg:     "shared across the organisation",
}

func describeCount(usage control.Usage) string {
	window := cmp.Or(windowNames[usage.WindowSeconds], fmt.Sprintf("%d seconds", usage.WindowSeconds))
	return fmt.Sprintf("%s %s, %s.", humanise(usage.Reset), window, sharers[usage.Scope])
}

func amount(value float64) string {
	return message.NewPrinter(language.BritishEnglish).Sprint(number.Decimal(value, number.MaxFractionDigits(4)))
}

func resetCounter(r *request) error {
	window, err := strconv.ParseInt(r.PostFormValue("window"), 10, 64)
	guardrail, guardrailErr := uuid.Parse(cmp.Or(r.PostFormValue("guardrail"), uuid.Nil.String()))
	if err != nil || guardrailErr != nil {
		return invalid("The form does not say which count to reset. Reload the page.")
	}
	_, err = r.org.Counters.Reset(r.Context(), r.server.Slug, r.PathValue("grant"), control.CounterChoice{
		Counter: r.PostFormValue("counter"), Scope: policy.Scope(r.PostFormValue("scope")), WindowSeconds: window, Reset: r.PostFormValue("reset"),
		GuardrailID: guardrail,
	})
	return r.redirectOnSuccess(err, r.serverURL("grants", r.PathValue("grant")), "Counter reset.")
}
