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
	Name            *string
	Paused          *bool
	FollowsOpenings *bool
	ToolMode        *store.ToolMode
}

const maxFollowingAgents = 20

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

// Create adds an agent. One that follows the openings is the caller's own, even for an admin. Any other has no grant yet.
func (a Agents) Create(ctx context.Context, in AgentInput) (store.Agent, error) {
	return change(ctx, a.org, ConnectAgents, "agent.create", func(tx *store.Tx) (done edit[store.Agent], _ error) {
		name, err := cleanName("name", *cmp.Or(in.Name, new("")))
		if err != nil {
			return done, err
		}
		owner := a.org.ownerOfNew()
		if in.FollowsOpenings != nil && *in.FollowsOpenings {
			owner = a.org.self()
		}
		agent, err := tx.CreateAgent(ctx, owner, name)
		if err == nil {
			err = checkBound(ctx, tx.CountAgents, maxAgents, "agents")
		}
		if err != nil {
			return done, nameTaken(err, "an agent", name)
		}
		return a.save(ctx, tx, agent, in)
	})
}

// Update changes an agent's settings, or pauses or resumes it on every server.
func (a Agents) Update(ctx context.Context, id string, in AgentInput) (store.Agent, error) {
	return change(ctx, a.org, ConnectAgents, "agent.update", func(tx *store.Tx) (done edit[store.Agent], _ error) {
		before, err := a.findToChange(ctx, tx, id)
		if err != nil {
			return done, err
		}
		done, err = a.save(ctx, tx, before, in)
		done.before = &before
		return done, err
	})
}

func (a Agents) save(ctx context.Context, tx *store.Tx, before store.Agent, in AgentInput) (done edit[store.Agent], err error) {
	after := before
	assign(&after.Name, in.Name)
	assign(&after.Paused, in.Paused)
	assign(&after.FollowsOpenings, in.FollowsOpenings)
	assign(&after.ToolMode, in.ToolMode)
	after.Name, err = cleanName("name", after.Name)
	switch {
	case in.Paused != nil && !a.org.Can(ManageGrants):
		return done, refuse(Forbidden, "Only an admin can pause or resume an agent.")
	case err != nil:
		return done, err
	case after.ToolMode != store.AllTools && after.ToolMode != store.SearchTools:
		return done, invalid("tool_mode", "tool_mode is %q; it must be all or search.", after.ToolMode)
	case after.FollowsOpenings && after.OwnerID == nil:
		return done, invalid("follows_openings", "Servers are open to people, so only a person's agent can follow the openings.")
	}
	if err := tx.UpdateAgent(ctx, after); err != nil {
		return done, nameTaken(err, "an agent", after.Name)
	}
	if after.FollowsOpenings && !before.FollowsOpenings {
		count := func(ctx context.Context) (int, error) { return tx.CountFollowingAgents(ctx, *after.OwnerID) }
		if err := cmp.Or(refuseDuringUpgrade(ctx, tx, "Following the openings"), checkBound(ctx, count, maxFollowingAgents, "agents of one person that follow the openings")); err != nil {
			return done, err
		}
	}
	if err := followOpenings(ctx, tx, after.OwnerID); err != nil {
		return done, err
	}
	after, err = tx.Agent(ctx, after.ID)
	return edit[store.Agent]{id: after.ID, name: after.Name, after: &after}, err
}

// followOpenings gives a person's following agents the grants that they lack, as they may once a pause has ended.
func followOpenings(ctx context.Context, tx *store.Tx, owner *uuid.UUID) error {
	if owner == nil {
		return nil
	}
	return tx.AddFollowedGrants(ctx, nil, []uuid.UUID{*owner})
}

// Delete removes an agent, which ends its grants on every server.
func (a Agents) Delete(ctx context.Context, id string) error {
	_, err := change(ctx, a.org, ConnectAgents, "agent.delete", func(tx *store.Tx) (done edit[store.Agent], _ error) {
		before, err := a.findRevocable(ctx, tx, id)
		if err != nil {
			return done, err
		}
		return edit[store.Agent]{id: before.ID, name: before.Name, before: &before}, errors.Join(tx.DeleteAgent(ctx, before.ID), followOpenings(ctx, tx, before.OwnerID))
	})
	return err
}

// Revoke ends an agent's grants on every server, its token and its following. The agent stays, to be granted again.
func (a Agents) Revoke(ctx context.Context, id string) (store.Agent, error) {
	return change(ctx, a.org, ConnectAgents, "agent.revoke", func(tx *store.Tx) (done edit[store.Agent], _ error) {
		before, err := a.findRevocable(ctx, tx, id)
		if err != nil {
			return done, err
		}
		after := before
		after.GrantCount, after.FollowsOpenings, after.TokenIssuedAt, after.TokenExpiresAt = 0, false, nil, nil
		return edit[store.Agent]{before.ID, before.Name, &before, &after}, tx.RevokeAgent(ctx, before.ID)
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
