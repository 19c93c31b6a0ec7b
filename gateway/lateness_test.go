package gateway_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/toolgate/toolgate/internal/testenv/stack"
)

// beforeRead is an empty part of a body, which acts when the sender reaches it.
type beforeRead func()

func (act beforeRead) Read([]byte) (int, error) { act(); return 0, io.EOF }

func TestACallIsJudgedAsOfWhenItsBodyArrives(t *testing.T) {
	s := newScene(t)
	for want, change := range map[string]func(stack.Agent){
		"revoked": func(agent stack.Agent) { agent.Grant.Do(http.MethodDelete, "", nil) },
		"paused":  func(agent stack.Agent) { agent.Grant.Do(http.MethodPatch, "", stack.Fields{"paused": true}) },
	} {
		agent := s.server.Agent(stack.AllowAll)
		body := io.MultiReader(beforeRead(func() { change(agent) }), strings.NewReader(stack.CallBody(t, "read", "")))
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, agent.URL, body)
		for header := agent.Header(); len(header) > 0; header = header[2:] {
			request.Header.Set(header[0], header[1])
		}
		// The body waits until the gateway has checked the token and asks for it.
		request.Header.Set("Expect", "100-continue")
		request.TransferEncoding = []string{"chunked"}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		reply, _ := io.ReadAll(response.Body)
		if response.Body.Close(); !strings.Contains(string(reply), want) {
			t.Errorf("%s: %s", want, reply)
		}
	}
	s.wantCalls(t, 0)
}

func TestACancelledCallIsNotRefunded(t *testing.T) {
	s := newScene(t)
	cancelled := make(chan struct{})
	s.upstream.Handle("notifications/cancelled", func(http.ResponseWriter, stack.Received) { close(cancelled) })
	s.upstream.Handle("tools/call", func(w http.ResponseWriter, r stack.Received) {
		stack.Stream(w, "")
		select {
		case <-cancelled:
			stack.Stream(w, `data: {"jsonrpc":"2.0","id":1,"error":{"code":0,"message":"Request cancelled"}}`+"\n\n")
		case <-r.Context().Done():
		}
	})
	agent := s.server.Agent(`{"version":"1","default":"deny","tools":{"write":{"limits":[{"counter":"n","window":"hour","max":1,"refund_on_error":true}]}}}`)
	call := open(t, agent, http.MethodPost, stack.CallBody(t, "write", ""))
	agent.Via(s.AddGateway().URL).Post(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1.0}}`).Want(http.StatusAccepted)
	call.next("Request cancelled")
	agent.Call("write", "").Says("rate_limited")
	s.team.Decisions("outcome=cancelled", 1)
	agent.Post(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"RequestId":1}}`).Want(http.StatusBadRequest)
}

func TestAnOpenStreamFollowsThePolicyAsItIsNow(t *testing.T) {
	for name, message := range map[string]string{
		"list":   `{"jsonrpc":"2.0","id":1,"result":{"resources":[{"uri":"a://secret"}]}}`,
		"update": `{"jsonrpc":"2.0","method":"notifications/resources/updated","params":{"uri":"a://secret"}}`,
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			edited := make(chan struct{})
			s.upstream.Handle(http.MethodGet, func(w http.ResponseWriter, _ stack.Received) {
				stack.Stream(w, "")
				<-edited
				stack.Stream(w, "data: "+message+"\n\ndata: "+strings.Replace(message, "secret", "open", 1)+"\n\n")
			})
			policy := s.server.Policy(stack.AllowAll)
			listener := open(t, s.server.Grant(policy), http.MethodGet, "")
			policy.Save(`{"version":"1","default":"allow","resources":{"deny":["a://secret"]}}`)
			close(edited)
			if heard, _ := io.ReadAll(listener.Body); strings.Contains(string(heard), "secret") || !strings.Contains(string(heard), "a://open") {
				t.Errorf("the client heard %s", heard)
			}
		})
	}
}
