// Package risk assesses what harm a tool can do, from its definition alone.
// It is a heuristic: deterministic, offline, and able to quote what it went by.
package risk

import (
	"encoding/json"
	"slices"

	"github.com/toolgate/toolgate/policy"
)

// Assessment is one tool's risk, and what to do about it. Its lists are never nil.
type Assessment struct {
	Name       string          `json:"name"`
	Category   policy.Category `json:"category"`
	Severity   Severity        `json:"severity"`
	Confidence float64         `json:"confidence"`
	Summary    string          `json:"summary"`
	Rationale  string          `json:"rationale"`
	Evidence   []Evidence      `json:"evidence"`
	Signals    []Signal        `json:"signals"`
	Attacks    []Attack        `json:"attacks"`
	Verdict    Verdict         `json:"verdict"`
	// Policy applies the verdict to this tool and denies the rest.
	Policy json.RawMessage `json:"policy"`
}

// Severity is how bad a tool's misuse would be.
type Severity string

// The severities.
const (
	SeverityLow      Severity = "low"
	SeverityMedium   Severity = "medium"
	SeverityHigh     Severity = "high"
	SeverityCritical Severity = "critical"
)

// Rank orders severities from 1, for low. It is 0 for a word that is no severity.
func (s Severity) Rank() int {
	return slices.Index([]Severity{SeverityLow, SeverityMedium, SeverityHigh, SeverityCritical}, s) + 1
}

// Verdict is the kind of rule that is recommended.
type Verdict string

// The verdicts.
const (
	VerdictAllow       Verdict = "allow"
	VerdictRateLimited Verdict = "rate_limited"
	VerdictApproval    Verdict = "require_approval"
	VerdictDeny        Verdict = "deny"
)

// Evidence is a quotation from the definition.
type Evidence struct {
	Source string `json:"source"`
	Text   string `json:"text"`
}

// The sources of evidence.
const (
	SourceName        = "name"
	SourceDescription = "description"
	SourceSchema      = "schema"
	SourceAnnotations = "annotations"
	SourceSiblings    = "siblings"
)

// Signal is a trait that adds to a tool's risk, whatever its category.
type Signal struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// The ids of signals.
const (
	SignalBulk               = "bulk"
	SignalCodeInput          = "code_input"
	SignalPathInput          = "path_input"
	SignalURLInput           = "url_input"
	SignalCredentials        = "credentials"
	SignalMoneyAmount        = "money_amount"
	SignalExternalSend       = "external_send"
	SignalUntrustedOutput    = "untrusted_output"
	SignalPermissionChange   = "permission_change"
	SignalUnboundedInput     = "unbounded_input"
	SignalNoDescription      = "no_description"
	SignalAnnotationConflict = "annotation_conflict"
	SignalPoisoned           = "poisoned"
)

// Attack names an attack pattern.
type Attack struct {
	ID    string `json:"id"`
	Title string `json:"title"`
}

// Has reports whether the tool shows the signal with this id.
func (a Assessment) Has(signalID string) bool {
	return slices.ContainsFunc(a.Signals, func(s Signal) bool { return s.ID == signalID })
}

// As returns the assessment under a category that a person chose. A poisoned tool stays denied.
func (a Assessment) As(category policy.Category) Assessment {
	if category == a.Category {
		return a
	}
	assessed := a.Category
	a.Category = category
	a.conclude()
	a.Rationale = "A person set the category to " + string(category) + "; the definition suggests " + string(assessed) + ". " + a.advice()
	return a
}

// conclude fills in all that follows from the category and the signals.
func (a *Assessment) conclude() {
	switch a.Category {
	case policy.CategoryRead:
		a.Severity, a.Verdict = SeverityLow, VerdictAllow
		if a.Has(SignalCredentials) || a.Has(SignalBulk) {
			a.Severity = SeverityMedium
		}
	case policy.CategoryWrite:
		a.Severity, a.Verdict = SeverityMedium, VerdictRateLimited
	case policy.CategoryExecute:
		a.Severity, a.Verdict = SeverityHigh, VerdictRateLimited
	case policy.CategoryDestructive, policy.CategoryFinancial:
		a.Severity, a.Verdict = SeverityCritical, VerdictApproval
	default:
		a.Severity, a.Verdict = SeverityMedium, VerdictApproval
	}
	if a.Has(SignalPoisoned) {
		a.Severity, a.Verdict = SeverityCritical, VerdictDeny
	}
	a.Attacks = append([]Attack{}, AttacksFor(a.Category, a.Signals)...)
	a.Policy = a.ownPolicy()
}

// advice says what could go wrong, and how the verdict answers it.
func (a Assessment) advice() string {
	if a.Has(SignalPoisoned) {
		return "Its definition holds text that is aimed at the model or hidden from people. Listing it is enough to do harm, so deny it and hide it."
	}
	switch a.Category {
	case policy.CategoryRead:
		if a.Severity != SeverityLow {
			return "It should change nothing, but it handles secrets or much data at once, so allow it only to agents that need it."
		}
		return "It should change nothing, so it can be allowed to agents that may see what it returns."
	case policy.CategoryWrite:
		return "One change can be put right, but an agent in a loop makes hundreds, so limit its rate."
	case policy.CategoryExecute:
		return "What it sets off or stops has effects beyond the call, so limit its rate and validate its arguments."
	case policy.CategoryDestructive:
		return "One mistaken call may be beyond repair, so a person should approve each."
	case policy.CategoryFinancial:
		return "One mistaken call costs money, so a person should approve each."
	}
	return "Until someone knows what it does, a person should approve each call."
}
