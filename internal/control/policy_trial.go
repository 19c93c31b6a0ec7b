package control

import (
	"cmp"
	"context"

	"github.com/toolgate/toolgate/internal/judge"
	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
)

// trial is a draft among the organisation's guardrails.
type trial struct {
	// own is the draft or, if that is a guardrail, a policy that allows everything.
	own        *policy.Policy
	guardrail  *judge.Guardrail
	guardrails judge.Guardrails
}

// loadDraft prepares the trial of a document, in place of the saved one with this id. Either may be missing.
func (p Policies) loadDraft(ctx context.Context, tx *store.Tx, server store.Server, id string, source []byte, coverage CoverageInput) (_ computation[trial], err error) {
	var saved store.Policy
	if p.guardrails {
		server = store.Server{}
	}
	if id != "" {
		if saved, err = findPolicy(ctx, tx, server, id); err != nil {
			return nil, err
		}
	}
	if source == nil {
		source = saved.Document
	}
	var row store.Guardrail
	if p.guardrails {
		if row, err = withCoverage(ctx, tx, cmp.Or(saved.ID, store.NewID()), coverage); err != nil {
			return nil, err
		}
		row.Name = cmp.Or(saved.Name, "this draft")
	}
	others, err := tx.GuardrailsWithDocuments(ctx)
	return func() (t trial, err error) {
		if t.own, err = p.parseSubmitted(source); err != nil {
			return t, err
		}
		if t.guardrails, err = judge.ParseGuardrails(others); err == nil && p.guardrails {
			t.own, t.guardrail = judge.Permissive, &judge.Guardrail{Guardrail: row, Policy: t.own}
			t.guardrails = t.guardrails.With(t.guardrail)
		}
		return t, err
	}, err
}
