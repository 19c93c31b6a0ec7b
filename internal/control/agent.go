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

func (o *Org) agent(ctx context.Context, tx *store.Tx, ref string) (store.Agent, error) {
	id, err := parseID(ref)
	if err != nil {
		return store.Agent{}, err
	}
	agent, err := tx.Agent(ctx, id)
	if err == nil && !o.sees(agent.OwnerID) {
		return store.Agent{}, errNotFound
	}
	return agent, err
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

// Agents lists the organisation's agents or, for a member, their own.
func (o *Org) Agents(ctx context.Context, page store.Page) (store.List[store.Agent], error) {
	return read(ctx, o, ViewOwn, func(tx *store.Tx) (store.List[store.Agent], error) { return tx.Agents(ctx, o.ownerOnly(), page) })
}

// Agent finds an agent.
func (o *Org) Agent(ctx context.Context, id string) (store.Agent, error) {
	return read(ctx, o, ViewOwn, func(tx *store.Tx) (store.Agent, error) { return o.agent(ctx, tx, id) })
}

// AgentGrants lists an agent's grants on every server.
func (o *Org) AgentGrants(ctx context.Context, id string, page store.Page) (store.List[store.Grant], error) {
	return read(ctx, o, ViewOwn, func(tx *store.Tx) (store.List[store.Grant], error) {
		agent, err := o.agent(ctx, tx, id)
		if err != nil {
			return store.List[store.Grant]{}, err
		}
		return o.grants(ctx, tx, store.GrantFilter{AgentID: &agent.ID}, page)
	})
}

// CreateAgent adds an agent that has no grant yet.
func (o *Org) CreateAgent(ctx context.Context, typed string) (store.Agent, error) {
	return change(ctx, o, ConnectAgents, "agent.create", func(tx *store.Tx) (done edit[store.Agent], _ error) {
		name, err := cleanName("name", typed)
		if err != nil {
			return done, err
		}
		agent, err := tx.CreateAgent(ctx, o.ownerOnly(), name)
		return edit[store.Agent]{id: agent.ID, name: name, after: &agent}, nameTaken(err, "an agent", name)
	})
}

// UpdateAgent renames an agent, or pauses or resumes it on every server.
func (o *Org) UpdateAgent(ctx context.Context, id string, in AgentInput) (store.Agent, error) {
	return change(ctx, o, ConnectAgents, "agent.update", func(tx *store.Tx) (done edit[store.Agent], _ error) {
		before, err := o.agent(ctx, tx, id)
		if err != nil {
			return done, err
		}
		if in.Paused != nil && !o.Can(ManageGrants) {
			return done, refuse(Forbidden, "Only an admin can pause or resume an agent.")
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
	_, err := change(ctx, o, ConnectAgents, "agent.delete", func(tx *store.Tx) (done edit[store.Agent], _ error) {
		before, err := o.agentToEnd(ctx, tx, id)
		if err != nil {
			return done, err
		}
		return edit[store.Agent]{id: before.ID, name: before.Name, before: &before}, tx.DeleteAgent(ctx, before.ID)
	})
	return err
}

// RevokeAgent ends an agent's grants on every server. The agent stays, to be granted again.
func (o *Org) RevokeAgent(ctx context.Context, id string) (store.Agent, error) {
	return change(ctx, o, ConnectAgents, "agent.revoke", func(tx *store.Tx) (done edit[store.Agent], _ error) {
		before, err := o.agentToEnd(ctx, tx, id)
		if err != nil {
			return done, err
		}
		after := before
		after.GrantCount = 0
		return edit[store.Agent]{before.ID, before.Name, &before, &after}, tx.RevokeAgentGrants(ctx, before.ID)
	})
}

// agentToEnd keeps a member from shedding a pause by ending what is paused and starting afresh.
func (o *Org) agentToEnd(ctx context.Context, tx *store.Tx, id string) (store.Agent, error) {
	agent, err := o.agent(ctx, tx, id)
	if err == nil && !o.Can(ManageGrants) && (agent.Paused || agent.HasPausedGrant) {
		return agent, errAdminPaused
	}
	return agent, err
}
