package control

import (
	"context"
	"slices"

	"github.com/toolgate/toolgate/store"
)

// AgentChoices are the agents as which a person may let a client use the organisation's URL.
type AgentChoices struct {
	// Usual is their own agent for this client, which is to follow the openings. Its id is zero until it is made.
	Usual store.Agent
	// Servers are those that Usual would then have.
	Servers []store.OpenServer
	// Others are the rest of their own and, for an admin, the organisation's.
	Others []store.Agent
}

func (c *Consent) loadAgents(ctx context.Context) (err error) {
	o := c.Org
	c.Agents, err = read(ctx, o, ConnectClients, func(tx *store.Tx) (_ *AgentChoices, err error) {
		choices := &AgentChoices{}
		if !o.Can(ConnectAgents) {
			return choices, nil
		}
		if choices.Usual, err = o.Agents.forClient(ctx, tx, c.query.Get("client_id"), c.ClientName); err != nil {
			return nil, err
		}
		if choices.Servers, err = tx.ServersByFollowing(ctx, o.Who.User.ID, choices.Usual.ID); err != nil {
			return nil, err
		}
		own, err := tx.Agents(ctx, o.self(), store.Page{Limit: store.MaxPageSize})
		choices.Others = slices.DeleteFunc(own.Items, func(a store.Agent) bool { return a.ID == choices.Usual.ID && a.FollowsOpenings })
		if err != nil || !o.Can(ManageGrants) {
			return choices, err
		}
		unowned, err := tx.UnownedAgents(ctx, store.MaxPageSize)
		choices.Others = append(choices.Others, unowned...)
		return choices, err
	})
	return err
}

// AllowAgent lets the client use an agent at the organisation's URL, and returns the URL that takes the code to it.
// With no id, that is [AgentChoices.Usual]. A nil mode keeps the agent's.
func (c *Consent) AllowAgent(ctx context.Context, id string, mode *store.ToolMode) (string, error) {
	if c.Fault != nil {
		return "", invalid("", "%s", c.Fault)
	}
	o := c.Org
	made, err := change(ctx, o, ConnectAgents, "authorisation.create", func(tx *store.Tx) (done edit[store.Authorisation], err error) {
		agent, in := store.Agent{}, AgentInput{ToolMode: mode}
		if id == "" {
			agent, err = o.Agents.forClient(ctx, tx, c.query.Get("client_id"), c.ClientName)
			in.FollowsOpenings = new(true)
		} else if agent, err = o.Agents.findToChange(ctx, tx, id); err == nil && agent.OwnerID != nil && *agent.OwnerID != o.Who.User.ID {
			err = refuse(Forbidden, "That agent is another person's. Only they can let a client use it.")
		}
		if err != nil {
			return done, err
		}
		if agent, err = o.Agents.prepare(ctx, tx, agent, in); err != nil {
			return done, err
		}
		return c.authorise(ctx, tx, store.Authorisation{AgentID: &agent.ID, Resource: o.URL()})
	})
	if err != nil {
		return "", err
	}
	return c.codeURL(made), nil
}
