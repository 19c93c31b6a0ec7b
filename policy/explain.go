package policy

import (
	"cmp"
	"fmt"
	"slices"
)

// Explain says in plain words what happens to a tool's calls.
func (p *Policy) Explain(tool Tool) string {
	rules, decision := p.applicableRules(tool, nil)
	switch decision.Code {
	case CodeHidden:
		return "The tool is hidden from agents, and every call is denied."
	case CodeDefaultDeny:
		return "Every call is denied, because no rule covers the tool."
	case CodeUnreviewed:
		return "Every call is denied until the tool's definition is accepted."
	}
	if decision.Verdict == Deny {
		return "Every call is denied."
	}
	said := []string{"Calls are allowed"}
	if decision.Verdict == Approval {
		said[0] = "Every call needs a person's approval"
	}
	var refusing, holding bool
	for _, r := range rules {
		refusing, holding = refusing || len(r.require)+len(r.denyIf) > 0, holding || len(r.approveIf) > 0
	}
	if refusing {
		said = append(said, "The policy's conditions can deny a call")
	}
	if holding && decision.Verdict == Allow {
		said = append(said, "Some calls need a person's approval")
	}
	said = append(said, explainLimits(rules, tool.Name)...)
	for _, r := range rules {
		for _, m := range r.marks {
			if len(m.when) > 0 {
				said = append(said, fmt.Sprintf("Some calls mark the agent %q", m.Name))
			} else {
				said = append(said, fmt.Sprintf("A call marks the agent %q", m.Name))
			}
		}
	}
	said = append(said, redactionOf(rules).explain()...)
	if p.validates(rules, tool) {
		said = append(said, "Arguments are checked against the tool's input schema")
	}
	return sentences(said...)
}

func explainLimits(rules []*rule, tool string) (said []string) {
	var always chargeSet
	var sometimes []Charge
	for _, r := range rules {
		for _, l := range r.limits {
			if len(l.when) == 0 {
				always.add(l.chargeFor(tool))
			} else {
				sometimes = append(sometimes, l.chargeFor(tool))
			}
		}
	}
	for i, c := range slices.Concat(always.charges, sometimes) {
		lead, calls := "The limit is", "calls"
		if i >= len(always.charges) {
			lead = "For some calls the limit is"
		} else if i > 0 {
			lead = "Another is"
		}
		if c.Max == Unit {
			calls = "call"
		}
		said = append(said, fmt.Sprintf("%s %s %s %s per %s", lead, c.Max, cmp.Or(c.Of, calls), per(c.Window), c.Scope))
	}
	return said
}

// validates reports whether the engine turns away arguments that a schema forbids.
func (p *Policy) validates(rules []*rule, tool Tool) bool {
	wanted, _ := p.validation(rules, tool)
	return wanted && tool.Schema.usable()
}

// Terms returns the terms on which approval of a tool's calls would be asked for.
func (p *Policy) Terms(tool Tool) Terms {
	rules, _ := p.applicableRules(tool, nil)
	return cmp.Or(p, &Policy{}).termsOf(rules)
}
