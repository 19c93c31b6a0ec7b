package judge

import (
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/catalogue"
	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
)

// Guardrail is a policy that is laid over grants' own.
type Guardrail struct {
	store.Guardrail
	Policy *policy.Policy
}

// Guardrails are an organisation's, in the order in which they judge.
type Guardrails []*Guardrail

// ParseGuardrails compiles guardrails that were read with their documents.
func ParseGuardrails(saved []store.Guardrail) (all Guardrails, _ error) {
	for _, row := range saved {
		parsed, err := policy.ParseGuardrail(row.Document, false)
		if err != nil {
			return nil, fmt.Errorf("reading guardrail %s: %w", row.ID, err)
		}
		row.Document = nil
		all = append(all, &Guardrail{row, parsed})
	}
	return all, nil
}

// With returns the guardrails with a draft in place of the one that has its id or, if none has, last.
func (all Guardrails) With(draft *Guardrail) Guardrails {
	all = slices.Clone(all)
	if i := slices.IndexFunc(all, func(g *Guardrail) bool { return g.ID == draft.ID }); i >= 0 {
		all[i] = draft
		return all
	}
	return append(all, draft)
}

// Layer returns the guardrail as a layer, whose counters are its own.
func (g *Guardrail) Layer() Layer {
	return Layer{Policy: g.Policy, CounterPrefix: "guardrail:" + g.ID.String() + ":", Guardrail: g}
}

// Stack returns what judges a grant's calls: its own policy, which may be nil, and the guardrails that cover it.
func (all Guardrails) Stack(own *policy.Policy, access store.Access) Stack {
	stack := NewStack(own)
	for _, g := range all {
		if g.Covers(access) {
			stack = append(stack, g.Layer())
		}
	}
	return stack
}

// Views returns the tool as the layer must judge it: as the catalogue has it and, for a guardrail, also
// in its assessed category where a policy manager has overridden that.
func (l Layer) Views(snapshot *catalogue.Snapshot, tool policy.Tool) (views [2]policy.Tool, count int) {
	if views[0] = tool; l.Guardrail == nil {
		return views, 1
	}
	assessed, hidden := snapshot.AssessedCategory(tool.Name)
	if !hidden {
		return views, 1
	}
	views[1], views[1].Category = tool, assessed
	return views, 2
}

// Deny returns a denial by the guardrail that no rule of its policy is behind.
func (g *Guardrail) Deny(code policy.Code, format string, args ...any) Verdict {
	return Deny(code, format, args...).by(g)
}

// by says that a guardrail, unless it is nil, gave the verdict.
func (v Verdict) by(g *Guardrail) Verdict {
	// Nothing may tell a hidden tool from one that does not exist.
	if v.Guardrail = g; g != nil && !v.Allowed() && v.Code != policy.CodeHidden {
		v.Message += " (Guardrail: " + g.Name + ".)"
	}
	return v
}

// GuardrailID is that of the guardrail that decided, or nil if the grant's policy did.
func (v Verdict) GuardrailID() *uuid.UUID {
	if v.Guardrail == nil {
		return nil
	}
	return new(v.Guardrail.ID)
}

// QualifiedRule is the rule with the name of its guardrail, for lists that have rules of several policies.
func (v Verdict) QualifiedRule() string {
	if v.Guardrail == nil {
		return v.Rule
	}
	return fmt.Sprintf("guardrail %q %s", v.Guardrail.Name, v.Rule)
}

// Permissive stands in for grants' own policies where a guardrail is tried alone. As it is read as a
// guardrail, it does not even validate arguments.
var Permissive, _ = policy.ParseGuardrail([]byte(`{"version": "1", "default": "allow"}`), false)
