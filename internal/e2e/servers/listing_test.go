package servers

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/toolgate/toolgate/internal/testenv/stack"
	"github.com/toolgate/toolgate/internal/upstream"
)

func TestAnEmptyCursorIsFollowedWhereItLeadsOn(t *testing.T) {
	t.Parallel()
	const first, refusal = `"result":{"tools":[{"name":"a"}],"nextCursor":""}`, `"error":{"code":-32602,"message":"Invalid cursor"}`
	for name, c := range map[string]struct {
		stateless bool
		status    int
		next      string
		want      int
	}{
		"it leads on":        {true, 200, `"result":{"tools":[{"name":"b"}]}`, 2},
		"an older revision":  {false, 200, `"result":{"tools":[{"name":"b"}]}`, 1},
		"it starts again":    {true, 200, first, 1},
		"it leads nowhere":   {true, 200, `"result":{"tools":[],"nextCursor":""}`, 1},
		"it is refused":      {true, 200, refusal, 1},
		"refused with a 400": {true, 400, refusal, 1},
	} {
		server := stack.NewUpstream(t)
		if c.stateless {
			server.Returns("server/discover", `{"resultType":"complete","supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`)
		}
		server.Handle("tools/list", func(w http.ResponseWriter, r stack.Received) {
			status, answer := http.StatusOK, first
			if r.Get("params.cursor").Raw == `""` {
				status, answer = c.status, c.next
			}
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, r.Get("id").Raw, answer)
		})
		listing, err := upstream.Scan(t.Context(), server.URL, nil)
		if err != nil || len(listing.Tools) != c.want || listing.Revision.Stateless() != c.stateless {
			t.Errorf("%s: got %s under %s, and %v; want %d tools", name, listing.Tools, listing.Revision, err, c.want)
		}
	}
}

func TestPromptsAndResourcesAreReadToTheirEndAndNoFurther(t *testing.T) {
	t.Parallel()
	server := stack.NewUpstream(t)
	server.Returns("server/discover", `{"resultType":"complete","supportedVersions":["2026-07-28"],"capabilities":{"tools":{},"prompts":{},"resources":{}}}`)
	for method, pages := range map[string]map[string]string{ // by the cursor's JSON
		"prompts/list":             {``: `{"prompts":[{"name":"a"}],"nextCursor":""}`, `""`: `{"prompts":[{"name":"b"}]}`},
		"resources/list":           {``: `{"resources":[{"uri":"x:a"}],"nextCursor":""}`, `""`: `{"resources":[{"uri":"x:a"}],"nextCursor":""}`},
		"resources/templates/list": {``: `{"resourceTemplates":[{"uriTemplate":"x:{a}"}],"nextCursor":"1"}`, `"1"`: `{"resourceTemplates":[],"nextCursor":"1"}`},
	} {
		server.Handle(method, func(w http.ResponseWriter, r stack.Received) { r.Answer(w, pages[r.Get("params.cursor").Raw]) })
	}
	listing, err := upstream.Scan(t.Context(), server.URL, nil)
	got := slices.Concat(listing.Offers.Prompts, listing.Offers.Resources, listing.Offers.Templates)
	if want := []string{"a", "b", "x:a", "x:{a}"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
	if asked := len(server.Seen("resources/templates/list")); asked != 2 {
		t.Errorf("a cursor that loops was followed for %d pages", asked)
	}
}

func TestAServerThatIgnoresOrChokesOnWhatItDoesNotKnowIsListed(t *testing.T) {
	t.Parallel()
	type handler = func(http.ResponseWriter, stack.Received)
	silence := func(_ http.ResponseWriter, r stack.Received) { <-r.Context().Done() }
	reply := func(status int, media, body string) handler {
		return func(w http.ResponseWriter, _ stack.Received) {
			w.Header().Set("Content-Type", media)
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		}
	}
	var all sync.WaitGroup
	defer all.Wait()
	for _, method := range []string{"server/discover", "notifications/initialized", "prompts/list", "resources/list", http.MethodDelete} {
		for name, answer := range map[string]handler{
			"silence": silence, "a silent stream": func(w http.ResponseWriter, r stack.Received) { stack.Stream(w, ": open\n\n"); silence(w, r) },
			"202": reply(202, "", ""), "400": reply(400, "text/plain", "what?"), "500": reply(500, "text/plain", "crash"),
			"a page": reply(200, "text/html", "<p>"), "no JSON": reply(200, "application/json", ""),
			"no id": reply(200, "application/json", `{"jsonrpc":"2.0","id":null,"error":{"code":-32601,"message":"?"}}`),
		} {
			server := stack.NewUpstream(t, "read")
			server.Handle("initialize", func(w http.ResponseWriter, r stack.Received) {
				w.Header().Set("Mcp-Session-Id", "one")
				r.Answer(w, `{"protocolVersion":"2025-06-18","capabilities":{"tools":{},"prompts":{},"resources":{}}}`)
			})
			server.Handle(method, answer)
			all.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), 8*time.Second)
				defer cancel()
				if listing, err := upstream.Scan(ctx, server.URL, nil); err != nil || len(listing.Tools) != 1 || ctx.Err() != nil {
					t.Errorf("%s to %s: got %s and %v; the deadline: %v", name, method, listing.Tools, err, ctx.Err())
				}
			})
		}
	}
}

func TestASlowServerThatKnowsNoInitializeIsAskedAgain(t *testing.T) {
	t.Parallel()
	server := stack.NewUpstream(t, "read")
	server.Handle("initialize", func(w http.ResponseWriter, _ stack.Received) { w.WriteHeader(http.StatusBadRequest) })
	server.Handle("server/discover", func(w http.ResponseWriter, r stack.Received) {
		if len(server.Seen("initialize")) == 0 {
			<-r.Context().Done()
			return
		}
		r.Answer(w, `{"resultType":"complete","supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`)
	})
	ctx, cancel := context.WithTimeout(t.Context(), 8*time.Second)
	defer cancel()
	if listing, err := upstream.Scan(ctx, server.URL, nil); err != nil || len(listing.Tools) != 1 || !listing.Revision.Stateless() {
		t.Errorf("got %s under %s, and %v", listing.Tools, listing.Revision, err)
	}
}

func TestAListingStaysOnTheNodeThatABalancersCookieNames(t *testing.T) {
	t.Parallel()
	server := stack.NewUpstream(t, "read")
	server.Handle("initialize", func(w http.ResponseWriter, r stack.Received) {
		w.Header().Set("Set-Cookie", "node=2; Path=/; HttpOnly")
		r.Answer(w, `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}`)
	})
	for i, c := range []struct {
		configured map[string]string
		want       string
	}{{nil, "node=2"}, {map[string]string{"Cookie": "own=1"}, "own=1"}} {
		if _, err := upstream.Scan(t.Context(), server.URL, c.configured); err != nil {
			t.Fatal(err)
		}
		if got := server.Seen("tools/list")[i].Header.Values("Cookie"); !slices.Equal(got, []string{c.want}) {
			t.Errorf("the server was sent %q, want %s", got, c.want)
		}
	}
}
