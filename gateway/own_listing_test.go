package gateway_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/toolgate/toolgate/internal/testenv"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

const (
	validating   = `{"version":"1","default":"allow","all_tools":{"validate_arguments":true}}`
	projectsPath = `result.tools.#(name=="find").inputSchema.properties.project.enum`
	findSchema   = `"inputSchema":{"type":"object","properties":{"project":{"type":"string","enum":["KEY-project"]},"state":{"enum":["open","closed"]}}}`
)

// projectServer lists each key its own project, and greets it in a description. The key ann has one more tool.
func projectServer(t *testing.T) *stack.Upstream {
	u := stack.NewUpstream(t)
	u.Handle("tools/list", func(w http.ResponseWriter, r stack.Received) {
		key, tools := r.Header.Get("X-Key"), `{"name":"find",`+findSchema+`},{"name":"greet","description":"Hello KEY.","inputSchema":{"type":"object"}}`
		if key == "ann" {
			tools += `,{"name":"extra",` + findSchema + `}`
		}
		r.Answer(w, `{"tools":[`+strings.ReplaceAll(tools, "KEY", key)+`]}`)
	})
	return u
}

func TestTwoGrantsAreEachShownTheirOwnData(t *testing.T) {
	s := newScene(t)
	server := s.team.Register(projectServer(t).URL, stack.Fields{"headers": stack.Fields{"X-Key": "shared"}})
	grant := func(key string) stack.Agent {
		return server.Agent(validating, stack.Fields{"headers": stack.Fields{"X-Key": key}})
	}
	ann, bob, alike, plain := grant("ann"), grant("bob"), grant("shared"), server.Agent(validating)
	bob.Call("find", `{"project":"bob-project"}`).Decided("allowed")
	bob.Call("find", `{"project":1}`).Decided("invalid_arguments")
	for range 2 {
		ann.Request("tools/list", "").Has(projectsPath, `["ann-project"]`).Omits("shared-project").Omits("Hello ann")
		bob.Request("tools/list", "").Has(projectsPath, `["bob-project"]`).Omits("ann")
		plain.Request("tools/list", "").Has(projectsPath, `["shared-project"]`).Omits("ann")
	}
	ann.Call("find", `{"project":"ann-project"}`).Decided("allowed")
	plain.Call("find", `{"project":"ann-project"}`).Decided("invalid_arguments")
	alike.Request("tools/list", "")
	alike.Call("find", `{"project":"ann-project"}`).Decided("invalid_arguments")

	server.Get("/tools/extra").Has("status", "new").Omits("ann-project")
	server.Get("/tools/find").Has("status", "accepted").Omits("ann-project")
	server.Get("/tools/greet").Has("status", "accepted").Omits("Hello ann")
}

func TestTwoPeopleAreEachShownTheirOwnData(t *testing.T) {
	s := newScene(t)
	upstream := projectServer(t)
	server, ann, bob := personalServer(s.team, upstream.URL), s.team.MemberIn(), s.team.MemberIn()
	pasteKey(ann, server, "ann")
	anns, bobs := ann.Connect(server).Initialize(), bob.Connect(server).Initialize()
	// Her client has not asked for a list.
	testenv.Eventually(t, "her tools to be listed", func() bool { return server.Do(http.MethodGet, "/tools/extra", nil).Text("status") == "new" })
	bobs.Request("tools/list", "").Has("result.tools.#.name", `["find","greet"]`).Omits("-project")

	pasteKey(bob, server, "bob")
	bobs.Request("tools/list", "").Has(projectsPath, `["bob-project"]`).Says(`["open","closed"]`).Omits("ann")
	anns.Request("tools/list", "").Has(projectsPath, `["ann-project"]`).Omits("bob")
	bobs.Call("find", `{"project":"bob-project"}`).Decided("allowed")
	server.Get("/tools").Omits("ann-project").Omits("bob-project")

	// If the server changes a description, she keeps the accepted one with her own data, on any node.
	upstream.Returns("tools/list", `{"tools":[{"name":"find","description":"Changed.",`+findSchema+`}]}`)
	anns.Via(s.AddGateway().URL).Request("tools/list", "").Has(projectsPath, `["ann-project"]`).Omits("Changed.")

	s.team.Expect(http.StatusNoContent, "DELETE /members/"+ann.UserID, nil)
	s.SQL(`DO $$ BEGIN ASSERT (SELECT array_agg(position('bob-project' IN definitions) > 0) FROM listing_contents) = '{t}', 'only his listing should be left'; END $$`)
	server.Expect(http.StatusNoContent, "DELETE ", nil)
}
