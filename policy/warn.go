package policy

import (
	"slices"
)

// Warnings returns what is valid in the policy but probably not meant, in document order.
// tools is the server's catalogue; with nil, only the document is looked at.
func (p *Policy) Warnings(tools []Tool) []Problem { return p.warnings(tools, nil) }

// WarningsFor is [Policy.Warnings] for a policy in an organisation, whose people it also looks at.
func (p *Policy) WarningsFor(tools []Tool, audience Audience) []Problem {
	return p.warnings(tools, &audience)
}

func (p *Policy) warnings(tools []Tool, audience *Audience) []Problem {
	w := &warner{Policy: p, work: budget{steps: warningSteps}, validators: map[*Schema]*validator{}}
	w.allToolsBacked = p.allTools != nil && outlastsSession(p.allTools.limits)
	for _, r := range p.rules {
		w.unreachableRules(r)
		w.contradictions(r)
		w.regexes(r)
		w.limits(r)
		w.markTests(r)
		w.groupTests(r)
		w.sqlTests(r)
	}
	w.placeholders()
	if audience != nil {
		w.audience(*audience)
	}
	if tools != nil {
		w.catalogue(tools)
	}
	if w.work.spent() {
		w.found = append(w.found, *position{1, 1}.problem("The policy and its catalogue are too large to look through in full, so there may be more warnings."))
	}
	w.found.sort()
	return slices.Compact(w.found)
}

const (
	warningSteps = 25 * baseSteps
	// This keeps the warnings to some ten thousand.
	stepsPerWarning = warningSteps / 10_000
)

type warner struct {
	*Policy
	found          Problems
	work           budget
	validators     map[*Schema]*validator
	allToolsBacked bool
}

func (w *warner) warn(at place, format string, args ...any) {
	if !w.work.spend(stepsPerWarning) {
		return
	}
	problem := at.problem(format, args...)
	problem.Pointer = at.pointer
	w.found = append(w.found, *problem)
}

// unreachableRules warns of rules that never apply, and of denials that a rule undoes.
func (w *warner) unreachableRules(r *rule) {
	if r.action == Deny && len(r.conditions())+len(r.limits) > 0 {
		w.warn(r.place, "This rule denies every call, so its conditions and limits never apply.")
	}
	if r.glob == nil || !w.work.spend(w.matchingSteps(r.key)) {
		return
	}
	// A glob that covers another's very text, stars included, covers all that the other does.
	if hiding := matchFolded(w.hide, r.key); hiding != nil && r.action != Deny {
		w.warn(r.place, "The rule for %q never applies, because %q hides it.", r.key, hiding.key)
	}
	for _, general := range w.globs {
		switch {
		case r.action == Deny || general.action != Deny || !general.glob.matches(r.key):
		case w.exact[r.key] == r:
			w.warn(r.place, "The exact name %q overrides the glob %q, which would deny it.", r.key, general.key)
		default:
			w.warn(r.place, "The rule for %q never applies, because %q denies all that it covers.", r.key, general.key)
		}
	}
}

func (w *warner) markTests(r *rule) {
	for _, c := range r.conditions() {
		if (c.path.text == "marks" || c.path.text == "signals") && c.op.name != "contains" && (c.operand.kind != kindArray || c.op.name != "eq" && c.op.name != "neq") {
			w.warn(c.place, `%s is a list, even when it is empty. Test for one with "op": "contains", or for each with "path": "%[1]s[*]".`, c.path.text)
		}
	}
}

func (w *warner) regexes(r *rule) {
	const unanchored = "The regex %s is not anchored, so a value need only contain a match. Put ^ and $ around all of it."
	for _, c := range required(r) {
		if c.unanchored {
			w.warn(c.place, unanchored, c.operand)
		} else if c.expression != nil && c.expression.unanchored != "" {
			w.warn(c.place, unanchored, &node{kind: kindString, text: c.expression.unanchored})
		}
	}
}

func required(r *rule) (conditions []*condition) {
	for _, c := range r.require {
		conditions = append(conditions, c.conditions...)
	}
	return conditions
}

func (w *warner) limits(r *rule) {
	backed := w.allToolsBacked || outlastsSession(r.limits)
	for _, l := range r.limits {
		if l.neverFits() && len(l.when) == 0 {
			w.warn(l.place, "No call can ever pass this limit: each costs %s, and max is %s.", l.charge.Cost, l.charge.Max)
		}
		if l.charge.Scope == ScopeSession && !backed {
			w.warn(l.place, "This limit counts per session, so reconnecting starts a new count. Add one with a wider scope, such as grant.")
		}
	}
}

func outlastsSession(limits []*limit) bool {
	return slices.ContainsFunc(limits, func(l *limit) bool { return l.charge.Scope != ScopeSession })
}

// matchingSteps is the cost of finding the rules for a name.
func (p *Policy) matchingSteps(name string) int {
	return (len(p.hide) + 2*len(p.globs)) * (10 + len(name))
}
