package web

import (
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
	"github.com/toolgate/toolgate/web/ui"
)

const searchHint = "With search, the model gets two tools and looks for the one that it needs."

var (
	toolModes        = []ui.Option{{Value: string(store.AllTools), Label: "List every tool"}, {Value: string(store.SearchTools), Label: "Search for tools"}}
	followingOptions = []ui.Option{{Value: "true", Label: "Follow the openings"}, {Value: "false", Label: "Only the grants that it is given"}}
)

func serverIDs(open []store.OpenServer) (ids []uuid.UUID) {
	for _, server := range open {
		ids = append(ids, server.ServerID)
	}
	return ids
}

func serverNames(open []store.OpenServer) (names []string) {
	for _, server := range open {
		names = append(names, server.ServerName)
	}
	return names
}

func connectFollowingAgent(r *request) error {
	agent, err := r.org.Agents.Create(r.Context(), control.AgentInput{
		Name: new(r.PostFormValue("agent_name")), FollowsOpenings: new(true), ToolMode: changedChoice[store.ToolMode](r, "tool_mode"),
	})
	if err != nil {
		return err
	}
	return showAgentToken(r, agent, nil, 0)
}

func issueAgentToken(r *request) error {
	agent, err := r.org.Agents.Get(r.Context(), r.PathValue("agent"))
	if err != nil {
		return err
	}
	overlap, err := r.overlap()
	if err != nil {
		return err
	}
	expiry, err := r.expiry()
	if err != nil {
		return err
	}
	return showAgentToken(r, agent, expiry, overlap)
}

// showAgentToken answers with a new token rather than a redirect, so that it is never in a URL or a cookie.
func showAgentToken(r *request, agent store.Agent, expiry *time.Time, overlap time.Duration) error {
	issued, err := r.org.Agents.IssueToken(r.Context(), agent.ID.String(), expiry, overlap)
	if err != nil {
		return err
	}
	var accounts []store.PersonalAccount
	if agent.FollowsOpenings && !r.isOthers(agent) {
		// The token must be shown whatever else fails.
		servers, _ := r.org.Agents.ServersByFollowing(r.Context())
		accounts, _ = accountsToConnect(r.Context(), r.org, serverIDs(servers)...)
	}
	return r.render(agentTokenView(r, agent, issued, accounts))
}

func revokeAgentToken(r *request) error {
	agent := r.PathValue("agent")
	return r.redirectOnSuccess(r.org.Agents.RevokeToken(r.Context(), agent), r.orgURL("agents", agent), "Token revoked.")
}

// isOthers reports whether an agent is another person's.
func (r *request) isOthers(agent store.Agent) bool {
	return agent.OwnerID != nil && *agent.OwnerID != r.org.Who.User.ID
}

func othersTokenWarning(agent store.Agent) string {
	return "A token that you issue does not use the accounts or the identity of " + agent.Owner + ". They can get one that does, on the agent's page."
}
