package policy

import "time"

// Call is one request to run a tool.
type Call struct {
	Tool string
	// Arguments is the call's JSON object, or empty if it has none.
	Arguments []byte
	Grant     Grant
	// Known is what the catalogue says of the tool.
	Known Tool
	// Marks are the names of the agent's marks. See [Policy.ReadsMarks].
	Marks []string
	// Server is the slug of the server that has the tool.
	Server string
	// Signals are the ids of the signals of the tool's accepted definition. If it is nil and
	// Known has no category, they are not known, and a condition on them is undecidable.
	Signals []string
	// Now is when the call is made. The zero time is a missing value.
	Now time.Time
}

// Grant is who calls, as the paths under grant and user see it. An empty string is a missing value.
type Grant struct {
	Name, Agent, Owner string
	Labels             map[string]string
	// Groups are the slugs of the owner's groups.
	Groups []string
}

// Verdict says whether a call may go to the server.
type Verdict string

// The verdicts.
const (
	Allow Verdict = "allow"
	Deny  Verdict = "deny"
	// Approval lets the call go on once a person has approved it.
	Approval Verdict = "approval"
)

// Code is the machine-readable cause of a decision.
type Code string

// The codes, in the order in which their causes are looked for. Those that depend on state outside
// the document, such as a pause or a count, come from the caller and never from Decide.
const (
	CodeNoPolicy         Code = "no_policy"
	CodePaused           Code = "paused"
	CodeHidden           Code = "hidden"
	CodeDenied           Code = "denied"
	CodeDefaultDeny      Code = "default_deny"
	CodeUnreviewed       Code = "unreviewed"
	CodeInvalidArguments Code = "invalid_arguments"
	CodeRequireFailed    Code = "require_failed"
	CodeDenyIfMatched    Code = "deny_if_matched"
	CodeNotConnected     Code = "not_connected"
	CodeCheckDenied      Code = "check_denied"
	CodeApprovalPending  Code = "approval_pending"
	CodeApprovalRejected Code = "approval_rejected"
	CodeApprovalSpent    Code = "approval_spent"
	CodeRateLimited      Code = "rate_limited"
	CodeUnavailable      Code = "unavailable"
	CodeAllowed          Code = "allowed"
)

// Decision is a verdict with its reasons.
type Decision struct {
	Verdict Verdict
	Code    Code
	// Rule is the JSON pointer of the part of the document that decided.
	Rule string
	// Message explains to the agent, in whole sentences, why the call does not simply pass.
	Message string
	// Charges must all fit their counters before the call is forwarded.
	Charges []Charge
	// Terms are set when the verdict is [Approval].
	Terms Terms
	// Approvers has a list of groups' slugs for each rule that says who may approve the call. The
	// approver must be in a group of every list. The lists must not be changed.
	Approvers [][]string
	// Marks go on the agent before the call is forwarded.
	Marks []Mark
	// Redact is set in a denial too, for whoever keeps a record of the call.
	Redact Redaction
}

// Terms say how an approval is asked for.
type Terms struct {
	// Wait is how long the call is held, and Expires how long the request stays open.
	Wait, Expires time.Duration
	// ByOwner says whether the agent's owner may approve.
	ByOwner bool
}

func defaultTerms(guardrail bool) Terms {
	return Terms{Wait: 45 * time.Second, Expires: time.Hour, ByOwner: !guardrail}
}

var noPolicy = denial(CodeNoPolicy, "", "This grant has no policy, so every call is denied.")

func denial(code Code, pointer, message string) Decision {
	return Decision{Verdict: Deny, Code: code, Rule: pointer, Message: message}
}

func allowance(pointer string) Decision {
	return Decision{Verdict: Allow, Code: CodeAllowed, Rule: pointer}
}
