package judge

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/limit"
	"github.com/toolgate/toolgate/internal/redact"
	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
)

// Verdict is the decision of a whole stack, with what it takes to carry it out.
type Verdict struct {
	policy.Decision
	// Name is the tool that was judged, or the first of a call's subscriptions that was denied.
	Name string
	// Guardrail is the one whose Rule decided, or nil for the grant's own policy.
	Guardrail *Guardrail
	// Counters has, for each of Charges, the counter that it falls on.
	Counters []limit.Charge
	// chargedBy has the guardrail of each, or nil. It is empty where there are no guardrails.
	chargedBy []*Guardrail
	// NeedsCounters says that the call may not pass while Redis is away.
	NeedsCounters bool
	RetryAfter    time.Duration
	// Masked are the arguments that the server is to get, or nil for the call's own.
	Masked      []byte
	MaskedCount redact.Count
}

// Deny returns a denial that no rule of a policy is behind.
func Deny(code policy.Code, format string, args ...any) Verdict {
	return Verdict{Decision: policy.Decision{Verdict: policy.Deny, Code: code, Message: fmt.Sprintf(format, args...)}}
}

// ErrCannotRecord is for a [State] that could charge a call, but not log it.
var ErrCannotRecord = errors.New("the call cannot be recorded")

func unavailable(err error) Verdict {
	trouble := "cannot check its limits just now"
	if errors.Is(err, limit.ErrJournalFull) || errors.Is(err, ErrCannotRecord) {
		trouble = "cannot record calls just now"
	} else if errors.Is(err, limit.ErrLost) {
		trouble = "is rebuilding its counters"
	}
	return Deny(policy.CodeUnavailable, "The gateway %s, so the call was not made. Try again shortly.", trouble)
}

// Allowed reports whether the call may go to the server.
func (v Verdict) Allowed() bool { return v.Verdict == policy.Allow }

func (v Verdict) approved() Verdict {
	v.Verdict, v.Code, v.Message = policy.Allow, policy.CodeAllowed, ""
	return v
}

// WithoutGuardrailCharges returns the verdict with only what the grant's own policy charges.
func (v Verdict) WithoutGuardrailCharges() Verdict {
	if own := slices.IndexFunc(v.chargedBy, func(g *Guardrail) bool { return g != nil }); own >= 0 {
		v.Charges, v.Counters, v.chargedBy = v.Charges[:own], v.Counters[:own], nil
	}
	return v
}

// ChargedBy returns the guardrail that makes one of the charges, or nil for the grant's own policy.
func (v Verdict) ChargedBy(charge int) *Guardrail {
	if charge < len(v.chargedBy) {
		return v.chargedBy[charge]
	}
	return nil
}

// RetrySeconds is RetryAfter, rounded up.
func (v Verdict) RetrySeconds() int { return int((v.RetryAfter + time.Second - 1) / time.Second) }

// SplitCharges says which of an allowed call's charges stand after this outcome, and which come back.
func (v Verdict) SplitCharges(outcome store.Outcome) (kept, refunded []limit.Charge) {
	if outcome == store.OutcomeUnreachable {
		return nil, v.Counters
	}
	if outcome != store.OutcomeError && outcome != store.OutcomeToolError {
		return v.Counters, nil
	}
	for i, counter := range v.Counters {
		if v.Charges[i].RefundOnError {
			refunded = append(refunded, counter)
		} else {
			kept = append(kept, counter)
		}
	}
	return kept, refunded
}

// Report is a verdict as it is shown to someone who tries a policy out.
type Report struct {
	Decision          policy.Verdict `json:"decision" enum:"allow,deny,approval"`
	Code              policy.Code    `json:"code"`
	Rule              string         `json:"rule" doc:"The JSON pointer of the part of the policy that decided"`
	Message           string         `json:"message" doc:"What the agent is told"`
	RetryAfterSeconds int            `json:"retry_after_seconds,omitzero"`
	GuardrailID       *uuid.UUID     `json:"guardrail_id,omitempty" doc:"The guardrail that decided, if it was not the policy"`
	Guardrail         string         `json:"guardrail,omitempty" doc:"Its name"`
}

// Report returns the verdict without its charges.
func (v Verdict) Report() Report {
	report := Report{Decision: v.Verdict, Code: v.Code, Rule: v.Rule, Message: v.Message, RetryAfterSeconds: v.RetrySeconds(), GuardrailID: v.GuardrailID()}
	if v.Guardrail != nil {
		report.Guardrail = v.Guardrail.Name
	}
	return report
}
