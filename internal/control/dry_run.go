package control

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/toolgate/toolgate/internal/catalogue"
	"github.com/toolgate/toolgate/internal/judge"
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
	return computeIn(ctx, p.org, View, serverRef, func(tx *store.Tx, server store.Server) (_ computation[PolicyCheck], err error) {
		var saved store.Policy
		if id != "" {
			if saved, err = findPolicy(ctx, tx, server, id); err != nil {
				return nil, notFoundField("policy_id", "policy", err)
			}
		}
		audience, err := policyAudience(ctx, tx, server.ID, saved.ID)
		if err != nil {
			return nil, err
		}
		entries, err := tx.Catalogue(ctx, server.ID)
		return func() (_ PolicyCheck, err error) {
			var earlier *policy.Policy
			if id != "" {
				if earlier, err = parsePolicy(saved.Document); err != nil {
					return PolicyCheck{}, err
				}
			}
			tools := knownTools(server, entries)
			check, parsed := checkPolicy(source, tools, audience)
			check.Loosens = parsed.Loosenings(earlier, tools)
			return check, nil
		}, err
	})
}

// checkPolicy also returns the policy, if it is valid.
func checkPolicy(source []byte, tools []policy.Tool, audience policy.Audience) (PolicyCheck, *policy.Policy) {
	parsed, err := policy.ParseStrict(source)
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
	return computeIn(ctx, p.org, View, serverRef, func(tx *store.Tx, server store.Server) (computation[map[string]policy.Tool], error) {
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

// DryRun is a call to judge without making it.
type DryRun struct {
	Tool string
	// Arguments is JSON, or empty for none.
	Arguments []byte
	// Grant is the id of the caller. Without one, the caller has no name, owner, groups or labels.
	Grant string
	// Source, unless nil, is a document to judge by in place of the saved one.
	Source []byte
	// Marks are those that the agent is taken to have. Its real ones do not count.
	Marks []string
}

// DryRunReport is the verdict on a [DryRun].
type DryRunReport struct {
	judge.Report
	Marks []store.SetMark `json:"marks,omitempty" doc:"The marks that the call would set, once forwarded"`
}

// DryRun judges a call as the gateway would if every counter were empty. It charges and logs
// nothing. A dry run that brings its own document needs no policy id.
func (p Policies) DryRun(ctx context.Context, serverRef, id string, call DryRun) (DryRunReport, error) {
	return computeIn(ctx, p.org, View, serverRef, func(tx *store.Tx, server store.Server) (none computation[DryRunReport], _ error) {
		if id != "" {
			saved, err := findPolicy(ctx, tx, server, id)
			if err != nil {
				return none, err
			}
			if call.Source == nil {
				call.Source = saved.Document
			}
		}
		if call.Tool == "" {
			return none, invalid("tool", "The tool is missing.")
		}
		access, err := p.dryRunCaller(ctx, tx, server, call.Grant)
		if err != nil {
			return none, err
		}
		tools, err := tx.Catalogue(ctx, server.ID)
		return func() (DryRunReport, error) { return call.judge(server, tools, access) }, err
	})
}

func (call DryRun) judge(server store.Server, tools []store.Tool, access store.Access) (none DryRunReport, _ error) {
	parsed, err := parseSubmitted(call.Source)
	if err != nil {
		return none, err
	}
	arguments, err := call.arguments()
	if err != nil {
		return none, err
	}
	simulation := judge.NewSimulation(parsed, catalogue.NewSnapshot(server, tools))
	simulation.ServerPaused = server.Paused
	now := time.Now()
	if simulation.Mark(access, call.Marks, now) != nil {
		return none, invalid("marks", "A mark needs a name.")
	}
	verdict, err := simulation.Call(access, "", call.Tool, arguments, now)
	if errors.Is(err, judge.ErrUnreadable) {
		return none, invalidBecause("arguments", err)
	}
	return DryRunReport{verdict.Report(), mapSlice(verdict.Marks, func(mark policy.Mark) store.SetMark {
		return store.SetMark{Name: mark.Name, TTL: int64(mark.TTL / time.Second)}
	})}, err
}

func (p Policies) dryRunCaller(ctx context.Context, tx *store.Tx, server store.Server, ref string) (store.Access, error) {
	if ref == "" {
		return store.Access{OrgID: p.org.ID, ServerID: server.ID, ServerSlug: server.Slug}, nil
	}
	grant, err := p.org.Grants.find(ctx, tx, server, ref)
	switch {
	case err != nil:
		return store.Access{}, notFoundField("grant_id", "grant", err)
	case grant.Status == "revoked" || grant.Status == "expired":
		return store.Access{}, &Error{Kind: Conflict, Field: "grant_id", Message: "The grant is " + grant.Status + ", so its calls never reach a policy."}
	}
	return tx.Access(ctx, grant.ID)
}

// arguments returns the one JSON value that was given, or nil.
func (call DryRun) arguments() (value json.RawMessage, _ error) {
	if len(bytes.TrimSpace(call.Arguments)) == 0 {
		return nil, nil
	}
	if err := json.Unmarshal(call.Arguments, &value); err != nil {
		return nil, invalid("arguments", "The arguments are not JSON: %v.", err)
	}
	return value, nil
}
