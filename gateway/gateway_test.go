package gateway_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/toolgate/toolgate/internal/testenv"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

// scene is a team with one scripted server.
type scene struct {
	*stack.Stack
	team     stack.Team
	upstream *stack.Upstream
	server   stack.Server
}

func newScene(t *testing.T, settings ...stack.Fields) scene {
	t.Helper()
	t.Parallel()
	s := scene{Stack: stack.Start(t), upstream: stack.NewUpstream(t, "read", "write", "secret")}
	s.team = s.SignUp()
	s.server = s.team.Register(s.upstream.URL, append(settings, stack.Fields{"on_change": "accept"})...)
	return s
}

func (s scene) wantCalls(t *testing.T, want int) {
	t.Helper()
	if got := s.upstream.Calls(); got != want {
		t.Errorf("the server saw %d calls, want %d", got, want)
	}
}

const (
	hideSecret = `{"version":"1","default":"allow","hide":["secret"]}`
	oneAnHour  = `{"version":"1","default":"deny","tools":{"write":{"limits":[{"counter":"n","window":"hour","max":1}]}}}`
)

func TestOnlyALiveTokenOfThisServerIsAccepted(t *testing.T) {
	s := newScene(t)
	agent, revoked := s.server.Agent(stack.AllowAll), s.server.Agent(stack.AllowAll)
	expiring := s.server.Agent(stack.AllowAll, stack.Fields{"expires_at": time.Now().Add(time.Second)})
	revoked.Call("read", "").Decided("allowed")
	revoked.Grant.Do(http.MethodDelete, "", nil).Want(http.StatusNoContent)
	testenv.Eventually(t, "the grant to expire", func() bool { return expiring.Request("ping", "").Status != http.StatusOK })

	for name, header := range map[string]string{
		"missing":                "",
		"wrong":                  "Bearer tgg_" + strings.Repeat("a", 48),
		"another scheme":         "Basic " + agent.Token,
		"a sign-in token":        "Bearer " + s.team.Token,
		"revoked":                "Bearer " + revoked.Token,
		"expired":                "Bearer " + expiring.Token,
		"another server's":       "Bearer " + s.team.Register(s.upstream.URL).Agent(stack.AllowAll).Token,
		"another organisation's": "Bearer " + s.SignUp().Register(s.upstream.URL, stack.Fields{"name": s.server.Slug}).Agent(stack.AllowAll).Token,
	} {
		reply := agent.With("Authorization", header).Call("read", "")
		if reply.Status != http.StatusUnauthorized || !strings.HasPrefix(reply.Header.Get("WWW-Authenticate"), "Bearer") {
			t.Errorf("%s: got %d %v", name, reply.Status, reply.Header)
		}
	}
	s.wantCalls(t, 1)

	agent.URL += "/"
	agent.Call("read", "").Decided("allowed")
}

func TestHeadersCrossByAllowList(t *testing.T) {
	s := newScene(t, stack.Fields{
		"headers":      map[string]string{"Authorization": "Bearer upstream-secret", "X-Tenant": "configured"},
		"pass_headers": []string{"x-listed", "X-Tenant"},
	})
	s.upstream.Handle("tools/call", func(w http.ResponseWriter, r stack.Received) {
		for _, name := range []string{"Authorization", "Set-Cookie", "X-Echo", "X-Tenant", "WWW-Authenticate"} {
			w.Header().Set(name, "upstream-secret")
		}
		w.Header().Set("X-Listed", "back")
		r.Answer(w, `{"content":[]}`)
	})
	const trace = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
	agent := s.server.Agent(stack.AllowAll)
	agent.URL += "?admin=true"
	reply := agent.With("Cookie", "a=b", "X-Unlisted", "1", "X-Forwarded-For", "192.0.2.1", "Mcp-Session_Id", "stolen",
		"X-Listed", "there", "X-Tenant", "mine", "Traceparent", trace).Call("read", "").Decided("allowed")

	seen := s.upstream.Seen("tools/call")[0]
	for name, want := range map[string]string{
		"Authorization": "Bearer upstream-secret", "X-Tenant": "configured", "X-Listed": "there", "Traceparent": trace,
		"Cookie": "", "X-Unlisted": "", "X-Forwarded-For": "", "Mcp-Session_Id": "",
	} {
		if got := strings.Join(seen.Header.Values(name), ","); got != want {
			t.Errorf("the server saw %s: %q, want %q", name, got, want)
		}
	}
	if all := fmt.Sprint(seen.URL, seen.Header, seen.Text); strings.Contains(all, agent.Token) || seen.URL.RawQuery != "" {
		t.Errorf("the token or the query reached the server: %s", all)
	}
	if all := fmt.Sprint(reply.Header, reply.Body); strings.Contains(all, "upstream-secret") || reply.Header.Get("X-Listed") != "back" {
		t.Errorf("the client got: %s", all)
	}
	if got := s.team.Decisions("", 1)[0].Get("trace_id").String(); got != trace[3:35] {
		t.Errorf("trace_id is %q", got)
	}
}

func TestAGrantsOwnHeadersReplaceThoseOfTheSameName(t *testing.T) {
	s := newScene(t, stack.Fields{"headers": map[string]string{"Authorization": "Bearer shared", "X-Readonly": "true"}})
	s.server.Agent(stack.AllowAll, stack.Fields{"headers": map[string]string{"authorization": "Bearer own"}}).Call("read", "")
	s.server.Agent(stack.AllowAll).Call("read", "")
	for i, want := range []string{"Bearer own true", "Bearer shared true"} {
		if header := s.upstream.Seen("tools/call")[i].Header; header.Get("Authorization")+" "+header.Get("X-Readonly") != want {
			t.Errorf("call %d had %v, want %s", i, header, want)
		}
	}
}

func TestCredentialsThatAnErrorEchoesAreConcealed(t *testing.T) {
	s := newScene(t, stack.Fields{"headers": map[string]string{"Authorization": "Bearer upstream-secret"}})
	agent := s.server.Agent(stack.AllowAll)
	for _, status := range []int{400, 401, 403, 500} {
		s.upstream.Handle("", func(w http.ResponseWriter, r stack.Received) {
			http.Error(w, "rejected "+r.Header.Get("Authorization"), status)
		})
		for _, reply := range []stack.Reply{agent.Call("read", ""), agent.Request("initialize", ""), s.server.Do(http.MethodPost, "/sync", nil)} {
			if strings.Contains(reply.Body, "upstream-secret") || reply.Status == http.StatusUnauthorized {
				t.Errorf("after the server's %d: %d %s", status, reply.Status, reply.Body)
			}
		}
	}
}

func TestASessionBelongsToItsGrantOnAnyNode(t *testing.T) {
	s := newScene(t)
	owner, other := s.server.Agent(stack.AllowAll), s.server.Agent(stack.AllowAll)
	handle := owner.Request("initialize", "").Header.Get("Mcp-Session-Id")

	owner.Via(s.AddGateway().URL).With("Mcp-Session-Id", handle).Call("read", "").Decided("allowed")
	id := s.upstream.Seen("tools/call")[0].Header.Get("Mcp-Session-Id")
	if !strings.HasPrefix(id, "session-") || strings.Contains(handle, id) {
		t.Errorf("the server saw the session %q for the handle %q", id, handle)
	}
	other.With("Mcp-Session-Id", handle).Call("read", "").Want(http.StatusNotFound)
	other.With("Mcp-Session-Id", id).Call("read", "").Want(http.StatusNotFound)
	s.wantCalls(t, 1)
}

func TestDenials(t *testing.T) {
	s := newScene(t)
	agent := s.server.Agent(`{"version":"1","default":"deny","hide":["secret"],"tools":{"read":{},"write":{"action":"deny","reason":"Frozen for the audit"}}}`)
	agent.Call("write", "").Want(http.StatusOK).Decided("denied").Has("result.isError", "true").Says("Frozen for the audit")
	agent.Call("other", "").Decided("default_deny")
	agent.Call("secret", "").Want(http.StatusOK).Has("error", `{"code":-32602,"message":"Unknown tool: secret"}`)
	agent.Request("resources/read", `{"uri":"file:///a"}`).Decided("default_deny").Has("error.code", "-32002")
	agent.Request("prompts/get", `{"name":"a"}`).Decided("default_deny").Has("error.code", "-32602")
	agent.Request("vendor/run", "").Decided("default_deny")
	s.server.Grant(stack.Policy{}).Call("read", "").Decided("no_policy")
	s.server.Agent(stack.AllowAll).Call("write\x00", "").Decided("denied")

	for _, id := range []string{`0`, `"0"`, `""`, `12345678901234567890`} {
		reply := agent.Post(`{"jsonrpc":"2.0","id":` + id + `,"method":"tools/call","params":{"name":"write"}}`)
		if got := reply.Get("id").Raw; got != id {
			t.Errorf("the id %s came back as %s", id, got)
		}
	}
	s.wantCalls(t, 0)
	s.team.Decisions("decision=deny", 12)
}

func TestEachPauseRefusesCallsUntilItIsLifted(t *testing.T) {
	s := newScene(t)
	agent := s.server.Agent(stack.AllowAll)
	for _, path := range []string{"/servers/" + s.server.Slug, "/servers/" + s.server.Slug + "/tools/read", "/agents/" + agent.AgentID,
		"/servers/" + s.server.Slug + "/grants/" + agent.Grant.ID} {
		s.team.Do(http.MethodPatch, path, stack.Fields{"paused": true}).Want(http.StatusOK)
		agent.Call("read", "").Decided("paused")
		agent.Call("READ", "").Decided("paused")
		s.team.Do(http.MethodPatch, path, stack.Fields{"paused": false}).Want(http.StatusOK)
		agent.Call("read", "").Decided("allowed")
	}
}

func TestWhatCanBeReadInTwoWaysIsNotForwarded(t *testing.T) {
	s := newScene(t)
	agent := s.server.Agent(stack.AllowAll)
	call := func(params string) string {
		return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":` + params + `}`
	}
	before := len(s.upstream.Seen(""))
	for name, body := range map[string]string{
		"not JSON":                 `call write`,
		"empty":                    ``,
		"a byte-order mark":        "\uFEFF" + call(`{"name":"read"}`),
		"trailing data":            call(`{"name":"read"}`) + call(`{"name":"write"}`),
		"duplicate key":            call(`{"name":"read","name":"write"}`),
		"duplicate by escape":      call(`{"name":"read","n\u0061me":"write"}`),
		"duplicate in arguments":   call(`{"name":"read","arguments":{"a":{"b":1,"b":2}}}`),
		"key in another case":      call(`{"name":"read","NAME":"write"}`),
		"key with a long s":        call(`{"name":"read","argumentſ":{}}`),
		"key cut by a NUL":         call(`{"name\u0000":"write","name":"read"}`),
		"method key in a response": `{"jsonrpc":"2.0","id":1,"result":{},"Method":"tools/call","params":{"name":"write"}}`,
		"method in another case":   `{"jsonrpc":"2.0","id":1,"method":"Tools/Call","params":{"name":"write"}}`,
		"invalid UTF-8":            call("{\"name\":\"wr\xffite\"}"),
		"a lone surrogate":         call(`{"name":"write\ud800"}`),
		"a notification":           `{"jsonrpc":"2.0","method":"tools/call","params":{"name":"write"}}`,
		"a null id":                `{"jsonrpc":"2.0","id":null,"method":"tools/call","params":{"name":"write"}}`,
		"params by position":       call(`["write",{}]`),
		"a name that is a list":    call(`{"name":["write"]}`),
		"arguments as a string":    call(`{"name":"read","arguments":"{}"}`),
		"another version":          `{"jsonrpc":"1.0","id":1,"method":"ping"}`,
		"too deep":                 call(`{"name":"read","arguments":{"a":` + strings.Repeat("[", 126) + strings.Repeat("]", 126) + `}}`),
	} {
		if reply := agent.Post(body); reply.Status != http.StatusBadRequest || reply.Text("error.message") == "" {
			t.Errorf("%s: got %d %s", name, reply.Status, reply.Body)
		}
	}
	agent.With("Content-Encoding", "gzip").Call("read", "").Want(http.StatusUnsupportedMediaType)
	agent.With("Content-Type", "application/json; charset=utf-16").Call("read", "").Want(http.StatusUnsupportedMediaType)
	agent.Call("read", `{"a":"`+strings.Repeat("x", 8<<20)+`"}`).Want(http.StatusRequestEntityTooLarge)
	if forwarded := s.upstream.Seen("")[before:]; len(forwarded) > 0 {
		t.Errorf("forwarded: %s", forwarded[0].Text)
	}

	exact := "{ \"jsonrpc\":\"2.0\", \"id\":1.0e0, \"x\":[], \"method\":\"tools\\/call\",\n\"params\":{\"name\":\"re\\u0061d\",\"arguments\":{\"n\":12345678901234567890.10}}}"
	agent.Post(exact).Decided("allowed")
	if got := s.upstream.Seen("tools/call")[0].Text; got != exact {
		t.Errorf("the body changed on its way: %s", got)
	}
}
