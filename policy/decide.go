package policy

import (
	"fmt"
	"slices"
)

// Call is one request to run a tool.
type Call struct {
	Tool string
	// Arguments is the call's JSON object, or empty if it has none.
	Arguments []byte
}

// Verdict says whether a call may go to the server.
type Verdict string

// The verdicts.
const (
	Allow Verdict = "allow"
	Deny  Verdict = "deny"
)

// Code is the machine-readable cause of a decision.
type Code string

// The codes, in the order in which their causes are looked for. CodePaused and CodeUnavailable
// depend on state outside the document, so they come from the caller and never from Decide.
const (
	CodeNoPolicy    Code = "no_policy"
	CodePaused      Code = "paused"
	CodeHidden      Code = "hidden"
	CodeDenied      Code = "denied"
	CodeDefaultDeny Code = "default_deny"
	CodeRateLimited Code = "rate_limited"
	CodeUnavailable Code = "unavailable"
	CodeAllowed     Code = "allowed"
)

// Decision is a verdict with its reasons.
type Decision struct {
	Verdict Verdict
	Code    Code
	// Rule is the JSON pointer of the part of the document that decided.
	Rule string
	// Message explains a denial to the agent, in whole sentences.
	Message string
	// Charges must all fit their counters before an allowed call is forwarded.
	Charges []Charge
}

// Decide judges a call.
func (p *Policy) Decide(call Call) Decision {
	if p == nil {
		return denial(CodeNoPolicy, "", "This grant has no policy, so every call is denied.")
	}
	folded := fold(call.Tool)
	if pointer := p.hiddenBy(folded); pointer != "" {
		return denial(CodeHidden, pointer, "Unknown tool: "+call.Tool)
	}
	if r, ok := p.tools[call.Tool]; ok {
		return r.decide()
	}
	if r, ok := p.lookalikes[folded]; ok {
		return denial(CodeDenied, r.pointer,
			fmt.Sprintf("%q differs from %q only in letter case or spacing. Use the exact name.", call.Tool, r.tool))
	}
	if p.defaultAllow {
		return Decision{Verdict: Allow, Code: CodeAllowed, Rule: "/default"}
	}
	return denial(CodeDefaultDeny, "/default", call.Tool+" is not among the tools that this policy allows.")
}

func (r *rule) decide() Decision {
	if !r.deny {
		return Decision{Verdict: Allow, Code: CodeAllowed, Rule: r.pointer, Charges: slices.Clone(r.charges)}
	}
	message := r.tool + " is denied by this policy."
	if r.reason != "" {
		message += " " + sentence(r.reason)
	}
	return denial(CodeDenied, r.pointer, message)
}

func denial(code Code, pointer, message string) Decision {
	return Decision{Verdict: Deny, Code: code, Rule: pointer, Message: message}
}
