// Package policy parses Toolgate's policy documents and decides tool calls against them.
//
// It is pure: it does no I/O and reads no clock. A [Decision] names the counters that a call
// must charge, and keeping those counts is the caller's job.
package policy

import "bytes"

// Policy is a checked, compiled document. It is immutable and safe for concurrent use.
// A nil *Policy stands for a grant without one, and denies everything.
type Policy struct {
	document     []byte
	defaultAllow bool
	tools        map[string]*rule
	// lookalikes holds the same rules by folded name, to catch a call that a lenient server
	// would take for a tool that has a rule.
	lookalikes map[string]*rule
	hide       []hidden
}

type rule struct {
	tool    string
	pointer string
	deny    bool
	reason  string
	charges []Charge
}

type hidden struct {
	pattern glob
	pointer string
}

// Parse reads a policy written in JSON (comments and trailing commas are allowed) or YAML, in
// UTF-8 or, with a byte-order mark, UTF-16. Any error is of type [Problems].
func Parse(source []byte) (*Policy, error) {
	root, problem := read(source)
	if problem != nil {
		return nil, Problems{*problem}
	}
	var c compiler
	p := c.document(root)
	if len(c.problems) > 0 {
		c.problems.sort()
		return nil, c.problems
	}
	// Parse must accept whatever JSON returns.
	if p.document = root.appendJSON(nil); len(p.document) > maxSize {
		return nil, Problems{*root.problem("Written as JSON, the policy is over 1 MiB.")}
	}
	return p, nil
}

// JSON returns the document as plain JSON, with keys in their order and numbers as they were spelt.
func (p *Policy) JSON() []byte { return bytes.Clone(p.document) }

// Lists reports whether the tool may appear in a tools/list reply.
func (p *Policy) Lists(tool string) bool { return p != nil && p.hiddenBy(fold(tool)) == "" }

// AllowsByDefault reports whether what no rule covers is allowed.
func (p *Policy) AllowsByDefault() bool { return p != nil && p.defaultAllow }

// hiddenBy returns the pointer of the first hide entry that covers the name, if any.
func (p *Policy) hiddenBy(folded string) string {
	for _, h := range p.hide {
		if h.pattern.matches(folded) {
			return h.pointer
		}
	}
	return ""
}
