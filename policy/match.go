package policy

import "fmt"

// applicableRules appends the rules that apply to a tool, all_tools last, and decides all that the tool's
// name and standing decide without a call's arguments.
func (p *Policy) applicableRules(tool Tool, rules []*rule) ([]*rule, Decision) {
	if p == nil {
		return nil, noPolicy
	}
	name := tool.Name
	if !p.affordsTool(name) {
		return nil, nameTooCostly(name)
	}
	if hiding := matchFolded(p.hide, name); hiding != nil {
		return nil, denial(CodeHidden, hiding.pointer, "Unknown tool: "+name)
	}
	own := p.exact[name]
	if own != nil {
		rules = append(rules, own)
	} else if twin := p.lookalike(name); twin != nil {
		return nil, denial(CodeDenied, twin.pointer,
			fmt.Sprintf("%.100q matches the rule for %q only if letter case and spacing are ignored. Use the exact name.", name, twin.key))
	} else {
		rules = p.generalRules(tool, rules)
	}

	decision, uncategorised := p.action(name, rules), own == nil && len(p.categories) > 0 && tool.Category == ""
	switch {
	case decision.Code == CodeDenied:
	case uncategorised:
		decision = unreviewed(name, "/categories")
	case decision.Code == CodeDefaultDeny, p.guardrail:
	case tool.Review == ReviewRequired || tool.Review == ReviewUnlessNamed && own == nil:
		decision = unreviewed(name, "")
	}
	if p.allTools != nil {
		rules = append(rules, p.allTools)
	}
	return rules, decision
}

func (p *Policy) affordsTool(name string) bool { return affordsName(name, len(p.hide)+3*len(p.globs)) }

func unreviewed(name, pointer string) Decision {
	return denial(CodeUnreviewed, pointer, fmt.Sprintf("%.100s is new or has changed, and nobody has reviewed it yet.", name))
}

// lookalike finds a rule that name matches only when case and surrounding space are ignored.
func (p *Policy) lookalike(name string) *rule {
	folded := fold(name)
	if twin := p.lookalikes[folded]; twin != nil {
		return twin
	}
	for _, r := range p.globs {
		if r.folded.matches(folded) && !r.glob.matches(name) {
			return r
		}
	}
	return nil
}

// generalRules appends the rules that cover a tool without naming it.
func (p *Policy) generalRules(tool Tool, rules []*rule) []*rule {
	for _, r := range p.globs {
		if r.glob.matches(tool.Name) {
			rules = append(rules, r)
		}
	}
	if r := p.categories[tool.Category]; r != nil {
		rules = append(rules, r)
	}
	return rules
}

// action applies the strictest of the rules' actions or, with no rule, the default.
func (p *Policy) action(name string, rules []*rule) Decision {
	if len(rules) == 0 {
		if p.defaultAllow {
			return allowance(p.defaultAt.pointer)
		}
		return denial(CodeDefaultDeny, p.defaultAt.pointer, fmt.Sprintf("%.100s is not among the tools that this policy allows.", name))
	}
	decision := allowance(rules[0].pointer)
	for _, r := range rules {
		if r.action == Deny {
			return denial(CodeDenied, r.pointer, sentences(fmt.Sprintf("%.100s is denied by this policy", name), r.reason))
		}
		if r.action == Approval && decision.Verdict == Allow {
			decision = pending(name, r.pointer, r.reason)
		}
	}
	return decision
}

func pending(name, pointer string, reasons ...string) Decision {
	return Decision{
		Verdict: Approval, Code: CodeApprovalPending, Rule: pointer,
		Message: sentences(append([]string{name + " needs a person's approval"}, reasons...)...),
	}
}

// Lists reports whether the tool may appear in a tools/list reply.
func (p *Policy) Lists(tool Tool) bool {
	if p == nil || !p.hideDenied {
		return p == nil || p.affordsTool(tool.Name) && matchFolded(p.hide, tool.Name) == nil
	}
	rules, decision := p.applicableRules(tool, make([]*rule, 0, 4))
	for _, r := range rules {
		for _, l := range r.limits {
			if l.neverFits() && len(l.when) == 0 {
				return false
			}
		}
	}
	return decision.Verdict != Deny
}

// Governing returns what decides a tool's calls before their arguments are looked at, and the JSON
// pointers of the rules that apply to it.
func (p *Policy) Governing(tool Tool) (decision Decision, pointers []string) {
	rules, decision := p.applicableRules(tool, nil)
	for _, r := range rules {
		pointers = append(pointers, r.pointer)
	}
	return decision, pointers
}
