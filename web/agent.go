package web

import (
	"cmp"
	"slices"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
	"github.com/toolgate/toolgate/web/ui"
)

func agentsPage(r *request) error {
	agents, err := r.org.Agents.List(r.Context(), nil, r.listPage())
	if err != nil {
		return err
	}
	return r.render(agentsView(r, agents))
}

func agentPage(r *request) error {
	agent, err := r.org.Agents.Get(r.Context(), r.PathValue("agent"))
	if err != nil {
		return err
	}
	grants, err := r.org.Grants.ListForAgent(r.Context(), r.PathValue("agent"), r.listPage())
	if err != nil {
		return err
	}
	clients, err := store.All(func(page store.Page) (store.List[store.Authorisation], error) {
		return r.org.Authorisations.ListForAgent(r.Context(), r.PathValue("agent"), page)
	})
	if err != nil {
		return err
	}
	// The agent must stay within reach while its marks are not.
	marks, err := r.org.Marks.List(r.Context(), r.PathValue("agent"))
	var unread string
	if err != nil {
		unread = r.explain(err).Message
	}
	return r.render(agentView(r, agent, grants, clients, marksView(r, agent, marks.Items, unread)))
}

func updateAgent(r *request) error {
	in := control.AgentInput{Name: r.changed("name"), ToolMode: changedChoice[store.ToolMode](r, "tool_mode")}
	if follows := changedChoice[string](r, "follows_openings"); follows != nil {
		in.FollowsOpenings = new(*follows == "true")
	}
	_, err := r.org.Agents.Update(r.Context(), r.PathValue("agent"), in)
	return r.redirectOnSuccess(err, r.URL.Path, "Agent saved.")
}

func pauseAgent(r *request) error {
	_, err := r.org.Agents.Update(r.Context(), r.PathValue("agent"), control.AgentInput{Paused: r.paused()})
	return r.redirectOnSuccess(err, r.cameFrom(r.orgURL("agents")), r.pauseNotice("Agent"))
}

func revokeAgent(r *request) error {
	_, err := r.org.Agents.Revoke(r.Context(), r.PathValue("agent"))
	return r.redirectOnSuccess(err, r.orgURL("agents", r.PathValue("agent")), "Revoked on every server.")
}

func deleteAgent(r *request) error {
	return r.redirectOnSuccess(r.org.Agents.Delete(r.Context(), r.PathValue("agent")), r.orgURL("agents"), "Agent deleted.")
}

// serverChoice is a server that an agent can be connected to. A member has no policies to choose from.
type serverChoice struct {
	store.Server
	policies []ui.Option
	// policyName is that of the opening that fits the person.
	policyName string
}

func connectAgentPage(r *request) error {
	if !r.can(control.ConnectAgents) {
		return &control.Error{Kind: control.Forbidden, Message: "Only admins and members connect agents. Ask an admin to add the role Member to yours."}
	}
	servers, err := r.org.Servers.List(r.Context(), r.listPage())
	if err != nil {
		return err
	}
	open, err := serversOpenTo(r, r.org.Who.User.ID.String())
	if err != nil {
		return err
	}
	var offers []serverChoice
	for _, server := range servers.Items {
		offer := serverChoice{Server: server}
		if i := slices.IndexFunc(open, func(o store.OpenServer) bool { return o.ServerID == server.ID }); i >= 0 {
			offer.policyName = cmp.Or(open[i].PolicyName, "No policy")
		}
		if r.can(control.ManageGrants) {
			if offer.policies, err = savedPolicyOptions(r, server.Slug); err != nil {
				return err
			}
			if offer.policyName != "" {
				offer.policies = slices.Insert(offer.policies, 0, ui.Option{Label: "As opened to you: " + offer.policyName})
			}
		} else if offer.policyName == "" {
			continue
		}
		offers = append(offers, offer)
	}
	followed, err := r.org.Agents.ServersByFollowing(r.Context())
	if err != nil {
		return err
	}
	accounts, err := accountsToConnect(r.Context(), r.org, serverIDs(followed)...)
	if err != nil {
		return err
	}
	forToken := r.PostFormValue("intent") == "token"
	return r.render(connectAgentView(r.forForm(!forToken), oneURLView(r.forForm(forToken), followed, accounts), offers, servers.NextCursor))
}

func connectAgent(r *request) error {
	if r.PostFormValue("intent") == "token" {
		return connectFollowingAgent(r)
	}
	expiry, err := r.expiry()
	if err != nil {
		return err
	}
	var choices []control.ServerChoice
	for _, slug := range r.PostForm["server"] {
		choice := control.ServerChoice{Server: slug}
		if id, err := uuid.Parse(r.PostFormValue("policy-" + slug)); err == nil {
			choice.PolicyID = &id
		}
		choices = append(choices, choice)
	}
	connected, err := r.org.Grants.ConnectAgent(r.Context(), r.PostFormValue("name"), choices, expiry)
	if err != nil {
		return err
	}
	var servers []uuid.UUID
	for _, grant := range connected.Grants {
		if grant.OwnerID != nil {
			servers = append(servers, grant.ServerID)
		}
	}
	// The tokens must be shown whatever else fails.
	accounts, _ := accountsToConnect(r.Context(), r.org, servers...)
	return r.render(connectedAgentView(r, connected, accounts))
}
