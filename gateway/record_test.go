package gateway_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/toolgate/toolgate/internal/testenv"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

func TestEachEndOfACallIsItsOutcome(t *testing.T) {
	s := newScene(t, stack.Fields{"timeout_seconds": 1})
	agent := s.server.Agent(stack.AllowAll)
	for outcome, handler := range map[string]func(http.ResponseWriter, stack.Received){
		"ok": func(w http.ResponseWriter, r stack.Received) {
			stack.Stream(w, "data: "+r.Response(`{"content":[]}`)+"\n\n")
		},
		"tool_error": func(w http.ResponseWriter, r stack.Received) { r.Answer(w, `{"isError":true,"content":[]}`) },
		"error": func(w http.ResponseWriter, _ stack.Received) {
			stack.Stream(w, `data: {"jsonrpc":"2.0","id":1.0,"error":{"code":-32603,"message":"no"}}`+"\n\n")
		},
		"upstream_error": func(w http.ResponseWriter, _ stack.Received) { stack.Stream(w, ": and nothing more\n\n") },
		"timeout":        func(_ http.ResponseWriter, r stack.Received) { <-r.Context().Done() },
	} {
		s.upstream.Handle("tools/call", handler)
		if reply := agent.Call("read", ""); reply.Get("id").Int() != 1 {
			t.Errorf("%s: the client got no response: %s", outcome, reply.Body)
		}
		s.team.Decisions("outcome="+outcome, 1)
	}
	s.team.Decisions("", 5)
}

func TestALongCallShowsAsRunningUntilItsClientLeaves(t *testing.T) {
	s := newScene(t)
	closed := make(chan struct{})
	s.upstream.Handle("tools/call", func(w http.ResponseWriter, r stack.Received) {
		stack.Stream(w, ": working\n\n")
		<-r.Context().Done()
		close(closed)
	})
	agent := s.server.Agent(stack.AllowAll)
	response, err := stack.Open(t, http.MethodPost, agent.URL, stack.CallBody(t, "read", ""), agent.Header()...)
	if err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "the call to show", func() bool { return s.team.Get("/decisions").Text("items.0.outcome") == "running" })
	response.Body.Close()
	<-closed
	if row := s.team.Decisions("", 1)[0]; row.Get("outcome").String() != "cancelled" || row.Get("duration_ms").Int() < 1000 {
		t.Errorf("the row is %s", row)
	}
	if invented := s.upstream.Seen("notifications/cancelled"); len(invented) > 0 {
		t.Errorf("the gateway sent %s", invented[0].Text)
	}
}

func TestACallThatNeverLeftCostsNothing(t *testing.T) {
	s := newScene(t)
	agent := s.server.Agent(oneAnHour)
	s.upstream.Close()
	for range 3 {
		agent.Call("write", "").Says("The MCP server behind the gateway failed")
	}
	s.team.Decisions("outcome=unreachable", 3)

	s.server.Patch(stack.Fields{"url": stack.NewUpstream(t, "write").URL})
	agent.Call("write", "").Decided("allowed")
	agent.Call("write", "").Decided("rate_limited")
}

func TestAwkwardTextIsStillLogged(t *testing.T) {
	s := newScene(t)
	agent := s.server.Agent(stack.AllowAll)
	agent.Call("read", `{"text":"a\u0000b"}`).Decided("allowed")
	agent.Call("re\x00ad", "").Decided("denied")
	agent.Call("read", `{"text":"\ud800"}`).Want(http.StatusBadRequest)
	agent.Call(strings.Repeat("é", 5000), `{"text":"`+strings.Repeat(`\"é`, 20_000)+`"}`).Decided("allowed")

	rows := s.team.Decisions("", 4)
	if cut := rows[0].Get("arguments"); len(cut.Raw) > 16<<10 || !strings.HasPrefix(cut.String(), `{"text":"\"é`) {
		t.Errorf("long arguments were stored as %d bytes: %.40s", len(cut.Raw), cut.Raw)
	}
	if got := rows[1].Get("code").String() + " " + rows[3].Get("arguments.text").String(); got != "invalid_request a\x00b" {
		t.Errorf("got %q", got)
	}
}

func TestAFloodOfDenialsSharesRows(t *testing.T) {
	s := newScene(t)
	agent, last := s.server.Agent(oneAnHour), ""
	for range 1500 {
		last = agent.Call("read", "").Text(`result._meta.dev\.toolgate/decision.id`)
	}
	if rows := s.team.Decisions("", 1500); len(rows) > 750 {
		t.Errorf("%d rows", len(rows))
	}
	s.team.Get("/decisions/"+last).Has("code", "default_deny")
}

func TestStoppingANodeWritesItsLog(t *testing.T) {
	s := newScene(t)
	node := s.AddGateway()
	s.server.Agent(oneAnHour).Via(node.URL).Call("read", "").Decided("default_deny")
	node.Stop()
	s.team.Get("/decisions").Has("items.#", "1")
}

func TestEachCallOfARefusedBatchIsLogged(t *testing.T) {
	s := newScene(t)
	agent := s.server.Agent(stack.AllowAll)
	batch := "[" + stack.CallBody(t, "read", "") + `,{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"write"}}]`
	agent.With("Mcp-Protocol-Version", "2025-06-18").Post(batch).Want(http.StatusBadRequest)
	agent.With("Mcp-Name", "read").Post(batch).Want(http.StatusBadRequest)
	s.team.Decisions("code=invalid_request", 4)
}
