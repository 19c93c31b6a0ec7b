package stack

import (
	"net/http"
	"strings"
)

// AwkwardTools are for [NewUpstream]: a few plain tools, and some that are hard to put in a URL or a page.
var AwkwardTools = []string{
	`{"name":"list_jobs","description":"Lists the training jobs, newest first, with their state and cost so far.","inputSchema":{"type":"object"}}`,
	`{"name":"stop_training","description":"Stops a running job. Work since its last checkpoint is lost.","inputSchema":{"type":"object"}}`,
	`{"name":"files/read","description":"Reads a file that a job wrote.","inputSchema":{"type":"object","properties":{"path":{"type":"string","pattern":"^(?!/etc)"}}}}`,
	`{"name":"100% done","description":"<script>console.error('ran')</script>","inputSchema":{"type":"object"}}`,
	"a%2Fb",
}

// Tenant is an organisation that has one of everything.
type Tenant struct {
	Team
	// Upstream lists [AwkwardTools].
	Upstream *Upstream
	Server   Server
	// Policy allows only list_jobs, ten times an hour on the counter "calls".
	Policy     Policy
	Agent      Agent
	DecisionID string
	// AuthorisationID is set by [Stack.Authorised].
	AuthorisationID string

	agentAuthorisationID string
	more                 map[string]string
}

// Tenant signs up admin@NAME.example.com. Everything that it makes has the name in its own.
func (s *Stack) Tenant(name string) Tenant {
	s.t.Helper()
	const document = `{"version":"1","default":"deny","tools":{"list_jobs":{"limits":[{"counter":"calls","window":"hour","max":10}]}}}`
	t := Tenant{Team: s.signUp("admin@"+strings.ToLower(name)+".example.com", name), Upstream: NewUpstream(s.t, AwkwardTools...)}
	t.Server = t.Register(t.Upstream.URL, Fields{"name": name + " jobs"})
	t.Policy.Resource, _ = t.Server.Create("/policies", Fields{"name": name + " rules", "document": document})
	t.Agent = t.Server.Grant(t.Policy, Fields{"name": name + " trainer"})
	t.Agent.Call(name+"_tool", "").Want(http.StatusOK)
	t.DecisionID = t.Decisions("", 1)[0].Get("id").String()
	return t
}

// Staffed returns the tenant with a colleague, a group, an invitation, an API key, a webhook, a trust and a call that
// awaits approval, for [Tenant.Path]. Its server is open to members.
func (t Tenant) Staffed() Tenant {
	t.t.Helper()
	invitation, _ := t.Create("/invitations", Fields{"role": "viewer"})
	key, _ := t.Create("/api-keys", Fields{"name": "Spare", "role": "viewer"})
	webhook, _ := t.Create("/webhooks", Fields{"url": t.Upstream.URL})
	group, _ := t.Create("/groups", Fields{"name": "Staff"})
	trust, _ := t.Create("/trusts", Fields{"name": "Builds", "issuer": "https://ci.example.com", "audience": "toolgate", "claims": Fields{"sub": "repo:acme/*"}, "agent_id": t.Agent.AgentID})
	guardrail := t.Guardrail(AllowAll, Fields{"name": "Baseline"})
	asking := t.Server.Policy(`{"version":"1","default":"deny","tools":{"list_jobs":{"action":"require_approval","approval":{"wait":0}}}}`)
	t.Server.Do(http.MethodPut, "/opening", Fields{"policy_id": asking.ID}).Want(http.StatusOK)
	held := t.Server.Grant(asking).Call("list_jobs", "")
	t.more = map[string]string{
		"user": t.Member("viewer").UserID, "invitation": invitation.ID, "key": key.ID, "webhook": webhook.ID, "group": group.ID, "guardrail": guardrail.ID,
		"trust":    trust.ID,
		"approval": held.Decided("approval_pending").Text(`result._meta.dev\.toolgate/decision.approval_id`),
	}
	return t
}

// Path fills a route's parameters with the tenant's ids.
func (t Tenant) Path(route string) string {
	if strings.Contains(route, "}/authorisations") && strings.Contains(route, "{agent") {
		t.AuthorisationID = t.agentAuthorisationID
	}
	pairs := []string{"{org}", t.Slug, "{org_id}", t.ID, "{server}", t.Server.Slug, "{server_id}", t.Server.ID, "{name}", "list_jobs", "{version}", "1"}
	for name, id := range map[string]string{"policy": t.Policy.ID, "grant": t.Agent.Grant.ID, "agent": t.Agent.AgentID, "decision": t.DecisionID, "authorisation": t.AuthorisationID} {
		pairs = append(pairs, "{"+name+"}", id, "{"+name+"_id}", id)
	}
	for name, id := range t.more {
		pairs = append(pairs, "{"+name+"}", id, "{"+name+"_id}", id)
	}
	return strings.NewReplacer(pairs...).Replace(route)
}

// Trespasses returns every filling of a route in which the first few parameters are the
// tenant's own and the rest, at least one, are the victim's.
func (t Tenant) Trespasses(route string, victim Tenant) (paths []string) {
	for i, c := range route {
		// Tool names and versions are not ids: both tenants have the same ones.
		if c == '{' && !strings.HasPrefix(route[i:], "{name}") && !strings.HasPrefix(route[i:], "{version}") {
			paths = append(paths, t.Path(route[:i])+victim.Path(route[i:]))
		}
	}
	return paths
}
