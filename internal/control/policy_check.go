package control

import (
	"context"
	"errors"

	"github.com/toolgate/toolgate/internal/catalogue"
	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
)

// PolicyCheck is what is wrong or doubtful in a document.
type PolicyCheck struct {
	Valid    bool               `json:"valid"`
	Errors   []policy.Problem   `json:"errors"`
	Warnings []policy.Problem   `json:"warnings" doc:"Given once there are no errors"`
	Loosens  []policy.Loosening `json:"loosens,omitempty" doc:"What the document permits that the policy it would replace does not"`
}

// Check checks a document against a server's catalogue, and saves nothing. It also compares it with the
// policy of this id or, with none, with a policy that permits nothing.
func (p Policies) Check(ctx context.Context, serverRef, id string, source []byte) (PolicyCheck, error) {
	return computePolicies(ctx, p, View, serverRef, func(tx *store.Tx, server store.Server) (_ computation[PolicyCheck], err error) {
		var saved store.Policy
		if id != "" {
			if saved, err = findPolicy(ctx, tx, server, id); err != nil {
				return nil, notFoundField("policy_id", "policy", err)
			}
		}
		around, err := p.surroundingsOf(ctx, tx, server, saved.ID)
		return func() (_ PolicyCheck, err error) {
			var earlier *policy.Policy
			if id != "" {
				if earlier, err = p.parse(saved.Document, false); err != nil {
					return PolicyCheck{}, explainProblems(err)
				}
			}
			tools := around.tools()
			check, parsed := p.checkPolicy(source, tools, around.audience)
			// A new guardrail can only tighten.
			if earlier != nil || !p.guardrails {
				check.Loosens = parsed.Loosenings(earlier, tools)
			}
			return check, nil
		}, err
	})
}

// checkPolicy also returns the policy, if it is valid.
func (p Policies) checkPolicy(source []byte, tools []policy.Tool, audience policy.Audience) (PolicyCheck, *policy.Policy) {
	parsed, err := p.parse(source, true)
	if problems, ok := errors.AsType[policy.Problems](err); ok {
		return PolicyCheck{Errors: problems, Warnings: []policy.Problem{}}, nil
	}
	return PolicyCheck{Valid: true, Errors: []policy.Problem{}, Warnings: append([]policy.Problem{}, parsed.WarningsFor(tools, audience)...)}, parsed
}

func knownTools(server store.Server, entries []store.Tool) []policy.Tool {
	return catalogue.NewSnapshot(server, entries).Tools()
}

// KnownTools returns a server's tools as policies see them, by name.
func (p Policies) KnownTools(ctx context.Context, serverRef string) (map[string]policy.Tool, error) {
	return computePolicies(ctx, p, View, serverRef, func(tx *store.Tx, server store.Server) (computation[map[string]policy.Tool], error) {
		entries, err := tx.Catalogue(ctx, server.ID)
		return func() (map[string]policy.Tool, error) {
			byName := map[string]policy.Tool{}
			for _, tool := range knownTools(server, entries) {
				byName[tool.Name] = tool
			}
			return byName, nil
		}, err
	})
}
