package stack

import (
	"net/http"
)

// Group makes a group that carries these roles.
func (team Team) Group(name string, roles ...string) Resource {
	team.t.Helper()
	group, _ := team.Create("/groups", Fields{"name": name, "roles": roles})
	return group
}

// MemberIn invites a new person with the role member, puts them in groups, and returns the team as they see it.
func (team Team) MemberIn(groups ...Resource) Team {
	team.t.Helper()
	person := team.Member("member")
	for _, group := range groups {
		group.Do(http.MethodPut, "/members/"+person.UserID, nil).Want(http.StatusNoContent)
	}
	return person
}

// Open sets a server's openings.
func (s Server) Open(items ...Fields) Reply {
	s.t.Helper()
	return s.Do(http.MethodPut, "/openings", Fields{"items": append([]Fields{}, items...)}).Want(http.StatusOK)
}

// Connect gives a person a new agent of their own on a server. Its Grant is as they see it.
func (team Team) Connect(server Server) Agent {
	team.t.Helper()
	made := team.Do(http.MethodPost, "/agents/connect", Fields{"name": unique("agent"), "servers": []Fields{{"server": server.ID}}}).Want(http.StatusCreated)
	id := made.Text("grants.0.id")
	return Agent{
		Grant:   Resource{ID: id, URL: server.URL + "/grants/" + id, Token: team.Token, t: team.t},
		AgentID: made.Text("agent.id"), URL: made.Text("grants.0.proxy_url"), Token: made.Text("grants.0.token"), t: team.t,
	}
}

// As returns the resource as another caller sees it.
func (r Resource) As(caller Team) Resource {
	r.Token = caller.Token
	return r
}

// Guardrail saves a document as a new guardrail.
func (team Team) Guardrail(document string, more ...Fields) Resource {
	team.t.Helper()
	guardrail, _ := team.Create("/guardrails", Fields{"name": unique("guardrail"), "document": document}, more...)
	return guardrail
}
