package release

import (
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"testing"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/tidwall/gjson"

	"github.com/toolgate/toolgate/internal/testenv"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

func TestWhatEachReleaseStoredStillWorks(t *testing.T) {
	t.Parallel()
	dirs, _ := filepath.Glob("testdata/*")
	if len(dirs) == 0 {
		t.Fatal("there is no fixture")
	}
	for _, dir := range dirs {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			r := restore(t, dir)
			r.serve(t, testenv.Binary(t))
			r.use(t, testenv.Binary(t))
		})
	}
}

// use puts everything in the fixture to work. The reads come first, since the rest adds to what they show.
func (r restored) use(t *testing.T, bridgeBinary string) {
	t.Run("reads", r.readEverything)
	t.Run("sign-in", r.signIn)
	t.Run("tokens", r.useTokens)
	t.Run("bridge", func(t *testing.T) { r.useBridge(t, bridgeBinary) })
	t.Run("OAuth client", r.useOAuthClient)
	t.Run("credentials", r.useCredentials)
	t.Run("webhook", r.useWebhook)
	t.Run("pins", r.usePins)
	t.Run("approvals", r.useApprovals)
	t.Run("counts and marks", r.useCountsAndMarks)
	t.Run("handles", r.useHandles)
	t.Run("logs", r.addToLogs)
}

func (r restored) readEverything(t *testing.T) {
	if len(r.Replies) == 0 {
		t.Fatal("the fixture has no replies")
	}
	for path, reply := range r.Replies {
		r.requireFields(t, path+": ", gjson.ParseBytes(reply), gjson.Parse(r.acme(t, r.APIKey).Get(path).Body))
	}
}

// requireFields fails the test unless now has all that then had. It may have more fields.
func (r restored) requireFields(t *testing.T, place string, then, now gjson.Result) {
	switch {
	case then.IsObject() && now.IsObject():
		fields := now.Map()
		for name, field := range then.Map() {
			r.requireFields(t, place+"."+name, field, fields[name])
		}
	case then.IsArray() && now.IsArray() && len(then.Array()) == len(now.Array()):
		for i, item := range then.Array() {
			r.requireFields(t, fmt.Sprint(place, ".", i), item, now.Array()[i])
		}
	case then.Raw == now.Raw, then.Type == gjson.String && now.Type == gjson.String && r.sameText(then.Str, now.Str):
	default:
		t.Errorf("%s was %.200s, and is %.200s", place, then.Raw, now.Raw)
	}
}

// sameText allows for times having moved. Those inside stored JSON have not.
func (r restored) sameText(then, now string) bool {
	was, notTime := time.Parse(time.RFC3339, then)
	is, _ := time.Parse(time.RFC3339, now)
	return then == now || notTime == nil && (is.Equal(was) || is.Equal(was.Add(r.moved)))
}

func (r restored) signIn(t *testing.T) {
	login := func(email string) string {
		return r.stack(t).API("").Expect(http.StatusOK, "POST /auth/login", stack.Fields{"email": email, "password": password}).Text("token")
	}
	r.acme(t, login(r.AdminEmail)).Get("/servers/jobs")
	r.acme(t, login(r.RivalEmail)).Expect(http.StatusNotFound, "GET /servers/jobs", nil)
	r.acme(t, r.SignInToken).Browse(http.MethodGet, r.url()+"/account", "").Want(http.StatusOK).Says(r.AdminEmail)
	if id := r.signOn(t); id != r.SignOnUserID {
		t.Errorf("single sign-on led to the account %s, want %s", id, r.SignOnUserID)
	}
	joined := r.stack(t).API("").Expect(http.StatusCreated, "POST /invitations/signup",
		stack.Fields{"token": r.Invitation, "email": "newcomer@example.com", "password": password})
	newcomer := r.acme(t, joined.Text("token"))
	newcomer.Expect(http.StatusCreated, "POST /agents/connect", `{"name": "Laptop", "servers": [{"server": "jobs"}]}`)
	newcomer.Expect(http.StatusForbidden, "POST /api-keys", `{"name": "Mine", "role": "viewer"}`)
}

func (r restored) useTokens(t *testing.T) {
	r.agent(t, "jobs", r.GrantToken).Call("list_jobs", "").Decided("allowed")
	r.agent(t, "jobs", r.EarlierToken).Call("list_jobs", "").Decided("allowed")
	r.agent(t, "jobs", r.RevokedToken).Call("list_jobs", "").Want(http.StatusUnauthorized)
}

func (r restored) useBridge(t *testing.T, binary string) {
	r.bridge(t, binary, r.BridgeToken)
	agent := r.agent(t, "bridged", r.BridgedGrantToken)
	testenv.Eventually(t, "a call through the bridge", func() bool { return agent.Call("run", "").Text("result.content.0.text") == "done" })
}

func (r restored) useOAuthClient(t *testing.T) {
	r.agent(t, "jobs", r.ClientAccessToken).Call("list_jobs", "").Decided("allowed")
	form := url.Values{"grant_type": {"refresh_token"}, "client_id": {r.ClientID}, "refresh_token": {r.ClientRefreshToken}}
	tokens := stack.Send(t, http.MethodPost, r.url()+"/oauth/token", form.Encode(), "Content-Type", "application/x-www-form-urlencoded")
	r.agent(t, "jobs", tokens.Want(http.StatusOK).Text("access_token")).Call("list_jobs", "").Decided("allowed")
}

func (r restored) useCredentials(t *testing.T) {
	r.agent(t, "jobs", r.GrantToken).Call("list_jobs", "").Says("done")
	sent := last(t, r.jobs, "tools/call").Header
	equal(t, "the server's header", sent.Get("X-Server-Key"), "for the server")
	equal(t, "the grant's header", sent.Get("X-Grant-Key"), "for the grant")

	// The authorisation server knows neither stored access token, so both connections must renew.
	r.agent(t, "signed-in", r.OAuthGrantToken).Call("run", "").Says("done")
	r.agent(t, "machine", r.MachineGrantToken).Call("run", "").Says("done")
	equal(t, "refreshes", r.protected.Count("refresh_token"), 1)
	equal(t, "uses of the client's secret", r.protected.Count("client_credentials"), 1)
}

func (r restored) useWebhook(t *testing.T) {
	r.acme(t, r.APIKey).Expect(http.StatusAccepted, "POST /webhooks/"+r.WebhookID+"/test", nil)
	testenv.Eventually(t, "a delivery", func() bool { return len(r.webhook.Seen("")) > 0 })
	verifier, err := standard.NewWebhook(r.WebhookSecret)
	check(t, err)
	delivery := last(t, r.webhook, "")
	check(t, verifier.Verify([]byte(delivery.Text), delivery.Header))
}

func (r restored) usePins(t *testing.T) {
	admin, agent := r.acme(t, r.APIKey), r.agent(t, "jobs", r.GrantToken)
	// A definition that has not changed must keep its fingerprint.
	admin.Expect(http.StatusOK, "POST /servers/jobs/sync", nil)
	admin.Get("/servers/jobs/tools").Has(`items.#(status!="accepted")#.name`, `["added_later","list_jobs"]`)
	agent.Request("tools/list", "").Says("Lists the jobs.").Omits("their cost").Omits("added_later")
	agent.Call("added_later", "").Decided("unreviewed")
	agent.Call("restart_job", "").Decided("paused")

	reviewed := gjson.GetBytes(r.Replies["/servers/jobs/tools"], `items.#(name="list_jobs").fingerprint`).Str
	admin.Expect(http.StatusOK, "POST /servers/jobs/tools/list_jobs/accept", stack.Fields{"fingerprint": reviewed})
	agent.Request("tools/list", "").Says("their cost")
}

func (r restored) useApprovals(t *testing.T) {
	agent := r.agent(t, "jobs", r.GrantToken)
	agent.Call("delete_job", `{"job":"approved"}`).Decided("allowed")
	agent.Call("delete_job", `{"job":"rejected"}`).Decided("approval_rejected")
	agent.Call("delete_job", `{"job":"waiting"}`).Decided("approval_pending").Says(r.WaitingApproval)
	r.acme(t, r.APIKey).Expect(http.StatusOK, "POST /approvals/"+r.WaitingApproval+"/approve", "{}").
		Has("agent_id", r.AgentID, "server_slug", "jobs", "user_email", r.acme(t, r.APIKey).Get("/agents/"+r.AgentID).Text("owner"))
	agent.Call("delete_job", `{"job":"waiting"}`).Decided("allowed")
}

// useCountsAndMarks finds 70 of the day's 100 spent since a reset, and one of two marks cleared.
func (r restored) useCountsAndMarks(t *testing.T) {
	agent := r.agent(t, "jobs", r.GrantToken)
	agent.Call("spend", `{"amount":31}`).Decided("rate_limited")
	agent.Call("spend", `{"amount":30}`).Decided("allowed")
	agent.Call("post_comment", "").Decided("deny_if_matched")
	r.acme(t, r.APIKey).Get("/agents/"+r.AgentID+"/marks").Has("items.#.name", `["untrusted"]`)
}

func (r restored) useHandles(t *testing.T) {
	agent := r.agent(t, "jobs", r.GrantToken)
	session := agent.With("Mcp-Session-Id", r.Session, "Mcp-Protocol-Version", "2025-11-25")
	session.Call("list_jobs", "").Decided("allowed")
	equal(t, "the session", last(t, r.jobs, "tools/call").Header.Get("Mcp-Session-Id"), "session-1")

	for handle, id := range map[string]string{r.EventID: "event-1", r.CallEventID: "event-2"} {
		stack.Send(t, http.MethodGet, agent.URL, "", session.With("Last-Event-ID", handle).Header()...).Says("Opened by").Omits(customer)
		equal(t, "the event", last(t, r.jobs, "GET").Header.Get("Last-Event-ID"), id)
	}

	session.Request("tasks/get", `{"taskId":"`+r.TaskID+`"}`).Has("result.taskId", r.TaskID)
	equal(t, "the task", last(t, r.jobs, "tasks/get").Get("params.taskId").Str, "task-1")

	// After its hour a state starts a new call, but one that cannot be opened is an error.
	ask(agent, `,"inputResponses":{},"requestState":"`+r.State+`"`).Decided("allowed")
	ask(agent, `,"inputResponses":{},"requestState":"`+r.Session+`"`).Has("error.code", "-32602")
}

func (r restored) addToLogs(t *testing.T) {
	admin := r.acme(t, r.APIKey)
	admin.Decisions("tool=spend", 5)
	admin.Get("/changes?action=grant.rotate").Has("items.#", "1")
	admin.Expect(http.StatusOK, "POST /servers/jobs/grants/"+r.GrantID+"/rotate", "{}")
	admin.Get("/changes?action=grant.rotate").Has("items.#", "2")
	testenv.Eventually(t, "old and new calls in the feed", func() bool {
		return admin.Get("/decisions/feed?limit=1000&tool=spend").Text("items.#") == "5"
	})

	r.agent(t, "machine", r.MachineGrantToken).Call("hashed", `{"a":1}`)
	for _, row := range admin.Decisions("tool=hashed", 2) {
		equal(t, "the hash of the same arguments", row.Get("arguments").Raw, r.HashedArguments)
	}
}

func last(t *testing.T, server *stack.Upstream, method string) stack.Received {
	t.Helper()
	seen := server.Seen(method)
	if len(seen) == 0 {
		t.Fatalf("no %s reached the server", method)
	}
	return seen[len(seen)-1]
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
