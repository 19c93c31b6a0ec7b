package policy

import "slices"

// Access is how a caller's calls of a tool can fare, whatever their arguments.
type Access int

// The values of [Access], from the widest to the narrowest.
const (
	// AccessAllowed lets every call pass that fits the tool's schema.
	AccessAllowed Access = iota
	// AccessConditional depends on the call, the time, marks or limits.
	AccessConditional
	// AccessApproval lets no call pass without a person's approval.
	AccessApproval
	// AccessDenied lets no call pass.
	AccessDenied
)

func (a Access) String() string {
	return [...]string{"allowed", "conditional", "approval", "denied"}[a]
}

// Outlook is what can be said of calls before they are made.
type Outlook struct {
	Access Access
	// Rule is the JSON pointer of the first part of the document that narrows the access so far.
	Rule string
	// Steps is the work that it took to say, in units of about a nanosecond.
	Steps int
}

func (o *Outlook) narrow(to Access, rule string) {
	if to > o.Access {
		o.Access, o.Rule = to, rule
	}
}

// Outlook is [Policy.Decide] for all the calls that differ from this one only in their arguments, marks
// and time. Unless named is set, the names of the grant and its agent may be any too.
func (p *Policy) Outlook(call Call, named bool) Outlook {
	call.Known.Name = call.Tool
	rules, decision := p.applicableRules(call.Known, make([]*rule, 0, 4))
	outlook := Outlook{Rule: decision.Rule, Steps: 10 * stepsPerValue}
	if p != nil {
		outlook.Steps += p.matchingSteps(call.Tool)
	}
	switch decision.Verdict {
	case Deny:
		outlook.Access = AccessDenied
		return outlook
	case Approval:
		outlook.Access = AccessApproval
	}
	in := partialInput{newInput(call), named}
	defer in.release()
	before := in.work.steps
	for _, r := range rules {
		for _, c := range r.require {
			if holds, certain := in.allHold(c.conditions, true); !holds {
				outlook.narrow(AccessDenied, c.pointer)
			} else if !certain {
				outlook.narrow(AccessConditional, c.pointer)
			}
		}
		for _, c := range r.denyIf {
			outlook.narrow(in.effect(c.conditions, AccessDenied), c.pointer)
		}
		for _, c := range r.approveIf {
			outlook.narrow(in.effect(c.conditions, AccessApproval), c.pointer)
		}
		for _, l := range r.limits {
			counted := AccessConditional
			if l.neverFits() {
				counted = AccessDenied
			}
			outlook.narrow(in.effect(l.when, counted), l.pointer)
		}
	}
	outlook.Steps += before - in.work.steps
	return outlook
}

// partialInput is a call of which only the caller and the tool are known.
type partialInput struct {
	*input
	named bool
}

// effect returns the access that is left by a clause which, where it matches, leaves onMatch.
func (in partialInput) effect(conditions []*condition, onMatch Access) Access {
	switch holds, certain := in.allHold(conditions, false); {
	case !holds:
		return AccessAllowed
	case certain:
		return onMatch
	}
	return AccessConditional
}

// allHold reports whether the conditions may all hold, and whether that answer is the same for every call.
func (in partialInput) allHold(conditions []*condition, required bool) (holds, certain bool) {
	in.work.spend(stepsPerValue * (1 + len(conditions)))
	certain = true
	for _, c := range conditions {
		if !in.settles(c) {
			certain = false
		} else if holds, _ := c.holds(in.input, required); in.work.spent() {
			certain = false // a call with long arguments has more work to spend
		} else if !holds {
			return false, true
		}
	}
	return true, certain
}

// settles reports whether all that a condition reads is known.
func (in partialInput) settles(c *condition) bool {
	if c.expression == nil {
		return in.knows(c.path.root)
	}
	return !slices.ContainsFunc(c.expression.variables, func(name string) bool {
		return name != "tool" && name != "category" && !in.knows(celVariables[name].root)
	})
}

func (in partialInput) knows(r root) bool {
	switch r {
	case rootOwner, rootLabel, rootEmail, rootGroups, rootServer, rootSignals:
		return true
	case rootName, rootAgent:
		return in.named
	}
	return false
}
