package api_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/toolgate/toolgate/internal/testenv/stack"
)

func TestEveryRouteIsClosedToOtherOrganisations(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	acme, rival := s.Authorised(s.Tenant("Acme")).Staffed(), s.Tenant("Rival").Staffed()
	outsider, foreignKey, stranger := s.API(rival.Token), s.API(rival.Key("admin").Token), s.API("")
	// Every route must also work after a later release has migrated, as in a rolling upgrade.
	s.SQL(`DO $$ DECLARE tbl regclass; BEGIN
		FOR tbl IN SELECT oid FROM pg_class WHERE relrowsecurity AND NOT relispartition LOOP
			EXECUTE format('ALTER TABLE %s ADD later integer', tbl);
			COMMIT;
		END LOOP; END $$`)

	var document struct {
		Paths map[string]map[string]json.RawMessage
	}
	if err := json.Unmarshal([]byte(stranger.Expect(200, "GET /openapi.json", "").Body), &document); err != nil || len(document.Paths) == 0 {
		t.Fatalf("no paths in the OpenAPI document: %v", err)
	}
	for path, operations := range document.Paths {
		for method := range operations {
			route := strings.ToUpper(method) + " " + path
			if private, listed := otherRoutes[route]; private {
				stranger.Expect(401, route, "{}")
			} else if !listed && !slices.ContainsFunc(routeCases, func(c routeCase) bool { return c.route == route }) {
				t.Errorf("%s has no case", route)
			}
		}
	}

	foreignPolicy := acme.Path(`{"name": "Borrowed", "policy_id": "{policy_id}"}`)
	outsider.Expect(404, rival.Path("POST "+serverPath+"/grants"), foreignPolicy)
	outsider.Expect(404, rival.Path("PATCH "+serverPath+"/grants/{grant_id}"), foreignPolicy)
	rival.Agent.Grant.Expect(404, "PATCH ", acme.Path(`{"shadow_policy_id": "{policy_id}"}`))
	outsider.Expect(404, acme.Path("GET /orgs/{org}/servers/{server}"), "")
	rival.Policy.Expect(404, "POST /evaluate", acme.Path(`{"tool": "list_jobs", "grant_id": "{grant_id}"}`))
	outsider.Expect(200, "GET /orgs", "").Says("Rival").Omits("Acme")
	outsider.Expect(200, rival.Path("GET "+orgPath)+acme.Path("/decisions?server_id={server_id}"), "").Says(`"items":[]`)

	rival.Server.Expect(404, acme.Path("GET /tools/list_jobs/rule?policy_id={policy_id}"), "")
	rival.Server.Expect(404, "POST /tools/list_jobs/rule", foreignPolicy)

	rival.Server.Expect(404, "PUT /opening", acme.Path(`{"policy_id": "{policy_id}"}`))
	rival.Server.Expect(404, "PUT /openings", acme.Path(`{"items": [{"group_id": "{group_id}", "policy_id": "`+rival.Policy.ID+`"}]}`))
	rival.Server.Expect(404, "PUT /openings", acme.Path(`{"items": [{"user_id": "{user_id}", "policy_id": "`+rival.Policy.ID+`"}]}`))
	rival.Expect(404, "POST /agents/connect", acme.Path(`{"name": "Borrowed", "servers": [{"server": "{server_id}"}]}`))

	fill := bodies(acme)
	for _, c := range routeCases {
		body := fill.Replace(c.body)
		for _, line := range rival.Trespasses(c.route, acme) {
			outsider.Expect(404, line, body).Omits("Acme")
			foreignKey.Expect(404, line, body).Omits("Acme")
		}
		stranger.Expect(401, acme.Path(c.route), body)
		try(t, s.API(acme.Token), c.status, acme.Path(c.route), body)
	}
}

// A pair of roles may use a route if, and only if, one of the two may. One comes from a group.
func TestEveryRouteAgainstEveryRoleAndPair(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	roles := []string{"policy_manager", "approver", "viewer", "member", "admin"}
	for i, first := range roles {
		for _, second := range roles[i:] {
			if second == "admin" && first != "admin" {
				continue // an admin alone may do it all
			}
			t.Run(first+"+"+second, func(t *testing.T) {
				t.Parallel()
				s := s.In(t)
				tenant := s.Authorised(s.Tenant(strings.ReplaceAll(first+second, "_", ""))).Staffed()
				person := tenant.Member(first)
				tenant.Group("Second role", second).Expect(204, "PUT /members/"+person.UserID, nil)
				caller, admin, fill := s.API(person.Token), s.API(tenant.Token), bodies(tenant)
				for _, c := range routeCases {
					line, body, by := tenant.Path(c.route), fill.Replace(c.body), caller
					// Of 403 and 404, the role that sees more decides.
					if status := min(c.refused[first], c.refused[second]); status != 0 {
						caller.Expect(status, line, body)
						by = admin
					}
					try(t, by, c.status, line, body)
				}
			})
		}
	}
}

func bodies(t stack.Tenant) *strings.Replacer {
	return strings.NewReplacer("UPSTREAM", t.Upstream.URL, "POLICY", t.Policy.ID, "SERVER", t.Server.Slug, "AGENT", t.Agent.AgentID,
		"FINGERPRINT", t.Server.Get("/tools/list_jobs").Text("fingerprint"))
}

// try checks a status, and that no rival shows. It does not wait for the end of the live tail.
func try(t *testing.T, caller stack.Resource, status int, line, body string) {
	t.Helper()
	if !strings.HasSuffix(line, "/live") {
		caller.Expect(status, line, body).Omits("Rival")
		return
	}
	reply, err := stack.Open(t, "GET", caller.URL+strings.TrimPrefix(line, "GET "), "", "Authorization", "Bearer "+caller.Token)
	if err != nil {
		t.Fatal(err)
	}
	if _ = reply.Body.Close(); reply.StatusCode != status {
		t.Errorf("%s: status %d, want %d", line, reply.StatusCode, status)
	}
}
