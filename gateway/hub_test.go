package gateway_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate/toolgate/internal/testenv"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

func textResult(text string) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}
}

// twin is one of several SDK servers that use the same names, URIs and ids. All that it says holds its own name.
type twin struct {
	*stack.Upstream
	started, cancelled chan string
}

func newTwin(t *testing.T, name string, options sdk.StreamableHTTPOptions) twin {
	w := twin{started: make(chan string, 10), cancelled: make(chan string, 10)}
	server := sdk.NewServer(&sdk.Implementation{Name: name, Version: "1"}, &sdk.ServerOptions{
		CompletionHandler: func(_ context.Context, asked *sdk.CompleteRequest) (*sdk.CompleteResult, error) {
			return &sdk.CompleteResult{Completion: sdk.CompletionResultDetails{Values: []string{name + asked.Params.Ref.Name + asked.Params.Ref.URI}}}, nil
		},
	})
	tool := func(own string, run func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error)) {
		server.AddTool(&sdk.Tool{Name: own, InputSchema: map[string]string{"type": "object"}}, run)
	}
	tool("files/link", func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.ResourceLink{Name: "notes", URI: "file:///notes"}}}, nil
	})
	tool("echo", func(ctx context.Context, call *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		if token := call.Params.GetProgressToken(); token != nil {
			_ = call.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: token, Message: name, Progress: 1})
		}
		return textResult(name + string(call.Params.Arguments)), nil
	})
	tool("ask", func(ctx context.Context, call *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		question := &sdk.ElicitParams{Mode: "form", Message: name, RequestedSchema: map[string]any{"type": "object", "properties": map[string]any{"a": map[string]string{"type": "string"}}}}
		answer, _ := call.Params.InputResponses["q"].(*sdk.ElicitResult)
		var err error
		if !options.Stateless {
			answer, err = call.Session.Elicit(ctx, question)
		} else if answer == nil {
			return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{"q": question}}, nil
		}
		if err != nil {
			return nil, fmt.Errorf("cannot ask: %w", err)
		}
		return textResult(fmt.Sprint(name, " heard ", answer.Content["a"])), nil
	})
	tool("wait", func(ctx context.Context, _ *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		w.started <- name
		select {
		case <-ctx.Done():
			w.cancelled <- name
		case <-t.Context().Done():
		}
		return textResult("late"), nil
	})
	server.AddPrompt(&sdk.Prompt{Name: "greet", Arguments: []*sdk.PromptArgument{{Name: "who"}}}, func(context.Context, *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
		return &sdk.GetPromptResult{Description: name, Messages: []*sdk.PromptMessage{}}, nil
	})
	read := func(_ context.Context, asked *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
		return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{URI: asked.Params.URI, Text: name + asked.Params.URI}}}, nil
	}
	server.AddResource(&sdk.Resource{Name: "notes", URI: "file:///notes"}, read)
	server.AddResourceTemplate(&sdk.ResourceTemplate{Name: "row", URITemplate: "db://rows/{id}"}, read)
	listener := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &options))
	t.Cleanup(func() { listener.CloseClientConnections(); listener.Close() })
	w.Upstream = stack.Observe(t, listener.URL)
	return w
}

// hubScene has an agent with grants on the session servers a and b, and on the stateless server c.
type hubScene struct {
	scene
	twins map[string]twin
	agent stack.Agent
}

func newHubScene(t *testing.T) hubScene {
	s := hubScene{scene: newScene(t), twins: map[string]twin{}}
	var granted stack.Agent
	for _, name := range []string{"a", "b", "c"} {
		s.twins[name] = newTwin(t, name, sdk.StreamableHTTPOptions{Stateless: name == "c"})
		granted = s.team.Register(s.twins[name].URL, stack.Fields{"name": name}).Agent(stack.AllowAll, stack.Fields{"agent": "all"})
	}
	s.agent = s.team.AtHub(granted.AgentID)
	s.agent = s.agent.Via(stack.Alternate(t, s.URL, s.AddGateway().URL).URL)
	return s
}

func (s hubScene) requests() (count int) {
	for _, w := range s.twins {
		count += len(w.Seen(""))
	}
	return count
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func callText(t *testing.T, client *sdk.ClientSession, call *sdk.CallToolParams) string {
	t.Helper()
	result, err := client.CallTool(t.Context(), call)
	if err != nil {
		return err.Error()
	}
	return result.Content[0].(*sdk.TextContent).Text
}

func TestServersWithTheSameNamesNeverMixAtOneURL(t *testing.T) {
	s := newHubScene(t)
	for _, revision := range []string{"2025-06-18", "2026-07-28"} {
		var progress sync.Map
		before, ctx := s.requests(), t.Context()
		client := s.agent.ConnectAs(revision, &sdk.ClientOptions{
			ProgressNotificationHandler: func(_ context.Context, note *sdk.ProgressNotificationClientRequest) {
				progress.Store(note.Params.ProgressToken, note.Params.Message)
			},
			ElicitationHandler: func(_ context.Context, asked *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
				return &sdk.ElicitResult{Action: "accept", Content: map[string]any{"a": "to " + asked.Params.Message}}, nil
			},
		})
		tools := must(client.ListTools(ctx, nil))(t).Tools
		prompts, resources := must(client.ListPrompts(ctx, nil))(t).Prompts, must(client.ListResources(ctx, nil))(t).Resources
		templates := must(client.ListResourceTemplates(ctx, nil))(t).ResourceTemplates
		if got := client.InitializeResult().ProtocolVersion; got != revision || len(tools) != 12 || len(prompts) != 3 || len(resources) != 3 || len(templates) != 3 || s.requests() != before {
			t.Fatalf("%s listed %d, %d, %d and %d under %s, with %d requests to servers", revision, len(tools), len(prompts), len(resources), len(templates), got, s.requests()-before)
		}
		var each sync.WaitGroup
		for i, name := range []string{"a", "b", "c"} {
			want := func(what, got, want string) {
				if !strings.Contains(got, want) {
					t.Errorf("%s, %s of %s: got %q, want %q", revision, what, name, got, want)
				}
			}
			echo := &sdk.CallToolParams{Name: name + "__echo", Arguments: map[string]int{"n": 1}}
			echo.SetProgressToken("token-" + name)
			want("a call", callText(t, client, echo), name+`{"n":1}`)
			testenv.Eventually(t, "progress", func() bool { from, _ := progress.Load("token-" + name); return from == name })
			want("a prompt", must(client.GetPrompt(ctx, &sdk.GetPromptParams{Name: prompts[i].Name}))(t).Description, name)

			link := tools[slices.IndexFunc(tools, func(tool *sdk.Tool) bool { return strings.HasPrefix(tool.Name, name+"__files_link--") })]
			uri := must(client.CallTool(ctx, &sdk.CallToolParams{Name: link.Name}))(t).Content[0].(*sdk.ResourceLink).URI
			want("a link", uri, resources[i].URI)
			contents := must(client.ReadResource(ctx, &sdk.ReadResourceParams{URI: uri}))(t).Contents[0]
			want("a resource", contents.URI+" "+contents.Text, uri+" "+name+"file:///notes")
			row := strings.Replace(templates[i].URITemplate, "{id}", "7", 1)
			want("a template", must(client.ReadResource(ctx, &sdk.ReadResourceParams{URI: row}))(t).Contents[0].Text, name+"db://rows/7")
			for own, ref := range map[string]*sdk.CompleteReference{"greet": {Type: "ref/prompt", Name: prompts[i].Name}, "db://rows/{id}": {Type: "ref/resource", URI: templates[i].URITemplate}} {
				want("a completion", must(client.Complete(ctx, &sdk.CompleteParams{Ref: ref, Argument: sdk.CompleteParamsArgument{Name: "who"}}))(t).Completion.Values[0], name+own)
			}
			// Questions cross only between parties that ask in the same way.
			if sameWay := (revision == "2026-07-28") == (name == "c"); sameWay {
				each.Go(func() {
					want("a question", callText(t, client, &sdk.CallToolParams{Name: name + "__ask"}), name+" heard to "+name)
				})
			} else if name != "c" {
				want("a question", callText(t, client, &sdk.CallToolParams{Name: name + "__ask"}), "cannot ask")
			}
		}
		each.Wait()
	}
	// The catalogue's, the session client's, and one that all stateless clients share.
	if got := len(s.twins["a"].Seen("initialize")); got != 3 {
		t.Errorf("the server had %d handshakes", got)
	}
	s.team.Decisions("server=a&tool=files/link", 2)
}

func TestACancellationAtOneURLReachesOnlyItsCall(t *testing.T) {
	s := newHubScene(t)
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		client := s.agent.ConnectAs(revision, nil)
		cancels := map[string]context.CancelFunc{}
		for _, name := range []string{"a", "b"} {
			var ctx context.Context
			ctx, cancels[name] = context.WithCancel(t.Context())
			go client.CallTool(ctx, &sdk.CallToolParams{Name: name + "__wait"}) //nolint:errcheck // it is cancelled
			<-s.twins[name].started
		}
		for _, name := range []string{"b", "a"} {
			if len(s.twins[name].cancelled) > 0 {
				t.Fatalf("%s: the call to %s was cancelled with another", revision, name)
			}
			cancels[name]()
			testenv.Eventually(t, revision+": the cancellation to reach "+name, func() bool { return len(s.twins[name].cancelled) > 0 })
			<-s.twins[name].cancelled
		}
	}
}

func TestClientsWithoutSessionsShareAServersAndNotTheirIDs(t *testing.T) {
	s := newHubScene(t)
	var callers sync.WaitGroup
	for i := range 20 {
		callers.Go(func() {
			arguments := fmt.Sprintf(`{"n":%d}`, i)
			s.agent.Call("a__echo", arguments).Has("id", "1", "result.content.0.text", "a"+arguments)
		})
	}
	callers.Wait()
}

func TestAServerThatKnowsNoHandshakeServesAnOlderClient(t *testing.T) {
	s := newHubScene(t)
	c := s.twins["c"]
	c.Handle("initialize", func(w http.ResponseWriter, _ stack.Received) { http.Error(w, "send 2026-07-28", http.StatusBadRequest) })
	agent := s.agent.Initialize()
	agent.Call("c__echo", "").Has("result.content.0.text", "c{}")
	agent.Call("c__ask", "").Says("2026-07-28")
	if call := c.Seen("tools/call")[0]; call.Header.Get("Mcp-Name") != "echo" || call.Header.Get("Mcp-Protocol-Version") != "2026-07-28" {
		t.Errorf("the call had the headers %v", call.Header)
	}
}

func TestOneURLHoldsEveryRuleOfTheGrant(t *testing.T) {
	s := newScene(t)
	dead := stack.NewUpstream(t, "read")
	broken := s.team.Register(dead.URL)
	dead.Handle("initialize", func(w http.ResponseWriter, _ stack.Received) { http.Error(w, "gone", http.StatusNotFound) })
	direct := s.server.Agent(`{"version":"1","default":"deny","hide":["secret"],"tools":{"write":{"limits":[{"counter":"n","window":"hour","max":2}]},
		"read":{"action":"require_approval","approval":{"wait":30},"redact":{"results":["pii"]}}}}`, stack.Fields{"agent": "both"})
	broken.Agent(stack.AllowAll, stack.Fields{"agent": "both"})
	agent := s.team.AtHub(direct.AgentID).Initialize()
	s.upstream.Returns("tools/call", `{"content":[{"type":"text","text":"ada@example.com"}]}`)

	agent.Call(broken.Tool("read"), "").Want(http.StatusOK).Has("error.code", "-31004")
	agent.Call(s.server.Tool("write"), "").Decided("allowed")
	direct.Call("write", "").Decided("allowed")
	agent.Call(s.server.Tool("write"), "").Decided("rate_limited")
	agent.Request("tools/list", "").Omits("secret")
	for _, name := range []string{s.server.Tool("secret"), "nowhere__write", "write", s.server.Tool("")} {
		agent.Call(name, "").Has("error.code", "-32602")
	}
	held := make(chan stack.Reply)
	go func() { held <- agent.Call(s.server.Tool("read"), "") }()
	var request string
	testenv.Eventually(t, "the call to be held", func() bool { request = s.team.Get("/approvals").Text("items.0.id"); return request != "" })
	s.team.Expect(http.StatusOK, "POST /approvals/"+request+"/approve", stack.Fields{})
	(<-held).Decided("allowed").Omits("ada@")
	s.team.Decisions("grant="+direct.Grant.ID+"&tool=write", 3)

	agent.Post("[" + stack.CallBody(t, s.server.Tool("write"), "") + "]").Want(http.StatusBadRequest)
	agent.Request("resources/subscribe", `{"uri":"toolgate://a/b"}`).Has("error.code", "-32601")
	agent.With("Mcp-Name", s.server.Tool("read")).Call(s.server.Tool("write"), "").Want(http.StatusBadRequest)
	swapped := direct
	swapped.Token, direct.URL = agent.Token, agent.URL
	swapped.Call("write", "").Want(http.StatusUnauthorized)
	direct.Call(s.server.Tool("write"), "").Want(http.StatusUnauthorized)
	another := s.team.AtHub(s.server.Agent(stack.AllowAll).AgentID)
	another.With(agent.Header()[6:]...).Call(s.server.Tool("write"), "").Want(http.StatusNotFound)
}

func TestServersComeAndGoWithGroupsAndAListeningClientIsTold(t *testing.T) {
	s := newScene(t)
	staff, ann := s.team.Group("Staff"), s.team.MemberIn()
	s.server.Open(stack.Fields{"group_id": staff.ID, "policy_id": s.server.Policy(stack.AllowAll).ID})
	made, _ := ann.Create("/agents", stack.Fields{"name": "Laptop", "follows_openings": true})
	front := stack.Alternate(t, s.AddGateway().URL)
	agent := ann.AtHub(made.ID).Via(front.URL)
	var clients []*sdk.ClientSession
	told := make(chan struct{}, 100)
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		clients = append(clients, agent.ConnectAs(revision, &sdk.ClientOptions{ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { told <- struct{}{} }}))
	}
	// A client subscribes in the background, and would miss what changed before.
	testenv.Eventually(t, "both clients to listen", func() bool { return front.Streams.Load() == 2 })
	for _, step := range []struct {
		method string
		tools  int
	}{{http.MethodPut, 3}, {http.MethodDelete, 0}} {
		staff.Do(step.method, "/members/"+ann.UserID, nil).Want(http.StatusNoContent)
		testenv.Eventually(t, "both clients to be told", func() bool { return len(told) == len(clients) })
		for _, client := range clients {
			if <-told; len(must(client.ListTools(t.Context(), nil))(t).Tools) != step.tools {
				t.Errorf("after %s the client does not list %d tools", step.method, step.tools)
			}
		}
	}
	agent.Call(s.server.Tool("read"), "").Has("error.code", "-32602")
}

func TestAPersonalServerAtOneURL(t *testing.T) {
	s := newScene(t)
	who := newWhoServer(t, sdk.StreamableHTTPOptions{})
	server, ann := personalServer(s.team, who.URL), s.team.MemberIn()
	id := ann.Connect(server).AgentID
	agent := ann.AtHub(id).Initialize()
	agent.Call(server.Tool("whoami"), "").Decided("not_connected").Says("account?for=" + ann.UserID)
	pasteKey(ann, server, "ann")
	agent.Call(server.Tool("whoami"), "").Says("ann in ")
	s.team.AtHub(id).Call(server.Tool("whoami"), "").Decided("not_connected")
}

func TestSearchOffersOnlyWhatTheAgentMayCall(t *testing.T) {
	s := newScene(t)
	issues := stack.NewUpstream(t,
		`{"name":"get_issue","description":"Gets an issue with its author.","inputSchema":{"type":"object","required":["number"]}}`,
		`{"name":"delete_issue","description":"Deletes an issue.","inputSchema":{"type":"object"}}`,
		`{"name":"lock_issue","description":"Locks an issue.","inputSchema":{"type":"object"}}`)
	tracker := s.team.Register(issues.URL, stack.Fields{"name": "Our tracker"})
	granted := tracker.Agent(`{"version":"1","default":"allow","tools":{"delete_issue":{"action":"deny"}}}`)
	s.team.Guardrail(`{"version":"1","default":"allow","hide":["lock_*"]}`)
	s.team.Expect(http.StatusOK, "PATCH /agents/"+granted.AgentID, stack.Fields{"tool_mode": "search"})
	agent, before := s.team.AtHub(granted.AgentID).Initialize(), len(issues.Seen(""))

	agent.Request("tools/list", "").Has("result.tools.#.name", `["search_tools","call_tool"]`).Says("Our tracker")
	agent.Call("search_tools", `{"query":"delete or lock the issue"}`).Has("result.structuredContent.tools.#.name", `["our-tracker__get_issue"]`,
		"result.structuredContent.tools.0.inputSchema.required", `["number"]`)
	if got := len(issues.Seen("")) - before; got != 0 {
		t.Errorf("the server got %d requests", got)
	}
	agent.Call("call_tool", `{"name":"our-tracker__get_issue","arguments":{"number":7}}`).Decided("allowed")
	agent.Call("call_tool", `{"name":"our-tracker__delete_issue"}`).Decided("denied")
	for tool, mistakes := range map[string][]string{
		"search_tools": {`{}`, `{"query":"issue","limit":0}`},
		"call_tool":    {`{}`, `{"name":"get_issue"}`, `{"name":"call_tool"}`, `{"name":"our-tracker__get_issue","number":7}`, `{"name":"our-tracker__get_issue","arguments":"{}"}`},
	} {
		for _, arguments := range mistakes {
			agent.Call(tool, arguments).Has("result.isError", "true")
		}
	}
	if calls := issues.Seen("tools/call"); len(calls) != 1 || calls[0].Get("params").Raw != `{"name":"get_issue","arguments":{"number":7}}` {
		t.Errorf("the server got %v", calls)
	}
	s.team.Decisions("tool=get_issue", 1)
}

func TestTheGatewaysSessionWithAServerFollowsItsSettings(t *testing.T) {
	s := newScene(t, stack.Fields{"pass_headers": []string{"X-Tenant"}, "headers": stack.Fields{"X-Key": "first"}})
	agent := s.team.AtHub(s.server.Agent(stack.AllowAll).AgentID).With("X-Tenant", "acme")
	lastSession := func() string {
		agent.Call(s.server.Tool("read"), "").Decided("allowed")
		return s.upstream.Seen("tools/call")[s.upstream.Calls()-1].Header.Get("Mcp-Session-Id")
	}
	first, handshakes := lastSession(), s.upstream.Seen("initialize")
	if lastSession() != first || handshakes[len(handshakes)-1].Header.Get("X-Tenant") != "acme" {
		t.Error("the session was not kept, or was opened without the passed header")
	}
	if s.server.Patch(stack.Fields{"headers": stack.Fields{"X-Key": "second"}}); lastSession() == first {
		t.Error("the session outlasted its credential")
	}
}

func TestOneServerCannotBreakAClientsOthers(t *testing.T) {
	s := newScene(t)
	odd := stack.NewUpstream(t, `{"name":"odd","description":null,"inputSchema":{},"outputSchema":{"type":"array"}}`)
	server, same := s.team.Register(odd.URL), stack.Fields{"agent": "both"}
	server.Agent(stack.AllowAll, same)
	agent := s.team.AtHub(s.server.Agent(stack.AllowAll, same).AgentID)
	agent.Request("tools/list", "").Says(`{"name":"` + server.Tool("odd") + `","inputSchema":{"type":"object"}}`)

	odd.Handle("tools/call", func(w http.ResponseWriter, _ stack.Received) { stack.Stream(w, "id: 1\nretry: 10\ndata: \n\n") })
	odd.Handle("GET", func(w http.ResponseWriter, _ stack.Received) { w.WriteHeader(http.StatusBadGateway) })
	client := agent.ConnectAs("2025-11-25", nil)
	if _, err := client.CallTool(t.Context(), &sdk.CallToolParams{Name: server.Tool("odd")}); err == nil || len(odd.Seen("GET")) == 0 {
		t.Errorf("a call whose stream could not be resumed gave %v", err)
	}
	if got := callText(t, client, &sdk.CallToolParams{Name: s.server.Tool("read")}); got != "done" {
		t.Errorf("the other server's call gave %q", got)
	}
}

func TestANewerGrantLetsARunningCallFinish(t *testing.T) {
	s := newScene(t)
	release, same := make(chan struct{}), stack.Fields{"agent": "one"}
	s.upstream.Handle("tools/call", func(w http.ResponseWriter, r stack.Received) { <-release; r.Answer(w, `{"content":[]}`) })
	agent, running := s.team.AtHub(s.server.Agent(stack.AllowAll, same).AgentID), make(chan stack.Reply)
	go func() { running <- agent.Call(s.server.Tool("read"), "") }()
	testenv.Eventually(t, "the call to arrive", func() bool { return s.upstream.Calls() == 1 })
	s.server.Agent(oneAnHour, same)
	agent.Call(s.server.Tool("read"), "").Decided("default_deny")
	time.Sleep(600 * time.Millisecond) // for the watcher to look twice
	close(release)
	(<-running).Decided("allowed")
}
