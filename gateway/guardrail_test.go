package gateway_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/toolgate/toolgate/internal/config"
	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/testenv/redistest"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

const (
	noWriting     = `{"version":"1","default":"allow","hide":["secret"],"tools":{"write":{"action":"deny"}}}`
	decisionField = `result._meta.dev\.toolgate/decision.`
)

func TestAGuardrailCoversLaterServersAndSaysThatItDecided(t *testing.T) {
	s := newScene(t)
	guardrail := s.team.Guardrail(noWriting, stack.Fields{"name": "No writing"})
	later := s.team.Register(s.upstream.URL)
	agent := shadowed(later, stack.AllowAll, stack.AllowAll)

	agent.Call("read", "").Decided("allowed")
	agent.Call("write", "").Decided("denied").Says("No writing")
	agent.Call("secret", "").Says("-32602").Omits("No writing")
	agent.Request("tools/list", "").Has("result.tools.#.name", `["read","write"]`)
	s.wantCalls(t, 1)
	s.wantShadow(t, agent, 3, `["hidden","denied","allowed"]`)
	s.team.Get("/decisions").Has("items.1.guardrail_id", guardrail.ID, "items.1.rule", "/tools/write", "items.2.guardrail_id", "")
	policy := agent.Grant.Get("").Text("policy_id")
	later.Expect(http.StatusOK, "POST /policies/"+policy+"/evaluate", stack.Fields{"tool": "write"}).Has("code", "denied", "guardrail_id", guardrail.ID)

	manager := guardrail.As(s.team.Member("policy_manager"))
	manager.Expect(http.StatusForbidden, "PUT ", stack.Fields{"document": stack.AllowAll})
	manager.Expect(http.StatusForbidden, "DELETE ", nil)
	guardrail.Expect(http.StatusOK, "PUT ", stack.Fields{"document": stack.AllowAll}).Has("version", "2")
	agent.Call("write", "").Decided("allowed")
	guardrail.Expect(http.StatusOK, "POST /rollback", stack.Fields{"version": 1})
	agent.Call("write", "").Decided("denied")
	guardrail.Expect(http.StatusNoContent, "DELETE ", nil)
	agent.Call("write", "").Decided("allowed")
}

func TestAGuardrailCoversOnlyItsServersAndGroups(t *testing.T) {
	s := newScene(t)
	contractors, other := s.team.Group("Contractors"), s.team.Register(s.upstream.URL)
	s.team.Guardrail(noWriting, stack.Fields{"server_ids": []string{s.server.ID}, "group_ids": []string{contractors.ID}})
	for _, server := range []stack.Server{s.server, other} {
		server.Open(stack.Fields{"policy_id": server.Policy(stack.AllowAll).ID})
	}
	person := s.team.MemberIn(contractors)
	covered := person.Connect(s.server)
	covered.Call("write", "").Decided("denied")
	// They are under one policy, whose filtered list is cached.
	s.team.MemberIn().Connect(s.server).Request("tools/list", "").Has("result.tools.#", "3")
	covered.Request("tools/list", "").Has("result.tools.#.name", `["read","write"]`)
	person.Connect(other).Call("write", "").Decided("allowed")
	s.server.Agent(stack.AllowAll).Call("write", "").Decided("allowed")
	contractors.Expect(http.StatusConflict, "DELETE ", nil)
	contractors.Expect(http.StatusNoContent, "DELETE /members/"+person.UserID, nil)
	covered.Call("write", "").Decided("allowed")
}

func TestAGuardrailAndAPolicyCountOneNameApartInOneScriptRun(t *testing.T) {
	t.Parallel()
	redis := redistest.Start(t, "slowlog-log-slower-than 0", "slowlog-max-len 10000")
	s := stack.Start(t, func(c *config.Config) { c.RedisURL = redis.URL() })
	team, upstream := s.SignUp(), stack.NewUpstream(t, "write")
	const limited = `{"version":"1","default":"allow","on_outage":"allow","all_tools":{"limits":[{"counter":"same-name","window":"hour","max":%d,"scope":"org"}]}}`
	guardrail := team.Guardrail(fmt.Sprintf(limited, 25))
	agent := team.Register(upstream.URL).Agent(fmt.Sprintf(limited, 40))
	nodes := []stack.Agent{agent, agent.Via(s.AddGateway().URL)}

	agent.Call("write", "").Decided("allowed")
	redis.Do(t, "slowlog", "reset")
	agent.Call("write", "").Decided("allowed")
	var runs []int // how many of the two counters each command from the node names
	for _, entry := range redis.Client.SlowLogGet(t.Context(), -1).Val() {
		if named := strings.Count(strings.Join(entry.Args, " "), ":same-name"); named > 0 && entry.ClientAddr != "?:0" && !strings.Contains(entry.ClientAddr, "lua") {
			runs = append(runs, named)
		}
	}
	if len(runs) != 1 || runs[0] < 2 {
		t.Errorf("the commands named the counters %v times, want one with both", runs)
	}

	var callers sync.WaitGroup
	for i := range 40 {
		callers.Go(func() { nodes[i%2].Call("write", "") })
	}
	callers.Wait()
	if got := upstream.Calls(); got != 25 {
		t.Errorf("the server saw %d calls, want 25", got)
	}
	agent.Grant.Get("/usage").Has("items.#.used", "[25,25]", "items.#.max", "[40,25]", "items.1.guardrail_id", guardrail.ID)
	guardrail.Get("/usage").Has("items.#.used", "[25]")

	reset := stack.Fields{"counter": "same-name", "guardrail_id": guardrail.ID}
	agent.Grant.As(team.Member("policy_manager")).Expect(http.StatusForbidden, "POST /usage/reset", reset)
	agent.Grant.Expect(http.StatusOK, "POST /usage/reset", reset)
	agent.Grant.Get("/usage").Has("items.#.used", "[25,0]")
}

func TestOnlyAnAdminsOverrideMovesAToolOutOfAGuardrailsCategory(t *testing.T) {
	s := newScene(t)
	server := s.team.Register(stack.NewUpstream(t, "delete_database").URL)
	agent := server.Agent(stack.AllowAll)
	s.team.Guardrail(`{"version":"1","default":"allow","categories":{"destructive":{"action":"deny"}}}`)

	server.As(s.team.Member("policy_manager")).Expect(http.StatusOK, "PATCH /tools/delete_database", stack.Fields{"category": "read", "note": "It only looks."})
	agent.Call("delete_database", "").Decided("denied")
	server.Expect(http.StatusOK, "PATCH /tools/delete_database", stack.Fields{"category": "write", "note": "It can be undone."})
	agent.Call("delete_database", "").Decided("allowed")
}

func TestTheOwnerCannotApproveWhatAGuardrailHolds(t *testing.T) {
	s := newScene(t)
	guardrail := s.team.Guardrail(`{"version":"1","default":"allow","tools":{"write":{"action":"require_approval","approval":{"wait":0}}}}`)
	s.server.Open(stack.Fields{"policy_id": s.server.Policy(stack.AllowAll).ID})
	agent := s.team.Connect(s.server)
	request := "/approvals/" + agent.Call("write", "").Decided("approval_pending").Text(decisionField+"approval_id")

	s.team.Get(request).Has("guardrail_id", guardrail.ID)
	s.team.Expect(http.StatusForbidden, "POST "+request+"/approve", stack.Fields{})
	s.team.Member("approver").Expect(http.StatusOK, "POST "+request+"/approve", stack.Fields{})
	agent.Call("write", "").Decided("allowed")
}

func TestTheStartersDoWhatTheySay(t *testing.T) {
	s := newScene(t)
	for _, starter := range control.GuardrailStarters {
		_, saved := s.team.Create("/guardrails", stack.Fields{"name": starter.Name, "document": starter.Source})
		saved.Has("warnings.#", "0")
	}
	issues := stack.NewUpstream(t, `{"name":"get_issue","description":"Gets an issue and its comments.","inputSchema":{"type":"object"}}`)
	issues.Returns("tools/call", `{"content":[{"type":"text","text":"ghp_`+strings.Repeat("a1B2", 9)+`"}]}`)
	mail := stack.NewUpstream(t, `{"name":"send_email","description":"Sends an email to any recipient.","inputSchema":{"type":"object"}}`)
	same := stack.Fields{"agent": "triage"}
	reader, sender := s.team.Register(issues.URL).Agent(stack.AllowAll, same), s.team.Register(mail.URL).Agent(stack.AllowAll, same)

	sender.Call("send_email", "").Decided("allowed")
	reader.Call("get_issue", "").Decided("allowed").Omits("a1B2")
	sender.Call("send_email", "").Decided("deny_if_matched")
	reader.Grant.Get("/usage").Has("items.0.used", "2", "items.0.max", "1000")
}

func TestAnOutsideCheckHasTheLastWord(t *testing.T) {
	s := newScene(t)
	var answer, secret, asked atomic.Value
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if verifier, _ := webhooks.NewWebhook(secret.Load().(string)); verifier.Verify(body, r.Header) != nil || r.URL.RawQuery != "key=hunter2" {
			t.Error("the question is not signed, or has lost its query")
		}
		switch asked.Store(string(body)); answer.Load() {
		case "hang":
			<-r.Context().Done()
		case "fail":
			http.Error(w, `{"allow":true}`, http.StatusInternalServerError)
		default:
			fmt.Fprint(w, answer.Load())
		}
	}))
	t.Cleanup(service.Close)
	guardrail, saved := s.team.Create("/guardrails", stack.Fields{"name": "Scanner", "document": stack.AllowAll, "check": stack.Fields{"url": service.URL + "?key=hunter2", "timeout_ms": 20_000}})
	secret.Store(saved.Omits("hunter2").Text("check_secret"))
	guardrail.Get("").Omits("whsec_")
	s.team.Get("/changes").Omits("whsec_").Omits("hunter2")
	agent := s.server.Agent(oneAnHour, stack.Fields{"agent": "writer"})

	asked.Store("")
	if agent.Call("read", "").Decided("default_deny"); asked.Load() != "" {
		t.Error("the check was asked about a denied call")
	}
	answer.Store(`{"allow":false,"reason":"That looks like a card number."}`)
	agent.Call("write", `{"n":1}`).Decided("check_denied").Says("That looks like a card number.", "Scanner")
	if want := `{"tool":"write","arguments":{"n":1},"server":"` + s.server.Slug + `","user":null,"agent":{"id":"` + agent.AgentID + `","name":"writer"}}`; asked.Load() != want {
		t.Errorf("the check was asked %s, want %s", asked.Load(), want)
	}
	for _, unclear := range []string{"fail", "", "{}", `{"allow":"true"}`, `{"Allow":true}`, `{"allow":false,"allow":true}`} {
		answer.Store(unclear)
		agent.Call("write", "").Decided("unavailable")
	}
	answer.Store(`{"allow":true}`)
	agent.Call("write", "").Decided("allowed") // so no refused call was charged
	guardrail.Patch(stack.Fields{"check": stack.Fields{"url": service.URL, "timeout_ms": 50}}).Omits("whsec_")
	answer.Store("hang")
	s.server.Agent(stack.AllowAll).Call("write", "").Decided("unavailable").Says("50 ms")
	s.wantCalls(t, 1)
}

func TestAGuardrailsDraftIsReplayedOverEveryServer(t *testing.T) {
	s := newScene(t)
	other := s.team.Register(s.upstream.URL)
	for _, server := range []stack.Server{s.server, other} {
		agent := server.Agent(stack.AllowAll)
		agent.Call("read", "").Decided("allowed")
		agent.Call("write", "").Decided("allowed")
	}
	s.team.Decisions("", 4)
	s.team.Expect(http.StatusOK, "POST /guardrails/replay", stack.Fields{"document": noWriting}).Has("calls", "4", "denied", "2")
	s.team.Expect(http.StatusOK, "POST /guardrails/replay", stack.Fields{"document": noWriting, "server_ids": []string{other.Slug}}).Has("denied", "1")

	s.team.Guardrail(noWriting)
	s.server.Expect(http.StatusOK, "POST /policies/replay", stack.Fields{"document": stack.AllowAll}).Has("calls", "2", "denied", "1")
}
