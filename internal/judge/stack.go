package judge

import (
	"slices"

	"github.com/toolgate/toolgate/policy"
)

// Layer is one policy of a stack.
type Layer struct {
	// Policy is nil for a grant with none.
	Policy *policy.Policy
	// CounterPrefix keeps its counters apart from those that other layers give the same name. It is
	// empty for the grant's own policy.
	CounterPrefix string
}

// Stack is the policies that a call must all pass, the grant's own first. Any denial wins, then any
// need of approval. Limits, marks, hiding and masking add up.
type Stack []Layer

// NewStack returns the stack of a grant that is under its own policy alone.
func NewStack(own *policy.Policy) Stack { return Stack{{Policy: own}} }

func (s Stack) decide(ask func(Layer) Verdict) (all Verdict) {
	for i, layer := range s {
		next := ask(layer)
		next.NeedsCounters = !layer.Policy.AllowsOnOutage() && (i == 0 || len(next.Charges) > 0)
		if i == 0 {
			all = next
		} else {
			all = all.and(next)
		}
	}
	return all
}

func (s Stack) decideName(ask func(*policy.Policy, string) policy.Decision, name string) Verdict {
	return s.decide(func(layer Layer) Verdict { return Verdict{Decision: ask(layer.Policy, name)} })
}

// and joins the verdicts of two layers. Of two that are equally strict, the first gives the reason.
func (v Verdict) and(next Verdict) Verdict {
	all := v
	if v.Verdict != policy.Deny && next.Verdict == policy.Deny || v.Allowed() && !next.Allowed() {
		all = next
	}
	all.Redact = joinRedactions(v.Redact, next.Redact)
	if all.Verdict == policy.Deny {
		return all
	}
	if v.Verdict == policy.Approval && next.Verdict == policy.Approval {
		all.Terms = policy.Terms{
			Wait: min(v.Terms.Wait, next.Terms.Wait), Expires: min(v.Terms.Expires, next.Terms.Expires), ByOwner: v.Terms.ByOwner && next.Terms.ByOwner,
		}
	}
	all.Approvers = joinApprovers(v.Approvers, next.Approvers)
	all.Charges, all.Counters = slices.Concat(v.Charges, next.Charges), slices.Concat(v.Counters, next.Counters)
	all.Marks, all.NeedsCounters = JoinMarks(v.Marks, next.Marks), v.NeedsCounters || next.NeedsCounters
	return all
}

func joinRedactions(a, b policy.Redaction) policy.Redaction {
	return policy.Redaction{Arguments: a.Arguments | b.Arguments, Results: a.Results | b.Results}
}

// joinApprovers returns each list of groups once, and changes neither argument.
func joinApprovers(a, b [][]string) [][]string {
	all := slices.Concat(a, b)
	slices.SortFunc(all, slices.Compare)
	return slices.CompactFunc(all, slices.Equal)
}

// JoinMarks returns the marks of both lists, and changes neither.
func JoinMarks(marks, more []policy.Mark) []policy.Mark {
	if len(marks) == 0 {
		return more
	}
	for _, mark := range more {
		if !slices.Contains(marks, mark) {
			marks = append(slices.Clip(marks), mark)
		}
	}
	return marks
}

func (s Stack) some(holds func(*policy.Policy) bool) bool {
	return slices.ContainsFunc(s, func(layer Layer) bool { return holds(layer.Policy) })
}

func (s Stack) readsMarks(tool policy.Tool) bool {
	return s.some(func(p *policy.Policy) bool { return p.ReadsMarks(tool) })
}

// RefundsOnError reports whether any limit gives its charge back after the server's error.
func (s Stack) RefundsOnError() bool { return s.some((*policy.Policy).RefundsOnError) }

// AllowsOnOutage reports whether every layer lets calls pass while Redis is away.
func (s Stack) AllowsOnOutage() bool {
	return !s.some(func(p *policy.Policy) bool { return !p.AllowsOnOutage() })
}

// Lists reports whether a tool may appear in a list.
func (s Stack) Lists(tool policy.Tool) bool {
	return !s.some(func(p *policy.Policy) bool { return !p.Lists(tool) })
}

// Allows reports whether every layer allows a name. ask is a method such as [policy.Policy.DecidePrompt].
func (s Stack) Allows(ask func(*policy.Policy, string) policy.Decision, name string) bool {
	return s.decideName(ask, name).Allowed()
}

// Redaction returns what is masked in a tool's calls.
func (s Stack) Redaction(tool policy.Tool) (all policy.Redaction) {
	for _, layer := range s {
		all = joinRedactions(all, layer.Policy.Redaction(tool))
	}
	return all
}

// Effects returns every mark that some call could set, and all that is masked in some call's results.
func (s Stack) Effects() (marks []policy.Mark, masked policy.Sensitive) {
	for _, layer := range s {
		more, kinds := layer.Policy.Effects()
		marks, masked = JoinMarks(marks, more), masked|kinds
	}
	return marks, masked
}
