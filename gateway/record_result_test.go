package gateway_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolgate/toolgate/internal/testenv"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

func TestResultsAreLoggedAsArgumentsAre(t *testing.T) {
	s := newScene(t)
	agent, calls := s.server.Agent(stack.AllowAll), 0
	newest := func() gjson.Result {
		calls++
		return s.team.Decisions("", calls)[0].Get("result")
	}
	const small = `{"content":[{"type":"text","text":"` + address + `"}],"structuredContent":{"password":"hunter2"}}`
	masked := strings.Replace(small, "hunter2", "[masked]", 1)
	s.upstream.Returns("tools/call", small)
	if agent.Call("read", ""); newest().Exists() {
		t.Error("a result was logged unasked")
	}
	s.server.Patch(stack.Fields{"log_results": true}).Has("log_results", "true")
	if agent.Call("read", "").Says("hunter2"); newest().Raw != masked {
		t.Error("a small result was not logged, masked")
	}
	if s.server.Agent(maskRead).Call("read", ""); strings.Contains(newest().Raw, address) {
		t.Error("the log has what the policy masks")
	}

	large := `{"content":[{"type":"text","text":"{\"password\":\"hunter2\",\"pad\":\"` + strings.Repeat("é", 2<<20) + `\"}"}]}`
	for name, handler := range map[string]func(http.ResponseWriter, stack.Received){
		"JSON":   func(w http.ResponseWriter, r stack.Received) { r.Answer(w, large) },
		"stream": func(w http.ResponseWriter, r stack.Received) { stack.Stream(w, "data: "+r.Response(large)+"\n\n") },
	} {
		s.upstream.Handle("tools/call", handler)
		reply := agent.Call("read", "")
		if got := newest(); !strings.Contains(reply.Body, large) || len(got.Raw) > 16<<10 || !strings.Contains(got.Str, `[masked]\",\"pad\":\"éé`) {
			t.Errorf("a large %s result was logged as %d bytes: %.100s", name, len(got.Raw), got.Raw)
		}
	}

	// These come after their call's own request has ended.
	awaitLate := func() {
		t.Helper()
		newest()
		testenv.Eventually(t, "the result", func() bool {
			return s.team.Get("/decisions").Get("items.0.result").Raw == strings.Replace(masked, address, "[masked]", 1)
		})
	}
	s.upstream.Returns("tools/call", `{"task":{"taskId":"job","status":"working"}}`)
	s.upstream.Returns("tasks/result", small)
	task := agent.Request("tools/call", `{"name":"read","task":{}}`).Text("result.task.taskId")
	agent.Request("tasks/result", `{"taskId":"`+task+`"}`)
	awaitLate()
	s.upstream.Handle("tools/call", func(w http.ResponseWriter, _ stack.Received) { stack.Stream(w, "id: 1\ndata:\n\n") })
	s.upstream.Handle(http.MethodGet, func(w http.ResponseWriter, _ stack.Received) {
		stack.Stream(w, `data: {"jsonrpc":"2.0","id":1,"result":`+small+"}\n\n")
	})
	event := open(t, agent, http.MethodPost, stack.CallBody(t, "read", "")).next("id: ")
	open(t, agent.With("Last-Event-ID", string(event.ID)), http.MethodGet, "").next("hunter2")
	awaitLate()

	s.server.Patch(stack.Fields{"log_arguments": "hash"})
	s.upstream.Returns("tools/call", small)
	if agent.Call("read", ""); !strings.HasPrefix(newest().Str, "hmac:") {
		t.Error("the result was not hashed")
	}
}
