package gateway_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate/toolgate/internal/testenv"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

// whoServer is the official SDK's server, with a tool that says which key and session it was called with.
type whoServer struct {
	*stack.Upstream
	handler atomic.Pointer[sdk.StreamableHTTPHandler]
	options sdk.StreamableHTTPOptions
}

func newWhoServer(t *testing.T, options sdk.StreamableHTTPOptions) *whoServer {
	s := &whoServer{options: options}
	s.restart()
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.handler.Load().ServeHTTP(w, r) }))
	t.Cleanup(func() { listener.CloseClientConnections(); listener.Close() })
	s.Upstream = stack.Observe(t, listener.URL)
	return s
}

// restart makes it forget its sessions.
func (s *whoServer) restart() {
	server := sdk.NewServer(&sdk.Implementation{Name: "who", Version: "1"}, &sdk.ServerOptions{Instructions: "Ask who you are."})
	sdk.AddTool(server, &sdk.Tool{Name: "whoami"}, func(_ context.Context, call *sdk.CallToolRequest, _ struct{}) (*sdk.CallToolResult, any, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: call.Extra.Header.Get("X-Key") + " in " + call.Session.ID()}}}, nil, nil
	})
	s.handler.Store(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &s.options))
}

func personalServer(team stack.Team, url string) stack.Server {
	server := team.Register(url, stack.Fields{"credentials": "personal", "headers": stack.Fields{"X-Key": "catalogue", "X-Shared": "yes"}})
	server.Open(stack.Fields{"policy_id": server.Policy(stack.AllowAll).ID})
	return server
}

func pasteKey(person stack.Team, server stack.Server, key string) {
	server.As(person).Do(http.MethodPut, "/my-credential", stack.Fields{"headers": stack.Fields{"X-Key": key}}).Want(http.StatusOK)
}

func whoami(agent stack.Agent) (key, session string) {
	key, session, _ = strings.Cut(agent.Call("whoami", "").Decided("allowed").Text("result.content.0.text"), " in ")
	return key, session
}

func TestASessionThatBeganUnconnectedWorksOnceConnected(t *testing.T) {
	s := newScene(t)
	who := newWhoServer(t, sdk.StreamableHTTPOptions{})
	server, ann := personalServer(s.team, who.URL), s.team.MemberIn()
	other, synced := s.AddGateway().URL, len(who.Seen(""))

	agent := ann.Connect(server).Initialize()
	agent.Request("tools/list", "").Has("result.tools.#.name", `["whoami"]`)
	agent.Request("ping", "").Has("result", "{}")
	agent.Call("whoami", "").Decided("not_connected").Says("/servers/" + server.Slug + "/account?for=" + ann.UserID)
	agent.Request("prompts/get", `{"name":"any"}`).Decided("not_connected")
	if got := len(who.Seen("")) - synced; got != 0 {
		t.Fatalf("the server got %d requests before anyone had connected", got)
	}

	pasteKey(ann, server, "ann-1")
	key, first := whoami(agent)
	if elsewhere, same := whoami(agent.Via(other)); key != "ann-1" || elsewhere != key || first == "" || same != first {
		t.Errorf("the nodes called as %q in %q, and as %q in %q", key, first, elsewhere, same)
	}
	who.restart()
	_, reopened := whoami(agent.Via(other))
	if _, same := whoami(agent); reopened == first || same != reopened {
		t.Errorf("after the server forgot %q, the nodes used %q and %q", first, reopened, same)
	}
	pasteKey(ann, server, "ann-2")
	if key, session := whoami(agent); key != "ann-2" || session == reopened {
		t.Errorf("the new key was sent as %q, in the session %q", key, session)
	}
	for _, request := range who.Seen("")[synced:] {
		if request.Header.Get("X-Shared") != "" || !strings.HasPrefix(request.Header.Get("X-Key"), "ann-") {
			t.Errorf("%s was sent with %v", request.Text, request.Header)
		}
	}
	ann.Connect(server).Request("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}`).Says("Ask who you are.")
}

func TestOnlyATokenThatItsOwnerObtainedUsesTheirAccount(t *testing.T) {
	s := newScene(t)
	who := newWhoServer(t, sdk.StreamableHTTPOptions{})
	server, ann := personalServer(s.team, who.URL), s.team.MemberIn()
	pasteKey(ann, server, "ann")
	agent := ann.Connect(server)

	borrowed := agent
	borrowed.Token = agent.Grant.As(s.team).Expect(http.StatusOK, "POST /rotate", stack.Fields{"overlap_seconds": 60}).Text("token")
	borrowed.Initialize().Call("whoami", "").Decided("not_connected").Omits("account?for=")
	server.Agent(stack.AllowAll).Initialize().Call("whoami", "").Decided("not_connected").Says("no person owns")
	if key, _ := whoami(agent.Initialize()); key != "ann" {
		t.Errorf("her own token called as %q", key)
	}
	if key, _ := whoami(server.Agent(stack.AllowAll, stack.Fields{"headers": stack.Fields{"X-Key": "robot"}}).Initialize()); key != "robot" {
		t.Errorf("a grant with a key of its own called as %q", key)
	}
	for _, call := range who.Seen("tools/call") {
		if call.Header.Get("X-Shared") != "" {
			t.Error("a call carried the server's own header")
		}
	}

	session := agent.Initialize()
	server.Patch(stack.Fields{"credentials": "shared"})
	session.Call("whoami", "").Want(http.StatusNotFound)
}

func TestAClientThatOpensURLsIsSentToConnect(t *testing.T) {
	s := newScene(t)
	server, ann := personalServer(s.team, newWhoServer(t, sdk.StreamableHTTPOptions{Stateless: true}).URL), s.team.MemberIn()
	agent := ann.Connect(server)
	hello := agent.Request("initialize", `{"protocolVersion":"2025-11-25","capabilities":{"elicitation":{"url":{}}},"clientInfo":{"name":"t","version":"1"}}`)
	refusal := agent.With("Mcp-Session-Id", hello.Header.Get("Mcp-Session-Id")).Call("whoami", "").Decided("not_connected").Has("error.code", "-32042")

	var opened []string
	changed := make(chan struct{}, 10)
	client := agent.Connect(&sdk.ClientOptions{
		Capabilities: &sdk.ClientCapabilities{Elicitation: &sdk.ElicitationCapabilities{URL: &sdk.URLElicitationCapabilities{}}},
		ElicitationHandler: func(_ context.Context, asked *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			if opened = append(opened, asked.Params.URL); len(opened) == 2 {
				pasteKey(ann, server, "ann")
			}
			return &sdk.ElicitResult{Action: "accept"}, nil
		},
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { changed <- struct{}{} },
	})
	for _, want := range []string{"is not connected", "ann in "} {
		result, err := client.CallTool(t.Context(), &sdk.CallToolParams{Name: "whoami"})
		if err != nil || !strings.Contains(result.Content[0].(*sdk.TextContent).Text, want) {
			t.Fatalf("got %+v and %v, want %q", result, err, want)
		}
	}
	if len(opened) != 2 || opened[0] != refusal.Text("error.data.elicitations.0.url") {
		t.Errorf("the client was sent to %v", opened)
	}
	testenv.Eventually(t, "the client to hear that its tools may have changed", func() bool { return len(changed) > 0 })
}
