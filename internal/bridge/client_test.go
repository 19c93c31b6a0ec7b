package bridge_test

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolgate/toolgate/internal/bridge"
	"github.com/toolgate/toolgate/internal/mcp"
)

// serve starts a bridge, by default in front of the job server, and returns its URL.
func serve(t *testing.T, o bridge.Options) string {
	t.Helper()
	if o.URL == "" && o.Command == nil {
		o.Command = []string{os.Args[0], "serve"}
	}
	o.Stderr, o.Log = cmp.Or(o.Stderr, io.Discard), slog.New(slog.DiscardHandler)
	b := must(bridge.New(o))
	server := httptest.NewServer(must(bridge.Guard("127.0.0.1:0", ""))(b))
	t.Cleanup(func() { b.Close(); server.Close() })
	return server.URL + "/mcp"
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %.300v, want %.300v", fmt.Sprint(got), fmt.Sprint(want))
	}
}

func contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %.300q, want %q in it", got, want)
	}
}

// A client writes its own messages, so that a test chooses the ids. With no session it speaks 2026-07-28.
type client struct {
	t            *testing.T
	url, session string
	token        string
	hello        gjson.Result
}

func connect(t *testing.T, url, capabilities string) *client {
	c := &client{t: t, url: url}
	r := c.post(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":` + capabilities + `,"clientInfo":{"name":"test","version":"1"}}}`)
	c.hello, c.session = r.next(), r.header.Get(mcp.HeaderSession)
	c.post(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return c
}

type reply struct {
	status int
	header http.Header
	body   io.ReadCloser
	events *mcp.EventReader
}

func (c *client) do(method, body string, headers ...string) *reply {
	request := must(http.NewRequestWithContext(c.t.Context(), method, c.url, strings.NewReader(body)))
	headers = append([]string{"Content-Type", mcp.MediaJSON, "Accept", "application/json, text/event-stream", mcp.HeaderSession, c.session, "Authorization", c.token}, headers...)
	for i := 0; i < len(headers); i += 2 {
		if headers[i+1] != "" {
			request.Header.Set(headers[i], headers[i+1])
		}
	}
	request.Host = request.Header.Get("Host")
	response := must(http.DefaultClient.Do(request)) //nolint:bodyclose // the test's context closes it
	r := &reply{status: response.StatusCode, header: response.Header, body: response.Body}
	if strings.HasPrefix(r.header.Get("Content-Type"), mcp.MediaSSE) {
		r.events = mcp.NewEventReader(r.body, 64<<20)
	}
	return r
}

func (c *client) post(body string, headers ...string) *reply {
	return c.do(http.MethodPost, body, headers...)
}

// request always uses the id 7 and the progress token "p".
func (c *client) request(method, params string) *reply {
	meta, headers := `"progressToken":"p"`, []string(nil)
	if c.session == "" {
		meta += `,"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}`
		headers = []string{mcp.HeaderRevision, "2026-07-28", mcp.HeaderMethod, method, mcp.HeaderName, gjson.Get("{"+params+"}", "name").Str}
	}
	return c.post(fmt.Sprintf(`{"jsonrpc":"2.0","id":7,"method":%q,"params":{"_meta":{%s},%s}}`, method, meta, params), headers...)
}

func (c *client) begin(tool, arguments string) *reply {
	return c.request("tools/call", fmt.Sprintf(`"name":%q,"arguments":%s`, tool, arguments))
}

func (c *client) call(tool string) string { return c.begin(tool, "{}").outcome() }

// next returns the next message, or nothing at the end of the reply.
func (r *reply) next() gjson.Result {
	if r.events == nil {
		return gjson.ParseBytes(must(io.ReadAll(r.body)))
	}
	for {
		if event, err := r.events.Next(); err != nil || len(event.Data) > 0 {
			return gjson.ParseBytes(event.Data)
		}
	}
}

// outcome skips to the response, and returns its text or its error's.
func (r *reply) outcome() string {
	m := r.next()
	for m.Get("method").Exists() {
		m = r.next()
	}
	return m.Get("result.content.0.text").Str + m.Get("error.message").Str
}
