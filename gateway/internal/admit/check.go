package admit

import (
	"cmp"
	"encoding/json"
	"sync"

	"github.com/toolgate/toolgate/internal/judge"
	"github.com/toolgate/toolgate/internal/webhook"
	"github.com/toolgate/toolgate/policy"
)

// askChecks puts a call that the policies would let through to guardrails' outside checks, all at once.
// It returns the first one's refusal, or else the verdict as it was.
func (t *Ticket) askChecks(checks []*judge.Guardrail, verdict judge.Verdict) judge.Verdict {
	if len(checks) == 0 {
		return verdict
	}
	calls, caller := t.calls, t.calls.Caller
	question := webhook.NewQuestion(caller.Access, t.Name, json.RawMessage(t.Arguments))
	if verdict.Masked != nil {
		question.Arguments = verdict.Masked
	}
	refusals := make([]judge.Verdict, len(checks))
	var asking sync.WaitGroup
	for i, g := range checks {
		asking.Go(func() {
			switch answer, err := calls.admitter.Checker.Ask(calls.ctx, caller.OrgSlug, g.Guardrail, question); {
			case err != nil:
				refusals[i] = g.Deny(policy.CodeUnavailable, "An outside check %s, so the call was not made. Try again shortly.", err)
			case !answer.Allow:
				refusals[i] = g.Deny(policy.CodeCheckDenied, "%s", cmp.Or(answer.Reason, "An outside check refused this call."))
			}
		})
	}
	asking.Wait()
	for _, refusal := range refusals {
		if refusal.Code != "" {
			return refusal
		}
	}
	return verdict
}
