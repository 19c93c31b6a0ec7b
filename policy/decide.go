package policy

import (
	"cmp"
	"fmt"
	"slices"
)

// maxCharges is there because every organisation's calls wait while Redis charges one.
const maxCharges = 100

// Decide judges a call.
func (p *Policy) Decide(call Call) Decision {
	call.Known.Name = call.Tool
	rules, decision := p.applicableRules(call.Known, make([]*rule, 0, 4))
	if decision.Verdict != Deny {
		decision = p.apply(rules, call, decision)
	}
	decision.Redact = redactionOf(rules)
	return decision
}

// apply takes a decision that the tool's name allows on to the call's arguments.
func (p *Policy) apply(rules []*rule, call Call, decision Decision) Decision {
	in := newInput(call)
	defer in.release()

	if refusal, refused := p.checkArguments(rules, in, decision.Rule); refused {
		return refusal
	}
	var charges []Charge
	for _, r := range rules {
		for _, l := range r.limits {
			charge, applies, problem := l.price(in)
			if problem != "" {
				return denial(CodeInvalidArguments, l.pointer, fmt.Sprintf("The cost of this call cannot be worked out: %s.", problem))
			}
			if applies {
				charges = mergeCharge(charges, charge)
			}
			if len(charges) > maxCharges {
				return denial(CodeDenied, l.pointer, fmt.Sprintf("The policy would charge this call to over %d counters, which is too many. An admin must change it.", maxCharges))
			}
		}
	}
	if refusal, refused := checkClauses(rules, in); refused {
		return refusal
	}
	if decision.Verdict == Allow {
		decision = checkApproveIf(rules, in, decision)
	}
	if decision.Verdict == Approval {
		decision.Terms, decision.Approvers = p.termsOf(rules), approversOf(rules, in)
	}
	decision.Charges, decision.Marks = charges, marksOf(rules, in)
	return decision
}

// validation says whether a tool's arguments are to be validated, and which rule, if any, asks for it.
func (p *Policy) validation(rules []*rule, tool Tool) (wanted bool, asking *rule) {
	waived := false
	for _, r := range rules {
		if r.validate != nil && *r.validate {
			return tool.Schema != nil, r
		}
		waived = waived || r.validate != nil
	}
	return tool.Schema != nil && !waived && !p.guardrail && tool.Category.risky(), nil
}

func (p *Policy) checkArguments(rules []*rule, in *input, pointer string) (Decision, bool) {
	validate, asking := p.validation(rules, in.Known)
	if asking != nil {
		pointer = asking.pointer + "/validate_arguments"
	}
	read := slices.ContainsFunc(rules, func(r *rule) bool { return r.readsArguments })
	if !read && !validate {
		return Decision{}, false
	}
	problem := in.open()
	if problem == "" && validate {
		problem = in.Known.Schema.check(in.Arguments, asking != nil, &in.work)
	}
	if problem == "" {
		return Decision{}, false
	}
	return denial(CodeInvalidArguments, pointer, sentences(fmt.Sprintf("The arguments of %s are not valid: %s", in.Tool, problem))), true
}

func checkClauses(rules []*rule, in *input) (Decision, bool) {
	for _, r := range rules {
		for _, c := range r.require {
			if failed, why := c.firstFailure(in); failed != nil {
				headline := cmp.Or(c.onDeny, sentences(in.Tool+" requires that "+failed.String(), r.reason))
				return denial(CodeRequireFailed, c.pointer, sentences(headline, why)), true
			}
		}
	}
	for _, r := range rules {
		for _, c := range r.denyIf {
			if matched, why := c.matches(in); matched {
				headline := cmp.Or(c.onDeny, sentences(in.Tool+" is denied when "+c.String(), r.reason))
				return denial(CodeDenyIfMatched, c.pointer, sentences(headline, why)), true
			}
		}
	}
	return Decision{}, false
}

func checkApproveIf(rules []*rule, in *input, otherwise Decision) Decision {
	for _, r := range rules {
		for _, c := range r.approveIf {
			if matched, why := c.matches(in); matched {
				return pending(in.Tool, c.pointer, cmp.Or(c.onDeny, "That is the rule when "+c.String()), r.reason, why)
			}
		}
	}
	return otherwise
}

// termsOf combines the terms of the rules that state any, taking the stricter of each.
func (p *Policy) termsOf(rules []*rule) Terms {
	terms, stated := defaultTerms(p.guardrail), false
	for _, r := range rules {
		switch {
		case r.terms == nil:
		case !stated:
			terms, stated = *r.terms, true
		default:
			terms = Terms{min(terms.Wait, r.terms.Wait), min(terms.Expires, r.terms.Expires), terms.ByOwner && r.terms.ByOwner}
		}
	}
	return terms
}
