package e2e

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate/toolgate/internal/testenv"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

const tenEchoesAMinute = `{"version": "1", "default": "deny",
 "tools": {"echo": {"limits": [{"counter": "echo_rate", "window": "minute", "max": 10, "scope": "grant"}]}}}`

func callText(t *testing.T, session *sdk.ClientSession, tool string, arguments map[string]any) (string, *sdk.CallToolResult) {
	t.Helper()
	result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		t.Fatalf("calling %s: %v", tool, err)
	}
	return result.Content[0].(*sdk.TextContent).Text, result
}

func toolNames(t *testing.T, session *sdk.ClientSession) (names []string) {
	t.Helper()
	for tool, err := range session.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		names = append(names, tool.Name)
	}
	return names
}

func TestOfficialClientUsesTheReferenceServer(t *testing.T) {
	t.Parallel()
	server := stack.Start(t).SignUp().Register(testenv.Everything(t))
	server.Get("").Has("status", "ok")
	server.Get("/tools").Has(`items.#(name=="echo").status`, "accepted", `items.#(name=="get-sum").definition.inputSchema.type`, "object")

	session := server.Agent(stack.AllowAll).Connect(nil)
	if names := toolNames(t, session); !slices.Contains(names, "echo") || !slices.Contains(names, "get-sum") {
		t.Errorf("tools: %v", names)
	}
	if text, _ := callText(t, session, "get-sum", map[string]any{"a": 2, "b": 40}); !strings.Contains(text, "42") {
		t.Errorf("get-sum said %q", text)
	}
}

func TestTenCallsAMinuteForEachGrant(t *testing.T) {
	t.Parallel()
	upstream, team := stack.Observe(t, testenv.Everything(t)), stack.Start(t).SignUp()
	server := team.Register(upstream.URL)
	policy, judged := server.Policy(tenEchoesAMinute), 0

	for grants := 1; grants <= 2; grants++ {
		session := server.Grant(policy).Connect(nil)
		for range 10 {
			if text, result := callText(t, session, "echo", map[string]any{"message": "hi"}); result.IsError || text != "Echo: hi" {
				t.Fatalf("a call within the limit got %q", text)
			}
		}
		text, result := callText(t, session, "echo", map[string]any{"message": "hi"})
		decision := result.Meta["dev.toolgate/decision"].(map[string]any)
		if wait := decision["retry_after_seconds"].(float64); !result.IsError || decision["code"] != "rate_limited" || wait < 1 || wait > 61 ||
			!strings.HasPrefix(text, "Policy violation: echo is limited to 10 calls a minute. Retry in ") {
			t.Errorf("the eleventh call got %q, %v", text, decision)
		}
		judged += 11
		for _, tool := range slices.DeleteFunc(toolNames(t, session), func(name string) bool { return name == "echo" }) {
			if text, result := callText(t, session, tool, nil); !result.IsError || !strings.HasPrefix(text, "Policy violation: ") {
				t.Errorf("%s got %q", tool, text)
			}
			judged++
		}
		if got := upstream.Calls(); got != 10*grants {
			t.Errorf("the server saw %d calls, want %d", got, 10*grants)
		}

		team.Decisions("", judged)
		team.Get("/decisions/"+decision["id"].(string)).Has("tool", "echo", "decision", "deny", "code", "rate_limited",
			"rule", "/tools/echo/limits/0", "outcome", "refused", "policy_id", policy.ID, "policy_version", "1", "arguments.message", "hi")
	}
	team.Decisions("outcome=ok&decision=allow&tool=echo", 20)
}

func TestTwoGatewayProcessesActAsOne(t *testing.T) {
	t.Parallel()
	s, upstream := stack.Start(t), stack.NewUpstream(t, "echo", "other")
	nodes := []*stack.Process{s.AddProcess("gateway"), s.AddProcess("gateway")}
	team := s.SignUp()
	server := team.Register(upstream.URL)
	policy := server.Policy(tenEchoesAMinute)
	agent := server.Grant(policy)

	var calls sync.WaitGroup
	var allowed, limited atomic.Int32
	for i := range 500 {
		calls.Go(func() {
			switch reply := agent.Via(nodes[i%2].URL).Call("echo", ""); reply.Code() {
			case "allowed":
				allowed.Add(1)
			case "rate_limited":
				limited.Add(1)
			default:
				t.Errorf("a call got %d %s", reply.Status, reply.Body)
			}
		})
	}
	calls.Wait()
	if allowed.Load() != 10 || limited.Load() != 490 || upstream.Calls() != 10 {
		t.Errorf("%d allowed, %d limited, %d reached the server", allowed.Load(), limited.Load(), upstream.Calls())
	}
	team.Decisions("", 500)

	policy.Save(stack.AllowAll)
	for _, node := range nodes {
		testenv.Eventually(t, "the edit to take effect", func() bool { return agent.Via(node.URL).Call("other", "").Code() == "allowed" })
	}
	agent.Grant.Do(http.MethodDelete, "", nil).Want(http.StatusNoContent)
	for _, node := range nodes {
		testenv.Eventually(t, "the revocation to take effect", func() bool { return agent.Via(node.URL).Call("other", "").Status == http.StatusUnauthorized })
		stack.Send(t, http.MethodGet, node.URL+"/api/v1/openapi.json", "").Want(http.StatusNotFound)
	}
}
