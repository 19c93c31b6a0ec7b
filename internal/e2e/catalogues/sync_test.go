package catalogues

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/toolgate/toolgate/internal/config"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

func TestEveryPageAndEveryFieldIsCatalogued(t *testing.T) {
	t.Parallel()
	upstream := stack.NewUpstream(t)
	upstream.Handle("tools/list", func(w http.ResponseWriter, r stack.Received) {
		page, next := r.Get("params.cursor").Int(), ""
		if page < 4 {
			next = fmt.Sprintf(`,"nextCursor":"%d"`, page+1)
		}
		r.Answer(w, fmt.Sprintf(`{"tools":[{"name":"t%d","inputSchema":{},"x-vendor":12345678901234567890}]%s}`, page, next))
	})
	server := stack.Start(t).SignUp().Register(upstream.URL)
	server.Get("").Has("status", "ok", "tool_count", "5", "reported_name", "scripted")
	server.Get("/tools").Has("items.#.name", `["t0","t1","t2","t3","t4"]`, "items.4.definition.x-vendor", "12345678901234567890")
}

func TestOddToolsCanBeViewedNamedAndCalled(t *testing.T) {
	t.Parallel()
	names := []string{"get-user-info", "a__b", "_x", "a.b", "a/b", "Summarize Report", "50%", "größe"}
	long := `{"name":"long","description":"` + strings.Repeat("word ", 10_000) + `\u0000\ud800","inputSchema":{}}`
	upstream := stack.NewUpstream(t, append([]string{long, "a.b", `{"description":"no name"}`}, names...)...)
	server := stack.Start(t).SignUp().Register(upstream.URL)
	server.Get("").Has("status", "ok", "tool_count", "9").Says("a tool has no name")
	for _, name := range append(names, "long") {
		server.Get("/tools/"+url.PathEscape(name)).Has("name", name)
		server.Agent(fmt.Sprintf(`{"version":"1","default":"deny","tools":{%q:{}}}`, name)).Call(name, "").Decided("allowed")
	}
}

func TestAFailedSyncSaysWhyAndKeepsTheCatalogue(t *testing.T) {
	t.Parallel()
	upstream := stack.NewUpstream(t, "kept")
	server := stack.Start(t).SignUp().Register(upstream.URL)
	answer := func(result string) func(http.ResponseWriter, stack.Received) {
		return func(w http.ResponseWriter, r stack.Received) { r.Answer(w, result) }
	}
	for cause, handler := range map[string]func(http.ResponseWriter, stack.Received){
		"cursor loops":     answer(`{"tools":[],"nextCursor":"again"}`),
		"cannot be read":   answer(`{}`),
		"over 10000 tools": answer(`{"tools":[` + strings.Repeat(`{"name":"t"},`, 10_000) + `{"name":"t"}]}`),
		"over 32 MiB":      answer(`{"tools":[{"name":"t","description":"` + strings.Repeat("x", 33<<20) + `"}]}`),
		"401 Unauthorized": func(w http.ResponseWriter, _ stack.Received) { w.WriteHeader(http.StatusUnauthorized) },
		"another origin": func(w http.ResponseWriter, r stack.Received) {
			http.Redirect(w, r.Request, stack.NewUpstream(t).URL, http.StatusTemporaryRedirect)
		},
	} {
		upstream.Handle("tools/list", handler)
		server.Do(http.MethodPost, "/sync", nil)
		server.Get("").Has("status", "error").Says(cause)
		server.Get("/tools").Has("items.#.name", `["kept"]`, "items.0.status", "accepted")
	}
}

func TestALoopbackServerIsRefusedUnlessAllowed(t *testing.T) {
	t.Parallel()
	upstream := stack.NewUpstream(t, "read")
	server := stack.Start(t, func(c *config.Config) { c.AllowNetworks = "" }).SignUp().Register(upstream.URL)
	server.Get("").Has("status", "error").Says("TOOLGATE_ALLOW_NETWORKS")
	server.Agent(stack.AllowAll).Call("read", "").Says("TOOLGATE_ALLOW_NETWORKS")
	if seen := upstream.Seen(""); len(seen) > 0 {
		t.Errorf("the server was reached %d times", len(seen))
	}
}
