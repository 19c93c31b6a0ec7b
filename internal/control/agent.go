package control

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/store"
)

// AgentInput holds an agent's settings. A nil field keeps its value.
type AgentInput struct {
	Name   *string
	Paused *bool
}

func findAgent(ctx context.Context, tx *store.Tx, ref string) (store.Agent, error) {
	id, err := parseID(ref)
	if err != nil {
		return store.Agent{}, err
	}
	return tx.Agent(ctx, id)
}

// agentNamed finds an owner's agent, or makes it.
func agentNamed(ctx context.Context, tx *store.Tx, owner *uuid.UUID, typed string) (uuid.UUID, error) {
	name, err := cleanName("agent", typed)
	if err != nil {
		return uuid.Nil, err
	}
	agent, err := tx.AgentNamed(ctx, owner, name)
	if errors.Is(err, store.ErrNotFound) {
		agent, err = tx.CreateAgent(ctx, owner, name)
	}
	return agent.ID, err
}

// Agents lists the organisation's agents.
func (o *Org) Agents(ctx context.Context, page store.Page) (store.List[store.Agent], error) {
	return read(ctx, o, View, func(tx *store.Tx) (store.List[store.Agent], error) { return tx.Agents(ctx, page) })
}

// Agent finds an agent.
func (o *Org) Agent(ctx context.Context, id string) (store.Agent, error) {
	return read(ctx, o, View, func(tx *store.Tx) (store.Agent, error) { return findAgent(ctx, tx, id) })
}

// AgentGrants lists an agent's grants on every server.
func (o *Org) AgentGrants(ctx context.Context, id string, page store.Page) (store.List[store.Grant], error) {
	return read(ctx, o, View, func(tx *store.Tx) (store.List[store.Grant], error) {
		agent, err := findAgent(ctx, tx, id)
		if err != nil {
			return store.List[store.Grant]{}, err
		}
		return o.grants(ctx, tx, store.GrantFilter{AgentID: &agent.ID}, page)
	})
}

// CreateAgent adds an agent that has no grant yet.
func (o *Org) CreateAgent(ctx context.Context, typed string) (store.Agent, error) {
	return change(ctx, o, ManageGrants, "agent.create", func(tx *store.Tx) (done edit[store.Agent], _ error) {
		name, err := cleanName("name", typed)
		if err != nil {
			return done, err
		}
		agent, err := tx.CreateAgent(ctx, nil, name)
		return edit[store.Agent]{id: agent.ID, name: name, after: &agent}, nameTaken(err, "an agent", name)
	})
}

// UpdateAgent renames an agent, or pauses or resumes it on every server.
func (o *Org) UpdateAgent(ctx context.Context, id string, in AgentInput) (store.Agent, error) {
	return change(ctx, o, ManageGrants, "agent.update", func(tx *store.Tx) (done edit[store.Agent], _ error) {
		before, err := findAgent(ctx, tx, id)
		if err != nil {
			return done, err
		}
		after := before
		assign(&after.Name, in.Name)
		assign(&after.Paused, in.Paused)
		if after.Name, err = cleanName("name", after.Name); err != nil {
			return done, err
		}
		return edit[store.Agent]{after.ID, after.Name, &before, &after}, nameTaken(tx.UpdateAgent(ctx, after), "an agent", after.Name)
	})
}

// DeleteAgent removes an agent, which ends its grants on every server.
func (o *Org) DeleteAgent(ctx context.Context, id string) error {
	_, err := change(ctx, o, ManageGrants, "agent.delete", func(tx *store.Tx) (done edit[store.Agent], _ error) {
		before, err := findAgent(ctx, tx, id)
		if err != nil {
			return done, err
		}
		return edit[store.Agent]{id: before.ID, name: before.Name, before: &before}, tx.DeleteAgent(ctx, before.ID)
	})
	return err
}
