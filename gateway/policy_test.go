package gateway_test

import (
	"net/http"
	"testing"

	"github.com/toolgate/toolgate/internal/config"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

func TestPromptsAndResourcesFollowTheirLists(t *testing.T) {
	s := newScene(t)
	s.upstream.Returns("prompts/list", `{"prompts":[{"name":"review"},{"name":"review_secret"},{"name":"other"}]}`)
	s.upstream.Returns("resources/list", `{"resources":[{"uri":"file:///data/a"},{"uri":"file:///etc/a"}]}`)
	s.upstream.Returns("resources/templates/list", `{"resourceTemplates":[{"uriTemplate":"file:///data/{p}"},{"uriTemplate":"file:///etc/{p}"}]}`)
	agent := s.server.Agent(`{"version":"1","default":"deny","hide_denied":true,"tools":{"read":{},"write":{"action":"deny"}},
		"prompts":{"allow":["review*"],"deny":["*_secret"]},"resources":{"allow":["file:///data/*"]}}`)

	agent.Request("tools/list", "").Has("result.tools.#.name", `["read"]`)
	agent.Request("prompts/list", "").Has("result.prompts.#.name", `["review"]`)
	agent.Request("resources/list", "").Has("result.resources.#.uri", `["file:///data/a"]`)
	agent.Request("resources/templates/list", "").Has("result.resourceTemplates.#.uriTemplate", `["file:///data/{p}"]`)
	for _, c := range [][3]string{
		{"prompts/get", `{"name":"review"}`, "allowed"},
		{"prompts/get", `{"name":"review_SECRET"}`, "denied"},
		{"resources/read", `{"uri":"file:///data/a"}`, "allowed"},
		{"resources/read", `{"uri":"file:///data/../etc/a"}`, "denied"},
		{"resources/subscribe", `{"uri":"file:///etc/a"}`, "default_deny"},
		{"completion/complete", `{"ref":{"type":"ref/prompt","name":"review"}}`, "allowed"},
		{"completion/complete", `{"ref":{"type":"ref/prompt","name":"other"}}`, "default_deny"},
		{"completion/complete", `{"ref":{"type":"ref/resource","uri":"file:///data/{p}"}}`, "allowed"},
		{"completion/complete", `{"ref":{"type":"ref/resource","uri":"file:///etc/{p}"}}`, "default_deny"},
		{"subscriptions/listen", `{"notifications":{"resourceSubscriptions":["file:///data/a"]}}`, "allowed"},
		{"subscriptions/listen", `{"notifications":{"resourceSubscriptions":["file:///etc/a","file:///data/a"]}}`, "default_deny"},
	} {
		agent.Request(c[0], c[1]).Decided(c[2])
	}
}

func TestOnlyTheServersOwnErrorRefundsAndOnlyWhereAsked(t *testing.T) {
	s := newScene(t, stack.Fields{"timeout_seconds": 1})
	agent := s.server.Agent(`{"version":"1","default":"deny","tools":{"write":{"limits":[
		{"counter":"spent","window":"day","max":100,"increment_from":"args.amount","refund_on_error":true},
		{"counter":"tries","window":"day","max":4}]}}}`)

	s.upstream.Returns("tools/call", `{"isError":true,"content":[]}`)
	agent.Call("write", `{"amount":100}`).Decided("allowed")
	s.upstream.Handle("tools/call", func(w http.ResponseWriter, _ stack.Received) {
		stack.Stream(w, `data: {"jsonrpc":"2.0","id":1,"error":{"code":1,"message":"declined"}}`+"\n\n")
	})
	agent.Call("write", `{"amount":100}`).Says("declined")
	s.upstream.Handle("tools/call", func(_ http.ResponseWriter, r stack.Received) { <-r.Context().Done() })
	agent.Call("write", `{"amount":60}`).Says("did not answer")

	s.upstream.Returns("tools/call", `{"content":[]}`)
	agent.Call("write", `{"amount":41}`).Says("limited to 100 in args.amount a day")
	agent.Call("write", `{"amount":40}`).Decided("allowed")
	agent.Call("write", `{"amount":0}`).Says("limited to 4 calls a day")
}

func TestEachScopeJoinsTheCallersThatItNames(t *testing.T) {
	s := newScene(t)
	elsewhere := s.team.Register(s.upstream.URL)
	// Each letter is whether one more caller shares the first one's count: another session of its
	// grant, its agent on another server, another agent under its policy, and one under another policy.
	for scope, shared := range map[string]string{
		"session": "nnnn", "grant": "ynnn", "agent": "yynn", "owner": "yynn", "policy": "ynyn", "server": "ynyy", "global": "yyyy",
	} {
		document := `{"version":"1","default":"allow","all_tools":{"limits":[{"counter":"n","window":"hour","max":1,"scope":"` + scope + `"}]}}`
		policy, named := s.server.Policy(document), stack.Fields{"agent": scope}
		first := s.server.Grant(policy, named)
		first.Initialize().Call("read", "").Decided("allowed")
		for i, next := range []stack.Agent{first.Initialize(), elsewhere.Agent(document, named), s.server.Grant(policy), s.server.Agent(document)} {
			if got := next.Call("read", "").Code(); (got == "rate_limited") != (shared[i] == 'y') {
				t.Errorf("scope %s, caller %d: %s", scope, i, got)
			}
		}
	}
}

func TestCountsSurviveAPolicyEdit(t *testing.T) {
	s := newScene(t)
	policy := s.server.Policy(oneAnHour)
	agent := s.server.Grant(policy)
	agent.Call("write", "").Decided("allowed")
	policy.Save(`{"version":"1","default":"allow","all_tools":{"limits":[{"counter":"n","window":3600,"max":2}]}}`)
	agent.Call("read", "").Decided("allowed")
	agent.Call("read", "").Decided("rate_limited")
}

func TestWithoutRedisACallPassesOnlyIfThePolicySaysSo(t *testing.T) {
	s := newScene(t)
	notRedis := stack.NewUpstream(t).URL
	node := s.AddGateway(func(c *config.Config) { c.RedisURL = "redis" + notRedis[len("http"):len(notRedis)-len("/mcp")] })
	s.server.Agent(stack.AllowAll).Via(node.URL).Call("read", "").Decided("unavailable")
	s.server.Agent(`{"version":"1","default":"allow","on_outage":"allow"}`).Via(node.URL).Call("read", "").Decided("allowed")
	s.wantCalls(t, 1)
	s.team.Decisions("", 2)
}
