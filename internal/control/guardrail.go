package control

import (
	"context"
	"encoding/json"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
)

// Guardrails manages the policies that are laid over every grant's own, and can only tighten it.
type Guardrails struct{ org *Org }

// Documents manages guardrails' documents and their history, as it does a server's policies.
func (g Guardrails) Documents() Policies { return Policies{org: g.org, guardrails: true} }

// Guardrail is a guardrail at its current version.
type Guardrail struct {
	ID       uuid.UUID       `json:"id"`
	Name     string          `json:"name"`
	Version  int             `json:"version"`
	Document json.RawMessage `json:"document"`
	Source   string          `json:"source,omitempty" doc:"The text as it was written, where that was YAML or had comments"`
	Coverage
	CheckSecret string           `json:"check_secret,omitempty" doc:"Signs what is posted to a new outside check. Shown only now"`
	Author      string           `json:"author" doc:"Who saved this version"`
	CreatedAt   time.Time        `json:"created_at"`
	UpdatedAt   time.Time        `json:"updated_at"`
	Warnings    []policy.Problem `json:"warnings" doc:"Empty in a list"`
}

// AsGuardrail converts what [Guardrails.Documents] returns.
func AsGuardrail(saved SavedPolicy) Guardrail {
	g := Guardrail{
		ID: saved.ID, Name: saved.Name, Version: saved.Version, Document: saved.Document, Source: saved.Source, CheckSecret: saved.CheckSecret,
		Author: saved.Author, CreatedAt: saved.CreatedAt, UpdatedAt: saved.UpdatedAt, Warnings: append([]policy.Problem{}, saved.Warnings...),
	}
	assign(&g.Coverage, saved.Coverage)
	return g
}

// List returns the organisation's guardrails, in the order in which they judge.
func (g Guardrails) List(ctx context.Context, page store.Page) (store.List[Guardrail], error) {
	return read(ctx, g.org, View, func(tx *store.Tx) (store.List[Guardrail], error) { return g.list(ctx, tx, page) })
}

func (g Guardrails) list(ctx context.Context, tx *store.Tx, page store.Page) (store.List[Guardrail], error) {
	policies, err := tx.Policies(ctx, uuid.Nil, page)
	list := store.List[Guardrail]{Items: make([]Guardrail, len(policies.Items)), NextCursor: policies.NextCursor}
	for i := 0; i < len(list.Items) && err == nil; i++ {
		saved := SavedPolicy{Policy: policies.Items[i]}
		saved.Coverage, err = g.Documents().coverageOf(ctx, tx, saved.ID)
		list.Items[i] = AsGuardrail(saved)
	}
	return list, err
}

// Coverage returns whose calls a guardrail judges.
func (g Guardrails) Coverage(ctx context.Context, id string) (Coverage, error) {
	return read(ctx, g.org, View, func(tx *store.Tx) (Coverage, error) {
		saved, err := findPolicy(ctx, tx, store.Server{}, id)
		if err != nil {
			return Coverage{}, err
		}
		coverage, err := g.Documents().coverageOf(ctx, tx, saved.ID)
		return *coverage, err
	})
}

// Update saves a guardrail's next version. With no source, that has the same document.
func (g Guardrails) Update(ctx context.Context, id string, in PolicyInput) (SavedPolicy, error) {
	if err := g.org.authorise(ManageGuardrails); err != nil {
		return SavedPolicy{}, err
	}
	if in.Source == nil {
		current, err := g.Documents().Get(ctx, "", id)
		if err != nil {
			return SavedPolicy{}, err
		}
		if in.Source = policyText(current.Source, current.Document); in.IfVersion == 0 {
			in.IfVersion = current.Version
		}
	}
	return g.Documents().Update(ctx, "", id, in)
}
