package stack

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// Received is a request that reached an [Upstream].
type Received struct {
	*http.Request
	Text string
}

// Get reads a gjson path from the request's body.
func (r Received) Get(path string) gjson.Result { return gjson.Get(r.Text, path) }

// Response is the JSON-RPC response to the request, with this result.
func (r Received) Response(result string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, r.Get("id").Raw, result)
}

// Answer sends result as a JSON reply.
func (r Received) Answer(w http.ResponseWriter, result string) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, r.Response(result))
}

// Stream sends text at once, as part of an event stream.
func Stream(w http.ResponseWriter, text string) {
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = io.WriteString(w, text)
	_ = http.NewResponseController(w).Flush()
}

// Upstream is an MCP server that remembers what it was sent, and whose every byte a test can choose.
type Upstream struct {
	URL string
	// Close stops the server.
	Close func()

	mu       sync.Mutex
	received []Received
	tools    string
	handlers map[string]func(http.ResponseWriter, Received)
}

// NewUpstream starts a server of revision 2025-11-25 with these tools: see [Upstream.SetTools].
// It answers every call with the text "done".
func NewUpstream(t testing.TB, tools ...string) *Upstream {
	u := &Upstream{handlers: map[string]func(http.ResponseWriter, Received){}}
	u.SetTools(tools...)
	u.handlers[""] = u.answer
	server := httptest.NewServer(u)
	u.URL, u.Close = server.URL+"/mcp", func() { server.CloseClientConnections(); server.Close() }
	t.Cleanup(u.Close)
	return u
}

// Observe puts an [Upstream] in front of the real server at target, to see what reaches it.
func Observe(t testing.TB, target string) *Upstream {
	behind, err := url.Parse(target)
	check(t, err)
	proxy := &httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.Out.URL, r.Out.Host = behind, behind.Host },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
	u := NewUpstream(t)
	u.Handle("", func(w http.ResponseWriter, r Received) { proxy.ServeHTTP(w, r.Request) })
	return u
}

// SetTools replaces the tools. Each is a name, or a whole definition in JSON.
func (u *Upstream) SetTools(tools ...string) {
	definitions := slices.Clone(tools)
	for i, tool := range tools {
		if !strings.HasPrefix(tool, "{") {
			definitions[i] = fmt.Sprintf(`{"name":%q,"inputSchema":{"type":"object"}}`, tool)
		}
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.tools = "[" + strings.Join(definitions, ",") + "]"
}

// Handle answers a JSON-RPC method, or "GET" or "DELETE", or with "" all that has no handler.
func (u *Upstream) Handle(method string, handler func(http.ResponseWriter, Received)) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.handlers[method] = handler
}

// Returns makes result the answer to a method.
func (u *Upstream) Returns(method, result string) {
	u.Handle(method, func(w http.ResponseWriter, r Received) { r.Answer(w, result) })
}

// Seen returns the requests for a method, or for "GET" or "DELETE", or with "" all of them.
func (u *Upstream) Seen(method string) []Received {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(u.received), func(r Received) bool { return method != "" && r.kind() != method })
}

// Calls is how many tool calls have arrived.
func (u *Upstream) Calls() int { return len(u.Seen("tools/call")) }

func (r Received) kind() string {
	if r.Method != http.MethodPost {
		return r.Method
	}
	return r.Get("method").String()
}

func (u *Upstream) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	request.Body = io.NopCloser(bytes.NewReader(body))
	r := Received{Request: request, Text: string(body)}
	u.mu.Lock()
	u.received = append(u.received, r)
	handler, ok := u.handlers[r.kind()]
	if !ok {
		handler = u.handlers[""]
	}
	u.mu.Unlock()
	handler(w, r)
}

func (u *Upstream) answer(w http.ResponseWriter, r Received) {
	switch method := r.kind(); {
	case r.Method != http.MethodPost:
		w.WriteHeader(http.StatusMethodNotAllowed)
	case method == "" || !r.Get("id").Exists():
		w.WriteHeader(http.StatusAccepted)
	case method == "server/discover":
		w.WriteHeader(http.StatusBadRequest)
	case method == "initialize":
		w.Header().Set("Mcp-Session-Id", unique("session"))
		r.Answer(w, `{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"scripted","version":"1.0"}}`)
	case method == "tools/list":
		u.mu.Lock()
		defer u.mu.Unlock()
		r.Answer(w, `{"tools":`+u.tools+`}`)
	case method == "tools/call":
		r.Answer(w, `{"content":[{"type":"text","text":"done"}]}`)
	default:
		r.Answer(w, `{}`)
	}
}
