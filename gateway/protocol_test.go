package gateway_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/toolgate/toolgate/internal/config"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

// modern sends a request of revision 2026-07-28. params are members, with no braces.
func modern(agent stack.Agent, method, name, params string, header ...string) stack.Reply {
	meta := `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}`
	return agent.With("Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", method, "Mcp-Name", name).With(header...).
		Request(method, "{"+strings.TrimPrefix(params+","+meta, ",")+"}")
}

func TestTheGatewaysOwnRepliesSuitTheRevision(t *testing.T) {
	s := newScene(t)
	agent := s.server.Agent(oneAnHour)
	modern(agent, "tools/call", "read", `"name":"read"`).Decided("default_deny").Has("result.resultType", "complete")
	modern(agent, "resources/read", "a://b", `"uri":"a://b"`).Has("error.code", "-32602")
	old := agent.With("Mcp-Protocol-Version", "2025-11-25")
	old.Call("read", "").Has("result.isError", "true", "result.resultType", "")
	old.Request("tools/call", `{"name":"read","task":{}}`).Has("error.code", "-31002", "error.data.code", "default_deny")

	s.upstream.Returns("tools/list", `{"tools":[],"ttlMs":5,"cacheScope":"public"}`)
	modern(agent, "tools/list", "", "").Has("result.cacheScope", "private", "result.ttlMs", "5")
	modern(agent, "prompts/list", "", "").Has("result.cacheScope", "private")
	modern(agent, "server/discover", "", "").Want(http.StatusBadRequest) // the server's refusal, by which a client falls back
}

func TestMirroredHeadersMustAgreeWithTheBody(t *testing.T) {
	s := newScene(t)
	s.upstream.SetTools(`{"name":"größe","inputSchema":{"properties":{"region":{"x-mcp-header":"Region"},"deep":{"properties":{"n":{"x-mcp-header":"N"}}}}}}`)
	s.server.Do(http.MethodPost, "/sync", nil)
	agent := s.server.Agent(stack.AllowAll)
	call := func(header ...string) stack.Reply {
		return modern(agent, "tools/call", "=?base64?Z3LDtsOfZQ==?=", `"name":"größe","arguments":{"region":"eu","deep":{"n":42.0}}`, header...)
	}
	for _, header := range [][]string{
		{"Mcp-Method", "ping"}, {"Mcp-Method", ""}, {"Mcp-Name", "read"}, {"Mcp-Name", ""}, {"Mcp-Name", "=?base64?!?="},
		{"Mcp-Protocol-Version", "2025-11-25"}, {"Mcp-Protocol-Version", ""},
		{"Mcp-Param-Region", "us"}, {"Mcp-Param-Region", "=?base64?dXM=?="}, {"Mcp-Param-N", "43"},
	} {
		if reply := call(header...); reply.Status != http.StatusBadRequest || reply.Text("error.code") != "-32020" || reply.Text("id") != "1" {
			t.Errorf("%q: %d %s", header, reply.Status, reply.Body)
		}
	}
	agent.With("Mcp-Name", "write").Call("read", "").Has("error.code", "-32020")
	s.wantCalls(t, 0)

	call("Mcp-Param-Region", "=?base64?ZXU=?=", "Mcp-Param-N", "42", "Mcp-Param-Unknown", "x").Decided("allowed")
	if got := s.upstream.Seen("tools/call")[0].Header.Get("Mcp-Param-Unknown"); got != "x" {
		t.Errorf("the unknown header arrived as %q", got)
	}
}

func TestABatchIsJudgedElementByElement(t *testing.T) {
	s := newScene(t)
	call := func(id, tool string) string {
		return `{"jsonrpc":"2.0","id":` + id + `,"method":"tools/call","params":{"name":"` + tool + `"}}`
	}
	const result, ping = `{"jsonrpc":"2.0","id":1,"result":{"content":[]}}`, `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	batch := "[" + call("1", "write") + "," + call("2", "write") + "," + call(`"3"`, "read") + "," + ping + "]"

	s.upstream.Handle("", func(w http.ResponseWriter, _ stack.Received) { _, _ = w.Write([]byte("[" + result + "]")) })
	s.server.Agent(oneAnHour).Post(batch).Has("#.id", `[2,"3",1]`, `#.result._meta.dev\.toolgate/decision.code`, `["rate_limited","default_deny"]`)
	if seen := s.upstream.Seen(""); seen[len(seen)-1].Text != "["+call("1", "write")+","+ping+"]" {
		t.Errorf("the server got %s", seen[len(seen)-1].Text)
	}
	s.upstream.Handle("", func(w http.ResponseWriter, _ stack.Received) { stack.Stream(w, "data: "+result+"\n\n") })
	agent := s.server.Agent(oneAnHour)
	agent.Post(batch).Says("rate_limited").Says("default_deny").Says(result)
	s.team.Decisions("outcome=ok", 2)

	agent.Post(batch).Want(http.StatusOK).Has("#.id", `[1,2,"3"]`)
	agent.Post("["+call("1", "read")+"]").Has("#.id", "[1]")
	agent.With("Mcp-Protocol-Version", "2025-06-18").Post(batch).Want(http.StatusBadRequest)
	for _, body := range []string{"[]", "[[" + ping + "]]", "[" + call("1", "write") + "," + call("1.0", "read") + "]"} {
		agent.Post(body).Want(http.StatusBadRequest)
	}
}

func TestAContinuedCallIsCheckedAgainAndChargedOnce(t *testing.T) {
	s := newScene(t)
	state := `,"requestState":"the server's own"`
	s.upstream.Handle("tools/call", func(w http.ResponseWriter, r stack.Received) {
		if r.Get("params.inputResponses").Exists() {
			r.Answer(w, `{"resultType":"complete","content":[],"isError":`+r.Get("params.inputResponses.fail").Raw+`}`)
		} else {
			r.Answer(w, `{"resultType":"input_required","inputRequests":{}`+state+`}`)
		}
	})
	const oneRefundable = `{"version":"1","default":"deny","tools":{"write":{"limits":[{"counter":"n","window":"hour","max":1,"refund_on_error":true}]}}}`
	policy, node := s.server.Policy(oneRefundable), s.AddGateway()
	begin := func(agent stack.Agent) string {
		return modern(agent, "tools/call", "write", `"name":"write","arguments":{"a":1,"b":2}`).Decided("allowed").Text("result.requestState")
	}
	goOn := func(agent stack.Agent, handle, arguments, fail string) stack.Reply {
		return modern(agent.Via(node.URL), "tools/call", "write",
			`"name":"write","arguments":`+arguments+`,"inputResponses":{"fail":`+fail+`},"requestState":"`+handle+`"`)
	}
	lastState := func() string {
		return s.upstream.Seen("tools/call")[s.upstream.Calls()-1].Get("params.requestState").Raw
	}

	for _, sent := range []string{`"the server's own"`, ""} {
		agent := s.server.Grant(policy)
		handle := begin(agent)
		goOn(agent, handle, `{"a":1,"b":3}`, "false").Decided("rate_limited")
		goOn(agent, "the server's own", `{"a":1,"b":2}`, "false").Has("error.code", "-32602")
		goOn(agent, handle, `{ "b":2, "a":1 }`, "false").Decided("allowed")
		if got := lastState(); got != sent {
			t.Errorf("the server got the state %s, want %s", got, sent)
		}
		goOn(agent, handle, `{"a":1,"b":2}`, "false").Decided("rate_limited")
		state = ""
	}

	owner, other := s.server.Grant(policy), s.server.Grant(policy)
	handle := begin(owner)
	goOn(other, handle, `{"a":1,"b":2}`, "false").Has("error.code", "-32602")
	goOn(owner, handle, `{"a":1,"b":2}`, "true").Decided("allowed") // the error refunds the first round
	handle = begin(owner)
	s.server.Do(http.MethodPatch, "/tools/write", stack.Fields{"paused": true})
	modern(owner, "tools/call", "write", `"name":"write","arguments":{"a":1,"b":2},"requestState":"`+handle+`"`).Decided("paused")
}

func TestATaskBelongsToItsGrant(t *testing.T) {
	s := newScene(t)
	const related = `"_meta":{"io.modelcontextprotocol/related-task":{"taskId":"job-1"}}`
	s.upstream.Returns("tools/call", `{"task":{"taskId":"job-1","status":"working"}}`)
	s.upstream.Returns("tasks/get", `{"taskId":"job-1","status":"working"}`)
	s.upstream.Returns("tasks/result", `{"content":[],`+related+`}`)
	s.upstream.Returns("tasks/list", `{"tasks":[{"taskId":"job-1"},{"taskId":"job-2"}]}`)
	s.upstream.Handle("subscriptions/listen", func(w http.ResponseWriter, _ stack.Received) {
		stack.Stream(w, `data: {"jsonrpc":"2.0","method":"notifications/subscriptions/acknowledged","params":{"notifications":{"taskIds":["job-1"]}}}`+"\n\n"+
			`data: {"jsonrpc":"2.0","method":"notifications/tasks","params":{"taskId":"job-1"}}`+"\n\n"+
			`data: {"jsonrpc":"2.0","method":"notifications/tasks","params":{"taskId":"job-2","result":"another's"}}`+"\n\n")
	})
	owner, other := s.server.Agent(oneAnHour), s.server.Agent(stack.AllowAll)
	handle := owner.Request("tools/call", `{"name":"write","task":{}}`).Text("result.task.taskId")
	owner = owner.Via(s.AddGateway().URL)

	modern(owner, "tasks/get", handle, `"taskId":"`+handle+`"`).Has("result.taskId", handle)
	if seen := s.upstream.Seen("tasks/get")[0]; seen.Get("params.taskId").Str != "job-1" || seen.Header.Get("Mcp-Name") != "job-1" {
		t.Errorf("the server got %v %s", seen.Header, seen.Text)
	}
	owner.Request("tasks/result", `{"taskId":"`+handle+`"}`).Says(strings.Replace(related, "job-1", handle, 1))
	owner.Request("tasks/list", "").Has("result.tasks.#.taskId", `["`+handle+`"]`)
	heard := modern(owner, "subscriptions/listen", "", `"notifications":{"taskIds":["`+handle+`"]}`).Body
	if strings.Count(heard, handle) != 2 || strings.Contains(heard, "job-") || strings.Contains(heard, "another's") {
		t.Errorf("the owner heard %s", heard)
	}
	if got := s.upstream.Seen("subscriptions/listen")[0].Get("params.notifications.taskIds").Raw; got != `["job-1"]` {
		t.Errorf("the server was asked to watch %s", got)
	}

	owner.Grant.Patch(stack.Fields{"paused": true})
	owner.Via(s.URL).Request("tasks/update", `{"taskId":"`+handle+`"}`).Decided("paused")
	owner.Via(s.URL).Request("tasks/cancel", `{"taskId":"`+handle+`"}`).Decided("allowed")

	other.Request("tasks/list", "").Has("result.tasks", "[]")
	for _, id := range []string{handle, "job-1"} {
		other.Request("tasks/cancel", `{"taskId":"`+id+`"}`).Has("error.code", "-32602")
		other.Request("tasks/get", `{"TaskId":"`+id+`"}`).Has("error.code", "-32602")
		other.Request("subscriptions/listen", `{"notifications":{"taskIds":["`+id+`"]}}`).Has("error.code", "-32602")
		other.Request("tools/call", `{"name":"read",`+strings.Replace(related, "job-1", id, 1)+`}`).Has("error.code", "-32602")
	}
}

func TestOriginAndHostAreChecked(t *testing.T) {
	s := newScene(t)
	const listed = "https://app.example.com"
	node := s.AddGateway(func(c *config.Config) {
		c.AllowedOrigins, c.AllowedHosts = []string{listed}, []string{"gateway.internal"}
	})
	agent := s.server.Agent(stack.AllowAll).Via(node.URL)
	for _, header := range [][]string{{"Origin", "https://other.example.com"}, {"Origin", "null"}, {"Host", "rebound.example.com", "Origin", "http://rebound.example.com"}} {
		agent.With(header...).Call("read", "").Want(http.StatusForbidden)
	}
	s.wantCalls(t, 0)
	agent.With("Host", "gateway.internal:8080").Call("read", "").Decided("allowed")

	preflight := stack.Send(t, http.MethodOptions, agent.URL, "", "Origin", listed, "Access-Control-Request-Headers", "authorization,mcp-param-x").Want(http.StatusNoContent)
	reply := agent.With("Origin", listed).Call("read", "").Decided("allowed")
	if preflight.Header.Get("Access-Control-Allow-Headers") != "authorization,mcp-param-x" || reply.Header.Get("Access-Control-Allow-Origin") != listed ||
		!strings.Contains(reply.Header.Get("Access-Control-Expose-Headers"), "Mcp-Session-Id") {
		t.Errorf("preflight %v, reply %v", preflight.Header, reply.Header)
	}
}
