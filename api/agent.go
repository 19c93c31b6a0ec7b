package api

import (
	"cmp"
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
)

const agentPath = orgPath + "/agents/{agent_id}"

// InAgent is the path of an agent.
type InAgent struct {
	InOrg
	Agent string `path:"agent_id"`
}

// AgentOptions are the settings that a new agent may leave out.
type AgentOptions struct {
	FollowsOpenings *bool           `json:"follows_openings,omitempty" doc:"Whether a person's agent has a grant on every server that is open to them, now or later"`
	ToolMode        *store.ToolMode `json:"tool_mode,omitempty" enum:"all,search" doc:"With search, the organisation's URL lists two tools in place of all"`
}

func (o AgentOptions) input(name *string, paused *bool) control.AgentInput {
	return control.AgentInput{Name: name, Paused: paused, FollowsOpenings: o.FollowsOpenings, ToolMode: o.ToolMode}
}

type newAgent struct {
	Name string `json:"name"`
	AgentOptions
}

type agentEdit struct {
	Name   *string `json:"name,omitempty"`
	Paused *bool   `json:"paused,omitempty"`
	AgentOptions
}

type newAgentToken struct {
	ExpiresAt      *time.Time `json:"expires_at,omitempty"`
	OverlapSeconds int        `json:"overlap_seconds,omitempty" minimum:"0" maximum:"2592000" doc:"How long the earlier token goes on working. By default it stops at once"`
}

type agentConnection struct {
	Name      string                 `json:"name" doc:"The agent's name. It is made on first use"`
	Servers   []control.ServerChoice `json:"servers"`
	ExpiresAt *time.Time             `json:"expires_at,omitempty"`
}

func agentRoutes(rs routes) {
	handle(rs, get(orgPath+"/agents", "List agents"), func(ctx context.Context, in *struct {
		OrgList
		Owner uuid.UUID `query:"user_id" format:"uuid" doc:"Only this person's"`
	}) (store.List[store.Agent], error) {
		if in.Owner == uuid.Nil {
			return org(ctx).Agents.List(ctx, nil, in.page())
		}
		return org(ctx).Agents.List(ctx, &in.Owner, in.page())
	})
	handle(rs, create(orgPath+"/agents", "Create an agent"), func(ctx context.Context, in *struct {
		InOrg
		Body newAgent
	}) (store.Agent, error) {
		return org(ctx).Agents.Create(ctx, in.Body.input(&in.Body.Name, nil))
	})
	handle(rs, get(agentPath, "Get an agent"), func(ctx context.Context, in *InAgent) (store.Agent, error) {
		return org(ctx).Agents.Get(ctx, in.Agent)
	})
	handle(rs, get(agentPath+"/grants", "List grants of an agent"), func(ctx context.Context, in *struct {
		InAgent
		Paging
	}) (store.List[store.Grant], error) {
		return org(ctx).Grants.ListForAgent(ctx, in.Agent, in.page())
	})
	handle(rs, patch(agentPath, "Update an agent"), func(ctx context.Context, in *struct {
		InAgent
		Body agentEdit
	}) (store.Agent, error) {
		return org(ctx).Agents.Update(ctx, in.Agent, in.Body.input(in.Body.Name, in.Body.Paused))
	})
	handleDelete(rs, agentPath, "Delete an agent", func(ctx context.Context, in *InAgent) error {
		return org(ctx).Agents.Delete(ctx, in.Agent)
	})
	handle(rs, post(agentPath+"/token", "Issue a token for an agent"), func(ctx context.Context, in *struct {
		InAgent
		Body *newAgentToken
	}) (control.AgentToken, error) {
		asked := cmp.Or(in.Body, &newAgentToken{})
		return org(ctx).Agents.IssueToken(ctx, in.Agent, asked.ExpiresAt, time.Duration(asked.OverlapSeconds)*time.Second)
	})
	handleDelete(rs, agentPath+"/token", "Revoke the token of an agent", func(ctx context.Context, in *InAgent) error {
		return org(ctx).Agents.RevokeToken(ctx, in.Agent)
	})
	handle(rs, post(agentPath+"/revoke", "Revoke an agent everywhere"), func(ctx context.Context, in *InAgent) (store.Agent, error) {
		return org(ctx).Agents.Revoke(ctx, in.Agent)
	})
	handle(rs, create(orgPath+"/agents/connect", "Connect an agent to several servers"), func(ctx context.Context, in *struct {
		InOrg
		Body agentConnection
	}) (control.ConnectedAgent, error) {
		return org(ctx).Grants.ConnectAgent(ctx, in.Body.Name, in.Body.Servers, in.Body.ExpiresAt)
	})
}
