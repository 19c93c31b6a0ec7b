package api_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/tidwall/gjson"

	"github.com/toolgate/toolgate/internal/config"
	"github.com/toolgate/toolgate/internal/testenv"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

type posted struct {
	header http.Header
	body   []byte
}

// receiver fails its first few requests.
func receiver(t *testing.T, failures int64) (string, chan posted) {
	got, count := make(chan posted, 100), new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got <- posted{r.Header, body}
		if count.Add(1) <= failures {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL + "/private-path", got
}

func TestALimitIsAnnouncedOnceSignedAndRetried(t *testing.T) {
	t.Parallel()
	tenant := stack.Start(t).Tenant("Acme")
	url, got := receiver(t, 1)
	hook, made := tenant.Create("/webhooks", stack.Fields{"url": url, "events": []string{"limit.reached"}})
	for range 20 {
		tenant.Agent.Call("list_jobs", "")
	}
	testenv.Eventually(t, "the delivery", func() bool { return hook.Get("/deliveries").Text("items.0.status") == "delivered" })
	hook.Get("/deliveries").Has("items.#", "1", "items.0.attempts", "2")
	verifier, _ := standard.NewWebhook(made.Text("secret"))
	if first, second := <-got, <-got; verifier.Verify(second.body, second.header) != nil || first.header.Get("Webhook-Id") != second.header.Get("Webhook-Id") {
		t.Errorf("the attempts were %v and %v", first.header, second.header)
	}
	for _, path := range []string{"/webhooks", "/changes"} {
		tenant.Get(path).Omits("private-path").Omits(made.Text("secret"))
	}
}

func TestARotatedSecretSignsUntilItsOverlapEnds(t *testing.T) {
	t.Parallel()
	team := stack.Start(t).SignUp()
	url, got := receiver(t, 0)
	hook, made := team.Create("/webhooks", stack.Fields{"url": url})
	secrets := []string{made.Text("secret")}
	rotate := func(body string, want ...bool) {
		t.Helper()
		secrets = append(secrets, hook.Expect(http.StatusOK, "POST /rotate", body).Text("secret"))
		hook.Expect(http.StatusOK, "PATCH ", `{"name": "Renamed"}`)
		hook.Expect(http.StatusAccepted, "POST /test", nil)
		testenv.Eventually(t, "the delivery", func() bool { return len(got) > 0 })
		sent := <-got
		for i, secret := range secrets {
			verifier, _ := standard.NewWebhook(secret)
			if verifies := verifier.Verify(sent.body, sent.header) == nil; verifies != want[i] {
				t.Errorf("after %d rotations, secret %d verifies: %t", len(secrets)-1, i, verifies)
			}
			team.Get("/changes").Omits(secret)
		}
	}
	rotate(`{"overlap_seconds": 3600}`, true, true)
	rotate(`{"overlap_seconds": 3600}`, true, true, true)
	rotate(`{}`, false, false, false, true)
	hook.Expect(http.StatusUnprocessableEntity, "POST /rotate", `{"overlap_seconds": -1}`)
}

func TestSlackHearsOfAChangedToolAsText(t *testing.T) {
	t.Parallel()
	team, upstream := stack.Start(t).SignUp(), stack.NewUpstream(t, "read")
	url, got := receiver(t, 0)
	hook, _ := team.Create("/webhooks", stack.Fields{"url": url, "format": "slack"})
	server := team.Register(upstream.URL)
	upstream.SetTools("read", "<!channel>")
	server.Expect(http.StatusOK, "POST /sync", nil)
	testenv.Eventually(t, "the message", func() bool { return len(got) > 0 })
	if body := string((<-got).body); !strings.Contains(body, "lt;!channel") || strings.Contains(body, `\u003c!channel`) {
		t.Errorf("Slack was sent %s", body)
	}
	hook.Get("/deliveries").Has("items.#", "1")
}

func TestAWebhookGoesThroughTheGuard(t *testing.T) {
	t.Parallel()
	team := stack.Start(t, func(c *config.Config) { c.AllowNetworks = "" }).SignUp()
	url, got := receiver(t, 0)
	team.Expect(http.StatusUnprocessableEntity, "POST /webhooks", stack.Fields{"url": url, "events": []string{"other"}})
	hook, _ := team.Create("/webhooks", stack.Fields{"url": url})
	hook.Expect(http.StatusAccepted, "POST /test", nil)
	testenv.Eventually(t, "the refusal", func() bool { return hook.Get("/deliveries").Text("items.0.error") != "" })
	if hook.Get("/deliveries").Omits("private-path"); len(got) > 0 {
		t.Error("a private address was reached")
	}
}

func TestWebhooksFilterAndSlackSaysWhoWantsToRunWhat(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	team, upstream := s.SignUp(), stack.NewUpstream(t, "delete_repository").URL
	server, other := team.Register(upstream), team.Register(upstream)
	slackURL, slack := receiver(t, 0)
	jsonURL, plain := receiver(t, 0)
	team.Create("/webhooks", stack.Fields{"url": slackURL, "format": "slack", "events": []string{}, "server_ids": []string{server.ID}})
	team.Create("/webhooks", stack.Fields{"url": jsonURL, "server_ids": []string{}})
	limits, _ := team.Create("/webhooks", stack.Fields{"url": jsonURL, "events": []string{"limit.reached"}})
	elsewhere, _ := team.Create("/webhooks", stack.Fields{"url": jsonURL, "server_ids": []string{other.Slug, other.ID}})
	s.SignUp().Expect(http.StatusUnprocessableEntity, "POST /webhooks", stack.Fields{"url": jsonURL, "server_ids": []string{server.ID}})
	other.Expect(http.StatusNoContent, "DELETE ", nil)
	elsewhere.Patch(stack.Fields{"server_ids": []string{other.ID}}).Has("server_ids", `["`+other.ID+`"]`)
	team.Browse(http.MethodGet, s.URL+"/orgs/"+team.Slug+"/webhooks/"+elsewhere.ID, "").Says("A deleted server", other.ID+`" checked`)

	server.Expect(http.StatusOK, "PUT /opening", stack.Fields{"policy_id": server.Policy(askToDelete).ID})
	ann := team.Member("member")
	agent := connectOwn(ann, server, "<!here>")
	next := func(from chan posted) string {
		testenv.Eventually(t, "a message", func() bool { return len(from) > 0 })
		return string((<-from).body)
	}
	agent.Call("delete_repository", `{"password":"hunter2","name":"<https://example.com|site>","pad":"`+strings.Repeat("&", 5000)+`"}`)
	blocks := gjson.Get(next(slack), "blocks.#.text").Array()
	for i, want := range []string{
		ann.Email + ", through the agent &lt;!here&gt;, asks to call delete_repository", "(destructive)",
		`{"password":"[masked]","name":"&lt;https://example.com|site&gt;"`, "/approvals/",
	} {
		if text := blocks[i].Get("text").Str; !strings.Contains(text, want) || len(text) > 3000 || (blocks[i].Get("type").Str == "plain_text") != (i < 3) {
			t.Errorf("block %d is %.200s, want %q", i, blocks[i].Raw, want)
		}
	}
	if body := next(plain); gjson.Get(body, "data.user_id").Str != ann.UserID || strings.Contains(body, "password") {
		t.Errorf("the JSON webhook was sent %.500s", body)
	}
	limits.Get("/deliveries").Has("items.#", "0")
	elsewhere.Get("/deliveries").Has("items.#", "0")

	server.Patch(stack.Fields{"log_arguments": "hash"})
	agent.Call("delete_repository", `{"name":"private"}`)
	if body := next(slack); strings.Contains(body, "private") {
		t.Errorf("Slack was sent %s", body)
	}

	s.SQL(`UPDATE outdated_nodes SET seen_at = now() + interval '1 hour'`)
	limits.Expect(http.StatusConflict, "PATCH ", stack.Fields{"server_ids": []string{server.ID}})
	limits.Expect(http.StatusConflict, "PATCH ", stack.Fields{"events": []string{}})
	server.Expect(http.StatusConflict, "PATCH ", stack.Fields{"log_results": true})
	elsewhere.Patch(stack.Fields{"paused": true})
}
