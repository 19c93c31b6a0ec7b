package policy

import "iter"

// Inspected yields each path that the rules for a call look at, with what the call has there: nil
// for nothing, and an empty value where only its presence or a list's length matters. If looking is
// too much work, the last that it yields is args, with all the arguments.
func (p *Policy) Inspected(call Call) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		call.Known.Name = call.Tool
		rules, decision := p.applicableRules(call.Known, make([]*rule, 0, 4))
		in := newInput(call)
		defer in.release()
		more := decision.Verdict != Deny && in.open() == ""
		look := func(at *path, presence, length bool) {
			at.each(in, func(found finding) bool {
				if in.work.spent() {
					if more {
						yield("args", in.Arguments)
					}
					more = false
					return false
				}
				if presence || length && found.value.Kind() == '[' {
					found.value = found.value[:0]
				}
				more = more && yield(at.text, found.value)
				return more
			})
		}
		for _, r := range rules {
			for _, c := range r.conditions() {
				for _, read := range c.readings() {
					look(read.path, read.presence, false)
				}
			}
			for _, l := range r.limits {
				if l.from != nil {
					look(l.from, false, true)
				}
			}
		}
	}
}
