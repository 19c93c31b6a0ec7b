// Package policy parses Toolgate's policy documents and decides tool calls against them.
//
// It is pure: it does no I/O and reads no clock. A [Decision] names the counters that a call
// must charge, and keeping those counts is the caller's job.
//
// Doubt goes against the call. Servers coerce and default their arguments, so a condition that
// cannot be decided for certain fails in require, and holds in deny_if, approve_if and when.
package policy

import (
	"bytes"
	"slices"

	"github.com/toolgate/toolgate/internal/regex"
)

// Policy is a checked, compiled document. It is immutable and safe for concurrent use.
// A nil *Policy stands for a grant without one, and denies everything.
type Policy struct {
	document     []byte
	bytes        int
	defaultAt    place
	defaultAllow bool
	hideDenied   bool
	outageAllow  bool
	guardrail    bool

	// rules are all of them: those of tools, of categories, and all_tools.
	rules []*rule
	exact map[string]*rule
	// lookalikes holds the exact rules by folded name, to catch a call that a lenient server
	// would take for a tool that has a rule.
	lookalikes map[string]*rule
	globs      []*rule
	categories map[Category]*rule
	allTools   *rule

	hide               []pattern
	resources, prompts accessList

	// These sum up the rules.
	readsMarks bool
	refunds    bool
	marks      []Mark
	redaction  Redaction
}

// Parse reads a policy written in JSON (comments and trailing commas are allowed) or YAML, in
// UTF-8 or, with a byte-order mark, UTF-16. Any error is of type [Problems].
//
// It takes a policy of any compiled size, so that one that is stored goes on loading. Regexes past the
// limit are read only when a call needs them, and are undecidable if that is too much work or fails.
func Parse(source []byte) (*Policy, error) { return parse(source, compiler{}) }

// ParseStrict is [Parse] for a policy that is to be saved: it also refuses one that compiles too large,
// and YAML that is slow to read.
func ParseStrict(source []byte) (*Policy, error) { return parse(source, compiler{strict: true}) }

// ParseGuardrail is [Parse] or, if strict, [ParseStrict] for a policy that is laid over others. In it by_owner is
// false by default. Validating arguments unasked, and refusing tools that await review, are left to the others.
func ParseGuardrail(source []byte, strict bool) (*Policy, error) {
	return parse(source, compiler{strict: strict, guardrail: true})
}

func parse(source []byte, c compiler) (*Policy, error) {
	root, problem := read(source, c.strict)
	if problem != nil {
		return nil, Problems{*problem}
	}
	c.regexes = regex.Set{Limit: maxRegexBytes}
	p := c.document(root)
	if len(c.problems) > 0 {
		c.problems.sort()
		return nil, c.problems
	}
	p.guardrail = c.guardrail
	// Parse must accept whatever JSON returns.
	if p.document = root.appendJSON(nil); len(p.document) > maxSize {
		return nil, Problems{*root.problem("Written as JSON, the policy is over 1 MiB.")}
	}
	p.bytes = 1024 + cap(p.document) + root.compiledBytes(0) + c.expressions.bytes + c.regexes.Size()*9/8 // the allocator rounds up
	return p, nil
}

// JSON returns the document as plain JSON, with keys in their order and numbers as they were spelt.
func (p *Policy) JSON() []byte { return bytes.Clone(p.document) }

// AllowsOnOutage reports whether an allowed call may pass when its counters cannot be reached.
func (p *Policy) AllowsOnOutage() bool { return p != nil && p.outageAllow }

// RefundsOnError reports whether any limit gives its charge back after the server's error.
func (p *Policy) RefundsOnError() bool { return p != nil && p.refunds }

// Limits returns every count that the policy can charge, each with its lowest maximum.
// A rate_limit is included only where its rule names the tool.
func (p *Policy) Limits() []Charge {
	if p == nil {
		return nil
	}
	var merged chargeSet
	for _, r := range p.rules {
		for _, l := range r.limits {
			if r.action != Deny && (!l.perTool || p.exact[r.key] == r) {
				merged.add(l.chargeFor(r.key))
			}
		}
	}
	return slices.Clip(merged.charges)
}
