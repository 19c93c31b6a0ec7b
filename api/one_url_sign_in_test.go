package api_test

import (
	"testing"
	"time"

	"github.com/toolgate/toolgate/internal/testenv/mockissuer"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

func TestSigningInAtTheOrganisationsURL(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	early := s.Tenant("Early")
	s.SQL(`UPDATE outdated_nodes SET seen_at = now() + interval '1 h'`)
	for _, form := range []string{"", "agent=" + early.Agent.AgentID} {
		early.Browse("POST", s.HubClient(early.Team).ConsentURL(), form).Want(409).Says("earlier release")
	}
	early.Get("/agents").Has("items.#", "1")
	s.SQL(`UPDATE outdated_nodes SET seen_at = '-infinity'`)
	for name, test := range map[string]func(*testing.T, *stack.Stack){
		"a member allows a client once": memberAllowsOnce,
		"who may pick which agent":      whoPicksWhichAgent,
		"a workload":                    workloadAtOneURL,
		"an ID-JAG":                     idJAGAtOneURL,
	} {
		t.Run(name, func(t *testing.T) { t.Parallel(); test(t, s.In(t)) })
	}
}

func allow(person stack.Team, client stack.OAuthClient, form string) stack.Reply {
	return client.Redeem(person.Consent(client.ConsentURL(), form).Get("code"))
}

func memberAllowsOnce(t *testing.T, s *stack.Stack) {
	acme := s.Tenant("Once")
	acme.Patch(stack.Fields{"max_token_days": 2})
	ann, client, tool := acme.MemberIn(), s.HubClient(acme.Team), acme.Server.Tool("list_jobs")
	ann.Browse("GET", client.ConsentURL(), "").Want(200).Says("No server is open to you yet").Omits("Once trainer")
	tokens := allow(ann, client, "")
	first := client.Holding(tokens)
	first.Request("tools/list", "").Has("result.tools.#", "0")
	acme.Server.Open(stack.Fields{"policy_id": acme.Policy.ID})
	first.Call(tool, "").Decided("allowed")
	direct := first
	direct.URL = acme.Server.ProxyURL
	direct.Call("list_jobs", "").Want(401)
	client.Refresh(tokens, "resource", acme.Server.ProxyURL).Want(400).Has("error", "invalid_target")
	tokens = client.Refresh(tokens).Want(200)

	id := ann.Get("/agents").Has("items.0.owner", ann.Email).Text("items.0.id")
	path := "/agents/" + id
	ann.Expect(200, "PATCH "+path, stack.Fields{"name": "Renamed"})
	ann.Browse("GET", client.ConsentURL(), "").Says("Your agent for this client", "Once jobs")
	second := client.Holding(allow(ann, client, "tool_mode=search"))
	second.Request("tools/list", "").Has("result.tools.#", "2")
	ann.Get("/agents").Has("items.#", "1")
	clients := ann.Get(path+"/authorisations").Has("items.#", "2", "items.0.agent_id", id).Omits("grant_id")
	endsIn(t, clients, "items.0.ends_at", 48*time.Hour)

	ann.AtHub(id)
	acme.Get("/tokens").Has("items.#.kind", `["grant","client","client","agent"]`, "items.1.agent_id", id, "items.3.holder", ann.Email)
	acme.Get("/export").Has("agents.1.follows_openings", "true", "agents.1.tool_mode", "search")
	acme.Get("/access?user_id="+ann.UserID).Has("items.#", "1", "items.0.agent_id", id, "items.0.tool", "list_jobs")
	acme.Get("/changes").Says("agent.create", "agent.update", "authorisation.create")

	acme.Expect(404, "DELETE /agents/"+acme.Agent.AgentID+"/authorisations/"+clients.Text("items.1.id"), nil)
	ann.Expect(204, "DELETE "+path+"/authorisations/"+clients.Text("items.1.id"), nil)
	second.Request("ping", "").Want(401)
	earlier := tokens
	tokens = allow(ann, client, "tool_mode=all")
	client.Post("revoke", "token", earlier.Text("refresh_token")).Want(200)
	first.Request("ping", "").Want(401)

	// Signing in again does not bring back a grant that an admin revoked.
	acme.Server.Expect(204, "DELETE /grants/"+ann.Get(path+"/grants").Text("items.0.id"), nil)
	ann.Browse("GET", client.ConsentURL(), "").Omits("Once jobs")
	client.Holding(allow(ann, client, "")).Request("tools/list", "").Has("result.tools.#", "0")
	acme.Expect(200, "POST "+path+"/revoke", nil)
	client.Holding(tokens).Request("ping", "").Want(401)
	client.Refresh(tokens).Want(400)
}

func whoPicksWhichAgent(t *testing.T, s *stack.Stack) {
	acme := s.Tenant("Picky")
	acme.Server.Open(stack.Fields{"policy_id": acme.Policy.ID})
	ann, bo, client := acme.MemberIn(), acme.Member("admin"), s.HubClient(acme.Team)
	anns, _ := ann.Create("/agents", stack.Fields{"name": "Private laptop"})
	page := client.ConsentURL()
	bo.Browse("GET", page, "").Says("Picky trainer").Omits("Private laptop")
	bo.Browse("POST", page, "agent="+anns.ID).Want(403)
	ann.Browse("POST", page, "agent="+acme.Agent.AgentID).Want(404)
	ann.Browse("POST", page, "tool_mode=some").Want(422)
	acme.Member("viewer").Browse("POST", page, "").Want(403).Says("only members and admins can")
	s.SignUp().Browse("GET", page, "").Want(404)
	ann.Browse("GET", client.ConsentURL("resource", s.URL+"/mcp/"+acme.ID), "").Want(404)
	ann.Browse("GET", client.ConsentURL("resource", client.Resource+"//"), "").Want(422)
	client.Holding(allow(ann, client, "agent="+anns.ID)).Request("tools/list", "").Has("result.tools.#", "0")

	tool := acme.Server.Tool("list_jobs")
	borrowed, own := client.Holding(allow(bo, client, "agent="+acme.Agent.AgentID)), client.Holding(allow(bo, client, ""))
	borrowed.Call(tool, "").Decided("allowed")
	acme.Expect(200, "PATCH /members/"+bo.UserID, stack.Fields{"role": "member"})
	borrowed.Call(tool, "").Want(401)
	own.Call(tool, "").Decided("allowed")
	acme.Expect(204, "DELETE /members/"+bo.UserID, nil)
	own.Call(tool, "").Want(401)
}

func workloadAtOneURL(t *testing.T, s *stack.Stack) {
	acme, ci := s.Tenant("Pipeline"), mockissuer.Start(t)
	job, tool := s.HubClient(acme.Team), acme.Server.Tool("list_jobs")
	job.ID = ""
	terms := stack.Fields{"name": "CI", "issuer": ci.URL, "audience": "toolgate", "agent_id": acme.Agent.AgentID, "claims": stack.Fields{"sub": "repo:acme/*"}}
	trust, _ := acme.Create("/trusts", terms)
	token := ci.Sign("JWT", stack.Fields{"aud": "toolgate", "sub": "repo:acme/shop"})
	agent := job.Holding(trade(job, token))
	acme.Expect(204, "DELETE /agents/"+acme.Agent.AgentID+"/token", nil)
	agent.Call(tool, "").Decided("allowed")
	trust.Expect(204, "DELETE ", nil)
	agent.Call(tool, "").Want(401)

	acme.Create("/trusts", terms)
	agent = job.Holding(trade(job, token))
	acme.Expect(200, "POST /agents/"+acme.Agent.AgentID+"/revoke", nil)
	agent.Request("ping", "").Want(401)
	trade(job, token).Want(400).Has("error", "invalid_target")
}

func idJAGAtOneURL(t *testing.T, s *stack.Stack) {
	acme, provider := s.Tenant("Vouched"), mockissuer.Start(t)
	acme.Expect(200, "PUT /sso", stack.Fields{"issuer": provider.URL, "client_id": "toolgate", "client_secret": "secret", "join": "anyone"})
	acme.Server.Open(stack.Fields{"policy_id": acme.Policy.ID})
	client := s.HubClient(acme.Team)
	exchange := func() stack.Reply {
		return trade(client, provider.Sign("oauth-id-jag+jwt", stack.Fields{"aud": s.URL, "client_id": client.ID, "resource": client.Resource, "email": "grace@example.com"}))
	}
	exchange().Want(200)
	agent := client.Holding(exchange())
	agent.Call(acme.Server.Tool("list_jobs"), "").Decided("allowed")
	path := "/agents/" + acme.Get("/agents").Has("items.#", "2", "items.1.owner", "grace@example.com").Text("items.1.id")
	acme.Get(path+"/authorisations").Has("items.#", "1")

	acme.Expect(200, "POST "+path+"/revoke", nil)
	agent.Request("ping", "").Want(401)
	exchange().Want(400).Says("was revoked")
}
