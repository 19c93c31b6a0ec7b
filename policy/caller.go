package policy

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// ignoresCase reports whether the path leads to addresses or slugs. Those are one in any letter case,
// so a capital in a rule or an address must not get a call past deny_if.
func (p *path) ignoresCase() bool {
	return p.root == rootEmail || p.root == rootGroups || p.root == rootServer
}

func (p *path) isGroupList() bool { return p.root == rootGroups && len(p.steps) == 0 }

// lowerOperand returns an operand for a path that ignores case, whose values are read in lower case.
func lowerOperand(operand *node, op string) *node {
	lower := *operand
	switch {
	case lower.kind == kindString && op == opRegex:
		lower.text = "(?i)" + lower.text
	case lower.kind == kindString:
		lower.text = strings.ToLower(lower.text)
	case lower.kind == kindArray:
		lower.items = make([]*node, len(operand.items))
		for i, item := range operand.items {
			lower.items[i] = lowerOperand(item, op)
		}
	}
	return &lower
}

// groupsTest compiles an operator for user.groups, which is a set: in asks for any of the groups,
// not_in for none, and a list is equal in any order.
func (c *compiler) groupsTest(op *operator, operand field) test {
	switch op.name {
	case "in":
		return compileAnyIn(c, operand)
	case "not_in":
		return negated(compileAnyIn)(c, operand)
	case "eq", "neq":
		slices.SortFunc(operand.items, func(a, b *node) int { return strings.Compare(a.text, b.text) })
		operand.items = slices.CompactFunc(operand.items, func(a, b *node) bool { return a.kind == b.kind && a.text == b.text })
	}
	return op.compile(c, operand)
}

func compileAnyIn(c *compiler, operand field) test {
	listed := compileIn(c, operand)
	// A slug such as 2024 is a number in YAML, and would never match.
	mistyped := slices.ContainsFunc(operand.items, func(item *node) bool { return item.kind != kindString })
	return func(value jsontext.Value, work *budget) (answer truth) {
		if mistyped {
			answer.doubt = "is compared with a value that is not text"
		}
		elements, _ := work.spendOnEntries(value)
		for _, element := range elements {
			answer = answer.or(listed(element.value, work))
		}
		return answer
	}
}

// groupList returns the caller's groups as a JSON list, in lower case and in order.
func (in *input) groupList() jsontext.Value {
	if in.groups == nil {
		slugs := make([]string, len(in.Grant.Groups))
		for i, slug := range in.Grant.Groups {
			slugs[i] = strings.ToLower(slug)
		}
		in.groups = textList(sortedSet(slugs))
	}
	return in.groups
}

func sortedSet(texts []string) []string {
	slices.Sort(texts)
	return slices.Compact(texts)
}

// namedGroups returns the slugs that a condition tests for in full.
func (c *condition) namedGroups() (slugs []string) {
	if c.expression != nil {
		return c.expression.groups
	}
	if c.path.root != rootGroups || !slices.Contains([]string{"eq", "neq", "in", "not_in", "contains"}, c.op.name) ||
		c.op.name == "contains" && !c.path.isGroupList() {
		return nil
	}
	return c.operand.texts()
}

// texts returns the node's text or, for a list, that of its entries.
func (n *node) texts() (texts []string) {
	for _, each := range append([]*node{n}, n.items...) {
		if each.kind == kindString {
			texts = append(texts, each.text)
		}
	}
	return texts
}

// memberChooses reports whether a member decides what the path leads to. They name their agents and
// grants, and shed a grant's labels by making another.
func (p *path) memberChooses() bool {
	return p.root == rootName || p.root == rootAgent || p.root == rootLabel
}

// MemberChosenPaths returns the paths that the policy tests and whose values a member can choose, in order.
func (p *Policy) MemberChosenPaths() (paths []string) {
	for _, r := range p.allRules() {
		for _, c := range r.conditions() {
			for _, read := range c.readings() {
				if read.memberChooses() {
					paths = append(paths, read.text)
				}
			}
		}
	}
	return sortedSet(paths)
}

// Groups returns the slug of every group that a condition or approval.groups names, in order.
func (p *Policy) Groups() (slugs []string) {
	for _, r := range p.allRules() {
		slugs = append(slugs, r.approvers.slugs...)
		for _, c := range r.conditions() {
			slugs = append(slugs, c.namedGroups()...)
		}
	}
	return sortedSet(slugs)
}

// AsksWho reports whether the policy uses user.email, user.groups, server, signals or approval.groups.
func (p *Policy) AsksWho() bool {
	return slices.ContainsFunc(p.allRules(), func(r *rule) bool {
		return len(r.approvers.slugs) > 0 || slices.ContainsFunc(r.conditions(), func(c *condition) bool { return c.path.ignoresCase() || c.path.root == rootSignals })
	})
}

func (p *Policy) allRules() []*rule {
	if p == nil {
		return nil
	}
	return p.rules
}
