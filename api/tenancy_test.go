package api_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/toolgate/toolgate/internal/testenv/stack"
)

type routeCase struct {
	route, body string
	status      int
}

// Each case succeeds for the owner, in this order, which shows that an outsider's 404 is a refusal.
var routeCases = []routeCase{
	{"GET " + orgPath, "", 200},
	{"PATCH " + orgPath, `{"name": "Renamed"}`, 200},
	{"GET " + orgPath + "/servers", "", 200},
	{"POST " + orgPath + "/servers", `{"name": "Second", "url": "UPSTREAM"}`, 201},
	{"GET " + serverPath, "", 200},
	{"PATCH " + serverPath, `{"paused": true}`, 200},
	{"POST " + serverPath + "/sync", "", 200},
	{"GET " + serverPath + "/tools", "", 200},
	{"GET " + serverPath + "/tools/{name}", "", 200},
	{"PATCH " + serverPath + "/tools/{name}", `{"paused": true}`, 200},
	{"POST " + serverPath + "/tools/{name}/accept", `{"fingerprint": "FINGERPRINT"}`, 200},
	{"POST " + serverPath + "/accept", `{"tools": [{"name": "list_jobs", "fingerprint": "FINGERPRINT"}]}`, 200},
	{"GET " + serverPath + "/recommended-policy", "", 200},
	{"GET " + serverPath + "/tools/{name}/rule", "", 200},
	{"POST " + serverPath + "/tools/{name}/rule", `{"name": "One tool"}`, 200},
	{"GET " + serverPath + "/policies", "", 200},
	{"POST " + serverPath + "/policies", `{"name": "Open", "document": {"version": 1, "default": "allow"}}`, 201},
	{"GET " + serverPath + "/policies/{policy_id}", "", 200},
	{"POST " + serverPath + "/policies/check", `{"document": {}}`, 200},
	{"POST " + serverPath + "/policies/{policy_id}/evaluate", `{"tool": "list_jobs"}`, 200},
	{"GET " + serverPath + "/policies/{policy_id}/versions", "", 200},
	{"GET " + serverPath + "/policies/{policy_id}/versions/{version}", "", 200},
	{"GET " + serverPath + "/policies/{policy_id}/diff", "", 200},
	{"POST " + serverPath + "/policies/{policy_id}/rollback", `{"version": 1}`, 200},
	{"GET " + serverPath + "/policies/{policy_id}/usage", "", 200},
	{"GET " + serverPath + "/grants/{grant_id}/usage", "", 200},
	{"POST " + serverPath + "/grants/{grant_id}/usage/reset", `{"counter": "calls"}`, 200},
	{"PUT " + serverPath + "/policies/{policy_id}", `{"document": {"version": 1, "default": "allow"}}`, 200},
	{"GET " + serverPath + "/grants", "", 200},
	{"POST " + serverPath + "/grants", `{"name": "Second"}`, 201},
	{"GET " + serverPath + "/grants/{grant_id}", "", 200},
	{"PATCH " + serverPath + "/grants/{grant_id}", `{"paused": true}`, 200},
	{"GET " + orgPath + "/agents", "", 200},
	{"POST " + orgPath + "/agents", `{"name": "Third"}`, 201},
	{"GET " + orgPath + "/agents/{agent_id}", "", 200},
	{"GET " + orgPath + "/agents/{agent_id}/grants", "", 200},
	{"PATCH " + orgPath + "/agents/{agent_id}", `{"paused": true}`, 200},
	{"GET " + orgPath + "/decisions", "", 200},
	{"GET " + orgPath + "/decisions/{decision_id}", "", 200},
	{"GET " + serverPath + "/grants/{grant_id}/authorisations", "", 200},
	{"DELETE " + serverPath + "/grants/{grant_id}/authorisations/{authorisation_id}", "", 204},
	{"DELETE " + serverPath + "/grants/{grant_id}", "", 204},
	{"DELETE " + serverPath + "/policies/{policy_id}", "", 204},
	{"DELETE " + orgPath + "/agents/{agent_id}", "", 204},
	{"POST " + serverPath + "/bridge-token", "", 200},
	{"DELETE " + serverPath, "", 204},
}

func TestEveryRouteIsClosedToOtherOrganisations(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	acme, rival := s.Authorised(s.Tenant("Acme")), s.Tenant("Rival")
	owner, outsider, stranger := s.API(acme.Token), s.API(rival.Token), s.API("")

	var document struct {
		Paths map[string]map[string]json.RawMessage
	}
	if err := json.Unmarshal([]byte(stranger.Expect(200, "GET /openapi.json", "").Body), &document); err != nil || len(document.Paths) == 0 {
		t.Fatalf("no paths in the OpenAPI document: %v", err)
	}
	for path, operations := range document.Paths {
		for method := range operations {
			route := strings.ToUpper(method) + " " + path
			if strings.HasPrefix(path, "/orgs/") && !slices.ContainsFunc(routeCases, func(c routeCase) bool { return c.route == route }) {
				t.Errorf("%s has no case", route)
			}
		}
	}

	foreignPolicy := acme.Path(`{"name": "Borrowed", "policy_id": "{policy_id}"}`)
	outsider.Expect(404, rival.Path("POST "+serverPath+"/grants"), foreignPolicy)
	outsider.Expect(404, rival.Path("PATCH "+serverPath+"/grants/{grant_id}"), foreignPolicy)
	outsider.Expect(404, acme.Path("GET /orgs/{org}/servers/{server}"), "")
	rival.Policy.Expect(404, "POST /evaluate", acme.Path(`{"tool": "list_jobs", "grant_id": "{grant_id}"}`))
	outsider.Expect(200, "GET /orgs", "").Says("Rival").Omits("Acme")
	outsider.Expect(200, rival.Path("GET "+orgPath)+acme.Path("/decisions?server_id={server_id}"), "").Says(`"items":[]`)

	rival.Server.Expect(404, acme.Path("GET /tools/list_jobs/rule?policy_id={policy_id}"), "")
	rival.Server.Expect(404, "POST /tools/list_jobs/rule", foreignPolicy)

	fill := strings.NewReplacer("UPSTREAM", acme.Upstream.URL, "FINGERPRINT", acme.Server.Get("/tools/list_jobs").Text("fingerprint"))
	for _, c := range routeCases {
		body := fill.Replace(c.body)
		for _, line := range rival.Trespasses(c.route, acme) {
			outsider.Expect(404, line, body).Omits("Acme")
		}
		stranger.Expect(401, acme.Path(c.route), body)
		owner.Expect(c.status, acme.Path(c.route), body).Omits("Rival")
	}
}
