package api_test

import (
	"testing"
	"time"

	"github.com/toolgate/toolgate/internal/config"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

func TestMembersConnectTheirOwnAgents(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	acme := s.Tenant("Acme")
	second := acme.Register(acme.Upstream.URL+"?key=hunter2", stack.Fields{"name": "Second"})
	ann, bob := acme.Member("member"), acme.Member("member")
	acme.Member("policy_manager").Get("/servers").Says("Second").Omits("hunter2")
	acme.Get("/export").Says("Acme rules").Omits("hunter2")

	const both = `{"name": "Laptop", "servers": [{"server": "acme-jobs"}, {"server": "second"}]}`
	acme.Server.Expect(200, "PUT /opening", stack.Fields{"policy_id": acme.Policy.ID}).Says("multiply")
	ann.Get("/servers").Says("acme-jobs").Omits("Second").Omits(acme.Upstream.URL)
	ann.Expect(404, "POST /agents/connect", both)
	ann.Get("/agents").Says(`"items":[]`)
	open := second.Policy(stack.AllowAll)
	second.Expect(200, "PUT /opening", stack.Fields{"policy_id": open.ID}).Says(`"warnings":[]`)
	open.Expect(409, "DELETE ", "")
	made := ann.Expect(201, "POST /agents/connect", both)
	agent, grant := acme.Agent, "/servers/acme-jobs/grants/"+made.Text("grants.0.id")
	agent.Token = made.Text("grants.0.token")
	agent.Call("list_jobs", "").Decided("allowed")
	bob.Expect(404, "GET "+grant, "")
	for _, setting := range []string{`"policy_id": null`, `"labels": {"a": "b"}`, `"headers": {"A": "b"}`, `"paused": false`} {
		ann.Expect(403, "POST /servers/second/grants", `{"name": "Mine", `+setting+`}`)
		ann.Expect(403, "PATCH "+grant, "{"+setting+"}")
	}

	acme.Expect(200, "PATCH "+grant, `{"paused": true}`)
	ann.Expect(403, "DELETE "+grant, "")
	ann.Expect(403, "DELETE /agents/"+made.Text("agent.id"), "")
	ann.Expect(403, "POST /servers/acme-jobs/grants", `{"name": "Afresh"}`)
	acme.Expect(200, "PATCH "+grant, `{"paused": false}`)

	acme.Server.Expect(200, "PUT /opening", stack.Fields{"policy_id": acme.Server.Policy(stack.AllowAll).ID})
	agent.Call("stop_training", "").Decided("allowed")
	acme.Agent.Grant.Get("").Has("policy_id", acme.Policy.ID)
	second.Expect(204, "DELETE /opening", "")
	second.Get("/grants/"+made.Text("grants.1.id")).Has("status", "revoked")

	if bob.Consent(s.OAuthClient(acme.Server).ConsentURL(), "grant=new:").Get("code") == "" {
		t.Error("a member got no code for a new grant")
	}
	bob.Get("/agents").Has("items.0.owner", bob.Email)
	for _, page := range []string{"/connect-agent", "/agents", "/agents/" + made.Text("agent.id"), grant, "/servers/acme-jobs/grants", "/settings", "/decisions", "/approvals"} {
		ann.Browse("GET", s.URL+"/orgs/acme"+page, "").Want(200).Omits("Acme trainer").Omits("API keys")
	}

	acme.Expect(204, "DELETE /members/"+ann.UserID, "")
	ann.Expect(404, "GET ", "")
	agent.Call("list_jobs", "").Want(401)
}

func TestInvitationsAndTheLastAdmin(t *testing.T) {
	t.Parallel()
	s := stack.Start(t, func(c *config.Config) { c.OpenSignup = false })
	acme := s.SignUp()
	acme.Expect(409, "DELETE /members/"+acme.UserID, "")
	acme.Expect(409, "PATCH /members/"+acme.UserID, `{"role": "viewer"}`)
	ann := acme.Member("viewer")
	s.API(ann.Token).Expect(403, "POST /orgs", `{"name": "Mine"}`)

	other, _ := s.API(acme.Token).Create("/orgs", stack.Fields{"name": "Other"})
	_, bound := other.Create("/invitations", stack.Fields{"role": "admin", "email": ann.Email})
	token := stack.Fields{"token": bound.Text("token")}
	stack.Send(t, "GET", bound.Text("url"), "").Want(200).Says("Join Other")
	s.API("").Expect(403, "POST /invitations/signup", stack.Fields{"token": token["token"], "email": "eve@example.com", "password": stack.Password})
	s.API(ann.Token).Expect(200, "POST /invitations/accept", token).Has("role", "admin")
	s.API(ann.Token).Expect(404, "POST /invitations/accept", token)

	_, orphan := other.Create("/invitations", stack.Fields{"role": "admin"})
	other.Expect(204, "DELETE /members/"+acme.UserID, "")
	s.API(acme.Token).Expect(404, "POST /invitations/accept", stack.Fields{"token": orphan.Text("token")})
}

func TestAKeyHandsOnNoMoreThanItHas(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	acme, soon := s.Tenant("Acme"), time.Now().Add(time.Hour)
	key := acme.Key("admin", stack.Fields{"name": "CI", "expires_at": soon})
	key.Expect(201, "POST /servers/acme-jobs/policies", stack.Fields{"name": "Open", "document": stack.AllowAll}).Has("author", "API key CI")
	key.Expect(403, "POST /api-keys", `{"name": "For ever", "role": "viewer"}`)
	key.Expect(403, "POST /api-keys", stack.Fields{"name": "Yes", "role": "approver", "can_approve": true, "expires_at": soon.Add(-time.Minute)})
	key.Expect(403, "POST /invitations", `{"role": "approver"}`)
	s.API(key.Token).Expect(403, "POST /orgs", `{"name": "Mine"}`)
	acme.Key("viewer").Expect(403, "POST /agents", `{"name": "No"}`)
	acme.Expect(204, "DELETE /api-keys/"+acme.Get("/api-keys").Text("items.0.id"), "")
	key.Expect(401, "GET ", "")
}

func TestRotationQuotasAndDeletion(t *testing.T) {
	t.Parallel()
	s := stack.Start(t, func(c *config.Config) { c.MaxServers, c.MaxGrants = 1, 1 })
	acme := s.Authorised(s.Tenant("Acme"))
	acme.Expect(409, "POST /servers", stack.Fields{"name": "More", "url": acme.Upstream.URL}).Says("quota")
	acme.Server.Expect(409, "POST /grants", `{"name": "More"}`).Says("quota")

	first, next := acme.Agent, acme.Agent
	rotated := first.Grant.Expect(200, "POST /rotate", `{"overlap_seconds": 60}`).Omits(`"last_used_at":null`).Omits(`"overlap_ends_at":null`)
	next.Token = rotated.Text("token")
	first.Call("list_jobs", "").Decided("allowed")
	next.Call("list_jobs", "").Decided("allowed")
	next.Token = first.Grant.Expect(200, "POST /rotate", `{}`).Text("token")
	first.Call("list_jobs", "").Want(401)
	next.Call("list_jobs", "").Decided("allowed")
	first.Grant.Get("/authorisations").Says(acme.AuthorisationID)

	acme.Expect(204, "DELETE ", "")
	next.Call("list_jobs", "").Want(401)
	s.API(acme.Token).Get("/orgs").Omits("Acme")
}
