package control

import (
	"context"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
)

// Permission is what it takes to change these policies.
func (p Policies) Permission() Permission {
	if p.guardrails {
		return ManageGuardrails
	}
	return ManagePolicies
}

// inScope gives work the server whose policies they are, which for guardrails is the zero server.
func inScope[T any](ctx context.Context, p Policies, serverRef string, work func(*store.Tx, store.Server) (T, error)) func(*store.Tx) (T, error) {
	if p.guardrails {
		return func(tx *store.Tx) (T, error) { return work(tx, store.Server{}) }
	}
	return withServer(ctx, p.org, serverRef, work)
}

func readPolicies[T any](ctx context.Context, p Policies, serverRef string, query func(*store.Tx, store.Server) (T, error)) (T, error) {
	return read(ctx, p.org, View, inScope(ctx, p, serverRef, query))
}

func computePolicies[T any](ctx context.Context, p Policies, need Permission, serverRef string, load func(*store.Tx, store.Server) (computation[T], error)) (T, error) {
	return compute(ctx, p.org, need, inScope(ctx, p, serverRef, load))
}

func changePolicies[T any](ctx context.Context, p Policies, verb, serverRef string, apply func(*store.Tx, store.Server) (edit[T], error)) (T, error) {
	action := "policy." + verb
	if p.guardrails {
		action = "guardrail." + verb
	}
	return change(ctx, p.org, p.Permission(), action, inScope(ctx, p, serverRef, apply))
}

// parse reads a document that is stored or, if strict, one within the limits of saving.
func (p Policies) parse(source []byte, strict bool) (*policy.Policy, error) {
	switch {
	case p.guardrails:
		return policy.ParseGuardrail(source, strict)
	case strict:
		return policy.ParseStrict(source)
	}
	return policy.Parse(source)
}

// surroundings are what a document is checked against.
type surroundings struct {
	audience policy.Audience
	// tools is slow, so it is left for a computation to call.
	tools func() []policy.Tool
}

// surroundingsOf reads them for the policy with this id, which is zero for one that is not saved yet.
// Of a guardrail's tools only the names are known, as they differ from server to server.
func (p Policies) surroundingsOf(ctx context.Context, tx *store.Tx, server store.Server, id uuid.UUID) (s surroundings, err error) {
	if s.audience, err = policyAudience(ctx, tx, server.ID, id); err != nil {
		return s, err
	}
	if !p.guardrails {
		entries, err := tx.Catalogue(ctx, server.ID)
		s.tools = func() []policy.Tool { return knownTools(server, entries) }
		return s, err
	}
	names, err := tx.ToolNames(ctx)
	s.audience.Members, s.tools = true, func() []policy.Tool {
		return mapSlice(names, func(name string) policy.Tool { return policy.Tool{Name: name, Category: policy.CategoryOther} })
	}
	return s, err
}
