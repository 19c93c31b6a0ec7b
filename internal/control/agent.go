package control

import (
	"cmp"
	"context"
	"errors"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/store"
)

// Agents manages the programs that hold grants.
type Agents struct{ org *Org }

// AgentInput holds an agent's settings. A nil field keeps its value.
type AgentInput struct {
	Name   *string
	Paused *bool
}

func (a Agents) find(ctx context.Context, tx *store.Tx, ref string) (store.Agent, error) {
	id, err := parseID(ref)
	if err != nil {
		return store.Agent{}, err
	}
	agent, err := tx.Agent(ctx, id)
	if err == nil && !a.org.canSee(agent.OwnerID) {
		return store.Agent{}, errNotFound
	}
	return agent, err
}

var errNotYours = refuse(Forbidden, "Only its owner or an admin can change an agent or its grants.")

// findToChange is find for an agent that the caller is about to change.
func (a Agents) findToChange(ctx context.Context, tx *store.Tx, ref string) (store.Agent, error) {
	agent, err := a.find(ctx, tx, ref)
	if err == nil && !a.org.CanChange(agent.OwnerID) {
		return agent, errNotYours
	}
	return agent, err
}

// findOrCreateAgent finds an owner's agent, or makes it.
func findOrCreateAgent(ctx context.Context, tx *store.Tx, owner *uuid.UUID, typed string) (uuid.UUID, error) {
	name, err := cleanName("agent", typed)
	if err != nil {
		return uuid.Nil, err
	}
	agent, err := tx.AgentNamed(ctx, owner, name)
	if errors.Is(err, store.ErrNotFound) {
		if agent, err = tx.CreateAgent(ctx, owner, name); err == nil {
			err = checkBound(ctx, tx.CountAgents, maxAgents, "agents")
		}
	}
	return agent.ID, err
}

// List returns the organisation's agents, or one owner's. A member sees only their own.
func (a Agents) List(ctx context.Context, owner *uuid.UUID, page store.Page) (store.List[store.Agent], error) {
	return read(ctx, a.org, ViewOwn, func(tx *store.Tx) (store.List[store.Agent], error) {
		if owner != nil && !a.org.canSee(owner) {
			return store.List[store.Agent]{Items: []store.Agent{}}, nil
		}
		return tx.Agents(ctx, cmp.Or(owner, a.org.ownerFilter()), page)
	})
}

// Get finds an agent.
func (a Agents) Get(ctx context.Context, id string) (store.Agent, error) {
	return read(ctx, a.org, ViewOwn, func(tx *store.Tx) (store.Agent, error) { return a.find(ctx, tx, id) })
}

// ListForAgent lists an agent's grants on every server.
func (g Grants) ListForAgent(ctx context.Context, id string, page store.Page) (store.List[store.Grant], error) {
	return read(ctx, g.org, ViewOwn, func(tx *store.Tx) (store.List[store.Grant], error) {
		agent, err := g.org.Agents.find(ctx, tx, id)
		if err != nil {
			return store.List[store.Grant]{}, err
		}
		return g.listVisible(ctx, tx, store.GrantFilter{AgentID: &agent.ID}, page)
	})
}

// Create adds an agent that has no grant yet.
func (a Agents) Create(ctx context.Context, typed string) (store.Agent, error) {
	return change(ctx, a.org, ConnectAgents, "agent.create", func(tx *store.Tx) (done edit[store.Agent], _ error) {
		name, err := cleanName("name", typed)
		if err != nil {
			return done, err
		}
		agent, err := tx.CreateAgent(ctx, a.org.ownerOfNew(), name)
		if err == nil {
			err = checkBound(ctx, tx.CountAgents, maxAgents, "agents")
		}
		return edit[store.Agent]{id: agent.ID, name: name, after: &agent}, nameTaken(err, "an agent", name)
	})
}

// Update renames an agent, or pauses or resumes it on every server.
func (a Agents) Update(ctx context.Context, id string, in AgentInput) (store.Agent, error) {
	return change(ctx, a.org, ConnectAgents, "agent.update", func(tx *store.Tx) (done edit[store.Agent], _ error) {
		before, err := a.findToChange(ctx, tx, id)
		if err != nil {
			return done, err
		}
		if in.Paused != nil && !a.org.Can(ManageGrants) {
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

// Delete removes an agent, which ends its grants on every server.
func (a Agents) Delete(ctx context.Context, id string) error {
	_, err := change(ctx, a.org, ConnectAgents, "agent.delete", func(tx *store.Tx) (done edit[store.Agent], _ error) {
		before, err := a.findRevocable(ctx, tx, id)
		if err != nil {
			return done, err
		}
		return edit[store.Agent]{id: before.ID, name: before.Name, before: &before}, tx.DeleteAgent(ctx, before.ID)
	})
	return err
}

// Revoke ends an agent's grants on every server. The agent stays, to be granted again.
func (a Agents) Revoke(ctx context.Context, id string) (store.Agent, error) {
	return change(ctx, a.org, ConnectAgents, "agent.revoke", func(tx *store.Tx) (done edit[store.Agent], _ error) {
		before, err := a.findRevocable(ctx, tx, id)
		if err != nil {
			return done, err
		}
		after := before
		after.GrantCount = 0
		return edit[store.Agent]{before.ID, before.Name, &before, &after}, tx.RevokeAgentGrants(ctx, before.ID)
	})
}

// findRevocable keeps a member from shedding a pause by ending what is paused and starting afresh.
func (a Agents) findRevocable(ctx context.Context, tx *store.Tx, id string) (store.Agent, error) {
	agent, err := a.findToChange(ctx, tx, id)
	if err == nil && !a.org.Can(ManageGrants) && (agent.Paused || agent.HasPausedGrant) {
		return agent, errAdminPaused
	}
	return agent, err
}
