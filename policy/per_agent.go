package policy

import "slices"

// LimitsPerAgent returns the limits that one person could multiply by making more agents, one for each counter.
func (p *Policy) LimitsPerAgent() (charges []Charge) {
	for _, r := range p.rules {
		for _, l := range r.limits {
			charge := l.charge
			if l.perTool {
				charge = l.chargeFor(r.key)
			}
			narrow := charge.Scope == ScopeGrant || charge.Scope == ScopeSession || charge.Scope == ScopeAgent
			if narrow && r.action != Deny && !slices.ContainsFunc(charges, func(c Charge) bool { return c.Counter == charge.Counter }) {
				charges = append(charges, charge)
			}
		}
	}
	return charges
}
