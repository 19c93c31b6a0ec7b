package control

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/store"
)

// ServersByFollowing lists the servers that a new agent of the caller's gets by following the openings.
func (a Agents) ServersByFollowing(ctx context.Context) ([]store.OpenServer, error) {
	return read(ctx, a.org, ConnectAgents, func(tx *store.Tx) ([]store.OpenServer, error) {
		return tx.ServersByFollowing(ctx, a.org.Who.User.ID, uuid.Nil)
	})
}

// forClient finds the caller's own agent for a client. If they have none, it gives only the name that one would have.
func (a Agents) forClient(ctx context.Context, tx *store.Tx, clientID, clientName string) (store.Agent, error) {
	name := clientAgentName(a.org.Who, clientName)
	agent, err := tx.AgentForClient(ctx, a.org.Who.User.ID, clientID, name)
	if errors.Is(err, store.ErrNotFound) {
		return store.Agent{Name: name}, nil
	}
	return agent, err
}

// prepare gives an agent the settings that a client's sign-in asks for, making it if it has no id, and logs what changed.
func (a Agents) prepare(ctx context.Context, tx *store.Tx, agent store.Agent, in AgentInput) (store.Agent, error) {
	action, before := "agent.update", new(agent)
	if agent.ID == uuid.Nil {
		action, before = "agent.create", nil
		id, err := findOrCreateAgent(ctx, tx, a.org.self(), agent.Name)
		if err != nil {
			return agent, err
		}
		if agent, err = tx.Agent(ctx, id); err != nil {
			return agent, err
		}
	}
	done, err := a.save(ctx, tx, agent, in)
	if err != nil {
		return agent, err
	}
	if done.before = before; before == nil || before.FollowsOpenings != done.after.FollowsOpenings || before.ToolMode != done.after.ToolMode {
		err = logChange(ctx, tx, a.org.Who, action, done)
	}
	return *done.after, err
}
