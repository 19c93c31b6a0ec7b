package api_test

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/toolgate/toolgate/api"
	"github.com/toolgate/toolgate/internal/testenv/plane"
)

func start(t *testing.T) (client, plane.Tenant) {
	t.Parallel()
	p := plane.Start(t, api.Mount)
	acme := p.Tenant("Acme")
	return client{t, p, acme.Token}, acme
}

func TestAccounts(t *testing.T) {
	c, _ := start(t)
	const signUp = `{"email": "Ada@Example.com", "password": "open sesame", "organisation": "Café Noir"}`
	c.expect(201, "POST /auth/signup", signUp).has(`"slug":"cafe-noir"`, `"token":"`).lacks("argon2")
	c.expect(409, "POST /auth/signup", signUp)
	c.expect(401, "POST /auth/login", `{"email": "ada@example.com", "password": "wrong"}`)
	c.token = c.expect(200, "POST /auth/login", `{"email": "ada@example.com", "password": "open sesame"}`).text("token")
	c.expect(200, "GET /auth/me", "").has("ada@example.com")
	c.expect(404, "GET /nothing", "")
}

func TestSecretsAreNeverEchoed(t *testing.T) {
	c, acme := start(t)
	servers := acme.Path("POST " + orgPath + "/servers")
	const headers = `"headers": {"Authorization": "Bearer hunter2"}`
	c.expect(201, servers, fmt.Sprintf(`{"name": "n", "url": %q, %s}`, c.plane.Upstream, headers)).
		has(`"status":"ok"`, `"header_names":["Authorization"]`, "/mcp/acme/n").lacks("hunter2")
	c.expect(422, servers, `{"name": "n", `+headers+`}`).has("url").lacks("hunter2")
	c.expect(422, servers, `{"name": "n", "url": "", "headers": "hunter2"}`).has("body.headers").lacks("hunter2")
	c.expect(400, servers, `{`+headers).lacks("hunter2")
	c.expect(422, "POST /auth/login", `{"password": "hunter2"}`).has("email").lacks("hunter2")
}

func TestToolsByPageAndByAnyName(t *testing.T) {
	c, acme := start(t)
	tools := acme.Path("GET /orgs/{org}/servers/{server}/tools")
	for name := range plane.Tools {
		if got := c.expect(200, tools+"/"+url.PathEscape(name), "").text("name"); got != name {
			t.Errorf("asked for %q, got %q", name, got)
		}
	}
	cursor := c.expect(200, tools+"?limit=4", "").lacks("stop_training").text("next_cursor")
	c.expect(200, tools+"?cursor="+cursor, "").has("stop_training", `"next_cursor":""`).lacks("list_jobs")
	c.expect(422, tools+"?limit=1001", "").has("query.limit")
	c.expect(422, tools+"?cursor=!", "").has("query.cursor")
}

func TestPolicyDocumentsAndVersions(t *testing.T) {
	c, acme := start(t)
	update := acme.Path("PUT " + serverPath + "/policies/{policy_id}")
	const yaml = `{"document": "version: 1\ndefault: allow\n"}`
	c.expect(200, update, yaml, "If-Match", `"1"`).has(`"version":2`, `"document":{"version":1,"default":"allow"}`, `"warnings":[]`)
	c.expect(412, update, yaml, "If-Match", `"1"`)
	c.expect(412, update, yaml, "If-Match", `"0"`)
	c.expect(422, update, `{"document": "version: 1\ndefault: dney\n"}`).has(`"pointer":"/default","line":2,"column":10`, "Did you mean")
	c.expect(422, update, `{"document": {"version": 1, "default": "deny", "default": "allow"}}`).has("appears twice")
	c.expect(422, update, `{"document": null}`)
	c.expect(200, acme.Path("GET "+serverPath+"/policies/{policy_id}"), "").has(`"version":2`)
}

func TestGrantFieldsCanBeKeptSetOrCleared(t *testing.T) {
	c, acme := start(t)
	grants := acme.Path(serverPath + "/grants")
	policy := acme.Path(`"policy_id":"{policy_id}"`)
	made := c.expect(201, "POST "+grants, `{"name": "ci", "expires_at": "2999-01-01T12:00:00Z", `+policy+`}`).has(`"agent":"ci"`)
	grant := grants + "/" + made.text("id")
	c.expect(200, "PATCH "+grant, `{"paused": true}`).has(policy, `"expires_at":"2999`, `"status":"paused"`).lacks(made.text("token"))
	c.expect(200, "PATCH "+grant, `{"policy_id": null, "expires_at": null}`).has(`"policy_id":null`, `"expires_at":null`)
	c.expect(422, "PATCH "+grant, `{"policy_id": "rules"}`).has("body.policy_id")
	c.expect(422, "PATCH "+grant, `{"pasued": true}`).has("pasued")
}

func TestDecisionFilters(t *testing.T) {
	c, acme := start(t)
	for query, found := range map[string]bool{
		"server={server}&agent={agent}&grant_id={grant}&decision=deny&since=2000-01-01T00:00:00Z": true,
		"tool=Acme_tool&code=no_policy&outcome=refused":                                           true,
		"grant={agent}": false, "agent_id={grant}": false, "decision=allow": false, "until=2000-01-01T00:00:00Z": false,
	} {
		reply := c.expect(200, acme.Path("GET "+orgPath+"/decisions?"+query), "")
		if found {
			reply.has("Acme_tool")
		} else {
			reply.has(`"items":[]`)
		}
	}
	c.expect(422, acme.Path("GET "+orgPath+"/decisions?tol=x"), "").has("query.tol")
	c.expect(422, acme.Path("GET "+orgPath+"/decisions?agent=x"), "").has("query.agent")
}
