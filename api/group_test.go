package api_test

import (
	"testing"

	"github.com/toolgate/toolgate/internal/testenv/stack"
)

func TestGroupsCarryRolesAndKeepTheirSlugs(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	acme := s.Tenant("Acme")
	acme.Server.Open(stack.Fields{"policy_id": acme.Policy.ID})
	finance, ann := acme.Group("Finance", "approver"), acme.Member("member")
	own := ann.Connect(acme.Server)
	finance.Expect(204, "PUT /members/"+ann.UserID, nil)
	finance.Expect(204, "PUT /members/"+ann.UserID, nil)
	ann.Get("/members/"+ann.UserID).Has("role", "approver", "roles", `["member","approver"]`, "own_roles", `["member"]`, "groups", `["finance"]`, "active", "true", "email_verified", "false")
	own.Call("list_jobs", "").Decided("allowed")
	ann.Expect(201, "POST /servers/acme-jobs/grants", `{"name": "Mine"}`).Has("owner", ann.Email, "policy_id", acme.Policy.ID)
	ann.Expect(403, "POST /servers/"+acme.Register(acme.Upstream.URL).Slug+"/grants", `{"name": "Mine"}`).Says("not open to you")
	ann.Browse("POST", s.OAuthClient(acme.Server).ConsentURL(), "grant="+acme.Agent.Grant.ID).Want(403)

	finance.Patch(stack.Fields{"name": "Money"}).Has("slug", "finance", "source", "manual", "member_count", "1")
	acme.Expect(409, "POST /groups", `{"name": "Money"}`)
	acme.Expect(422, "POST /groups", `{"name": " "}`)
	acme.Expect(422, "POST /groups", `{"name": "Gods", "roles": ["owner"]}`).Says("must be admin")
	acme.Expect(422, "PATCH /members/"+ann.UserID, `{"role": "admin", "roles": ["viewer"]}`)
	acme.Expect(422, "PATCH /members/"+ann.UserID, `{}`)

	key := acme.Key("admin")
	key.Expect(403, "POST /groups", `{"name": "Mine", "roles": ["admin"]}`)
	finance.As(key).Expect(403, "PUT /members/"+acme.Member("member").UserID, nil)
	acme.Expect(200, "PATCH /members/"+ann.UserID, `{"active": false}`).Has("role", "", "roles", "[]", "own_roles", `["member"]`)
	own.Call("list_jobs", "").Want(401)
	ann.Expect(404, "GET ", nil)
	key.Expect(403, "PATCH /members/"+ann.UserID, `{"active": true}`)
	acme.Expect(200, "PATCH /members/"+ann.UserID, `{"active": true}`).Has("roles", `["member","approver"]`)
	own.Call("list_jobs", "").Want(401)

	rule := acme.Server.Policy(`{"version":"1","default":"deny","tools":{"list_jobs":{"action":"require_approval","approval":{"groups":["finance"]}}}}`)
	finance.Expect(409, "DELETE ", nil).Says("names the group")
	rule.Expect(204, "DELETE ", nil)
	acme.Server.Open(stack.Fields{"group_id": finance.ID, "policy_id": acme.Policy.ID})
	finance.Expect(409, "DELETE ", nil).Says("Acme jobs")
	acme.Server.Open()
	finance.Expect(204, "DELETE ", nil)
	ann.Get("").Has("roles", `["member"]`, "groups", "[]")
	acme.Group("Finance").Get("").Has("slug", "finance-2")

	admins := acme.Group("Admins", "admin")
	admins.Expect(204, "PUT /members/"+acme.UserID, nil)
	acme.Expect(200, "PATCH /members/"+acme.UserID, `{"roles": []}`).Has("role", "admin")
	admins.Expect(409, "DELETE /members/"+acme.UserID, nil).Says("no admin")
	admins.Expect(409, "PATCH ", `{"roles": []}`)
	admins.Expect(409, "DELETE ", nil)
	acme.Expect(409, "PATCH /members/"+acme.UserID, `{"active": false}`)

	acme.Expect(204, "DELETE /members/"+ann.UserID, nil)
	acme.Get("/agents?user_id="+ann.UserID).Has("items.0.owner", ann.Email, "items.#", "2")
}
