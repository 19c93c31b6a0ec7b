package judge

import (
	"strings"
	"unicode"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/policy"
)

// Outlook is what a whole stack makes of a tool's calls, before they are made.
type Outlook struct {
	policy.Outlook
	// Guardrail is the one whose Rule or outside check narrows the access, or nil for the grant's own policy.
	Guardrail *Guardrail
}

// Outlook is [Caller.Judge] for every call of a tool at once. A caller with no GrantID stands for a
// grant that is yet to be made, under names of its owner's choosing.
func (c *Caller) Outlook(tool string) (all Outlook) {
	if _, stopped := c.stopped(); stopped || c.Catalogue.Paused(tool) || strings.ContainsFunc(tool, unicode.IsControl) {
		all.Access = policy.AccessDenied
		return all
	}
	input, steps := c.input(Call{Name: tool}), 0
	known := input.Known
	for i, layer := range c.Policies {
		views, count := layer.Views(c.Catalogue, known)
		for _, input.Known = range views[:count] {
			next := layer.Policy.Outlook(input, c.GrantID != uuid.Nil)
			if next.Access == policy.AccessAllowed && layer.Guardrail != nil && layer.Guardrail.CheckURL != "" {
				next.Access, next.Rule = policy.AccessConditional, ""
			}
			if steps += next.Steps; i == 0 || next.Access > all.Access {
				all = Outlook{next, layer.Guardrail}
			}
		}
		if all.Access == policy.AccessDenied {
			break
		}
	}
	all.Steps = steps
	return all
}
