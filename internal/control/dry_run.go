package control

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/toolgate/toolgate/internal/catalogue"
	"github.com/toolgate/toolgate/internal/judge"
	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
)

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
	// Coverage is for a guardrail's draft.
	Coverage CoverageInput
}

// DryRunReport is the verdict on a [DryRun].
type DryRunReport struct {
	judge.Report
	Marks   []store.SetMark `json:"marks,omitempty" doc:"The marks that the call would set, once forwarded"`
	Unasked []string        `json:"unasked_checks,omitempty" doc:"The guardrails whose outside checks a real call would have to pass too"`
}

// DryRun judges a call to a server as the gateway would if every counter were empty, under the guardrails too.
// It charges and logs nothing, and asks no outside check. A dry run that brings its own document needs no id.
// A guardrail is tried over the grant's policy or, with no grant, for someone in its groups whose policy allows everything.
func (p Policies) DryRun(ctx context.Context, serverRef, id string, call DryRun) (DryRunReport, error) {
	return computeIn(ctx, p.org, View, serverRef, func(tx *store.Tx, server store.Server) (none computation[DryRunReport], _ error) {
		load, err := p.loadDraft(ctx, tx, server, id, call.Source, call.Coverage)
		if err != nil || call.Tool == "" {
			return none, cmp.Or[error](err, errNoTool)
		}
		access, err := p.dryRunCaller(ctx, tx, server, call.Grant)
		if err != nil {
			return none, err
		}
		var grants json.RawMessage
		if p.guardrails && access.PolicyID != nil {
			if grants, err = tx.PolicyDocument(ctx, *access.PolicyID, *access.PolicyVersion); err != nil {
				return none, err
			}
		}
		tools, err := tx.Catalogue(ctx, server.ID)
		return func() (none DryRunReport, _ error) {
			tried, err := load()
			if err == nil && p.guardrails && call.Grant != "" {
				if tried.own = nil; grants != nil {
					tried.own, err = parsePolicy(grants)
				}
			}
			if err != nil {
				return none, err
			}
			if p.guardrails && call.Grant == "" {
				access.Groups = tried.guardrail.Groups
			}
			return call.judge(tried, server, tools, access)
		}, err
	})
}

var errNoTool = invalid("tool", "The tool is missing.")

func (call DryRun) judge(tried trial, server store.Server, tools []store.Tool, access store.Access) (none DryRunReport, _ error) {
	arguments, err := call.arguments()
	if err != nil {
		return none, err
	}
	simulation := judge.NewSimulation(tried.own, catalogue.NewSnapshot(server, tools))
	simulation.ServerPaused, simulation.Guardrails = server.Paused, tried.guardrails
	now := time.Now()
	if simulation.Mark(access, call.Marks, now) != nil {
		return none, invalid("marks", "A mark needs a name.")
	}
	verdict, err := simulation.Call(access, "", call.Tool, arguments, now)
	if errors.Is(err, judge.ErrUnreadable) {
		return none, invalidBecause("arguments", err)
	}
	report := DryRunReport{Report: verdict.Report(), Marks: mapSlice(verdict.Marks, func(mark policy.Mark) store.SetMark {
		return store.SetMark{Name: mark.Name, TTL: int64(mark.TTL / time.Second)}
	})}
	if verdict.Verdict != policy.Deny {
		report.Unasked = mapSlice(tried.guardrails.Stack(nil, access).Checks(), func(g *judge.Guardrail) string { return g.Name })
	}
	return report, err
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
