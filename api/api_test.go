package api_test

import (
	"fmt"
	"net/url"
	"testing"

	"github.com/toolgate/toolgate/internal/testenv/stack"
)

const (
	orgPath    = "/orgs/{org_id}"
	serverPath = orgPath + "/servers/{server_id}"
)

func start(t *testing.T) (*stack.Stack, stack.Tenant) {
	t.Parallel()
	s := stack.Start(t)
	return s, s.Tenant("Acme")
}

func TestAccounts(t *testing.T) {
	s, _ := start(t)
	c := s.API("")
	const signUp = `{"email": "Ada@Example.com", "password": "open sesame", "organisation": "Café Noir"}`
	c.Expect(201, "POST /auth/signup", signUp).Says(`"slug":"cafe-noir"`, `"token":"`).Omits("argon2")
	c.Expect(409, "POST /auth/signup", signUp)
	c.Expect(401, "POST /auth/login", `{"email": "ada@example.com", "password": "wrong"}`)
	c.Token = c.Expect(200, "POST /auth/login", `{"email": "ada@example.com", "password": "open sesame"}`).Text("token")
	c.Expect(200, "GET /auth/me", "").Says("ada@example.com")
	c.Expect(404, "GET /nothing", "")
}

func TestSecretsAreNeverEchoed(t *testing.T) {
	s, acme := start(t)
	c := s.API(acme.Token)
	servers := acme.Path("POST " + orgPath + "/servers")
	const headers = `"headers": {"Authorization": "Bearer hunter2"}`
	c.Expect(201, servers, fmt.Sprintf(`{"name": "n", "url": %q, %s}`, acme.Upstream.URL, headers)).
		Says(`"status":"ok"`, `"header_names":["Authorization"]`, "/mcp/acme/n").Omits("hunter2")
	c.Expect(422, servers, `{"name": "n", `+headers+`}`).Says("url").Omits("hunter2")
	c.Expect(422, servers, `{"name": "n", "url": "", "headers": "hunter2"}`).Says("body.headers").Omits("hunter2")
	c.Expect(400, servers, `{`+headers).Omits("hunter2")
	c.Expect(422, "POST /auth/login", `{"password": "hunter2"}`).Says("email").Omits("hunter2")
}

func TestToolsByPageAndByAnyName(t *testing.T) {
	s, acme := start(t)
	c := s.API(acme.Token)
	tools := acme.Path("GET /orgs/{org}/servers/{server}/tools")
	for _, name := range []string{"list_jobs", "files/read", "100% done", "a%2Fb"} {
		if got := c.Expect(200, tools+"/"+url.PathEscape(name), "").Text("name"); got != name {
			t.Errorf("asked for %q, got %q", name, got)
		}
	}
	cursor := c.Expect(200, tools+"?limit=4", "").Omits("stop_training").Text("next_cursor")
	c.Expect(200, tools+"?cursor="+cursor, "").Says("stop_training", `"next_cursor":""`).Omits("list_jobs")
	c.Expect(422, tools+"?limit=1001", "").Says("query.limit")
	c.Expect(422, tools+"?cursor=!", "").Says("query.cursor")
}

func TestPolicyDocumentsAndVersions(t *testing.T) {
	s, acme := start(t)
	c := s.API(acme.Token)
	update := acme.Path("PUT " + serverPath + "/policies/{policy_id}")
	const yaml = `{"document": "version: 1\ndefault: deny\n"}`
	c.Expect(200, update, yaml, "If-Match", `"1"`).Says(`"version":2`, `"document":{"version":1,"default":"deny"}`, `"warnings":[]`)
	c.Expect(412, update, yaml, "If-Match", `"1"`)
	c.Expect(412, update, yaml, "If-Match", `"0"`)
	c.Expect(422, update, `{"document": "version: 1\ndefault: dney\n"}`).Says(`"pointer":"/default","line":2,"column":10`, "Did you mean")
	c.Expect(422, update, `{"document": {"version": 1, "default": "deny", "default": "allow"}}`).Says("appears twice")
	c.Expect(422, update, `{"document": null}`)
	c.Expect(200, acme.Path("GET "+serverPath+"/policies/{policy_id}"), "").Says(`"version":2`)
}

func TestGrantFieldsCanBeKeptSetOrCleared(t *testing.T) {
	s, acme := start(t)
	c := s.API(acme.Token)
	grants := acme.Path(serverPath + "/grants")
	policy := acme.Path(`"policy_id":"{policy_id}"`)
	made := c.Expect(201, "POST "+grants, `{"name": "ci", "expires_at": "2999-01-01T12:00:00Z", `+policy+`}`).Says(`"agent":"ci"`)
	grant := grants + "/" + made.Text("id")
	c.Expect(200, "PATCH "+grant, `{"paused": true}`).Says(policy, `"expires_at":"2999`, `"status":"paused"`).Omits(made.Text("token"))
	c.Expect(200, "PATCH "+grant, `{"policy_id": null, "expires_at": null}`).Says(`"policy_id":null`, `"expires_at":null`)
	c.Expect(422, "PATCH "+grant, `{"policy_id": "rules"}`).Says("body.policy_id")
	c.Expect(422, "PATCH "+grant, `{"pasued": true}`).Says("pasued")
}

func TestDecisionFilters(t *testing.T) {
	s, acme := start(t)
	c := s.API(acme.Token)
	for query, found := range map[string]bool{
		"server={server}&agent={agent}&grant_id={grant}&decision=deny&since=2000-01-01T00:00:00Z": true,
		"tool=Acme_tool&code=default_deny&outcome=refused":                                        true,
		"grant={agent}": false, "agent_id={grant}": false, "decision=allow": false, "until=2000-01-01T00:00:00Z": false,
	} {
		reply := c.Expect(200, acme.Path("GET "+orgPath+"/decisions?"+query), "")
		if found {
			reply.Says("Acme_tool")
		} else {
			reply.Says(`"items":[]`)
		}
	}
	c.Expect(422, acme.Path("GET "+orgPath+"/decisions?tol=x"), "").Says("query.tol")
	c.Expect(422, acme.Path("GET "+orgPath+"/decisions?agent=x"), "").Says("query.agent")
}
