package stack

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// Agent holds a grant's token, and speaks MCP to its proxy URL.
type Agent struct {
	Grant               Resource
	AgentID, URL, Token string

	header []string
	t      testing.TB
}

// Via returns the agent as it would call through the node at base.
func (a Agent) Via(base string) Agent {
	_, slugs, _ := strings.Cut(a.URL, "/mcp/")
	a.URL = base + "/mcp/" + slugs
	return a
}

// With returns the agent sending these headers too. See [Open].
func (a Agent) With(header ...string) Agent {
	a.header = slices.Concat(a.header, header)
	return a
}

// In returns the agent reporting to a subtest.
func (a Agent) In(t testing.TB) Agent {
	a.t = t
	return a
}

// Header is what the agent sends with every request, in the form that [Open] takes.
func (a Agent) Header() []string {
	return append([]string{
		"Authorization", "Bearer " + a.Token, "Content-Type", "application/json", "Accept", "application/json, text/event-stream",
	}, a.header...)
}

// Post sends body as it is.
func (a Agent) Post(body string) Reply {
	a.t.Helper()
	return Send(a.t, http.MethodPost, a.URL, body, a.Header()...)
}

// Request sends a request with the id 1.
func (a Agent) Request(method, params string) Reply {
	a.t.Helper()
	return a.Post(`{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":` + cmp.Or(params, "{}") + `}`)
}

// Call calls a tool. arguments is a JSON object, or empty.
func (a Agent) Call(tool, arguments string) Reply {
	a.t.Helper()
	return a.Post(CallBody(a.t, tool, arguments))
}

// CallBody is the message that [Agent.Call] sends.
func CallBody(t testing.TB, tool, arguments string) string {
	name := strings.Trim(JSON(t, []string{tool}), "[]")
	return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":` + name + `,"arguments":` + cmp.Or(arguments, "{}") + `}}`
}

// Initialize does the handshake, and returns the agent within the new session.
func (a Agent) Initialize() Agent {
	a.t.Helper()
	hello := a.Request("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`).Want(http.StatusOK)
	a = a.With("Mcp-Session-Id", hello.Header.Get("Mcp-Session-Id"), "Mcp-Protocol-Version", hello.Text("result.protocolVersion"))
	a.Post(`{"jsonrpc":"2.0","method":"notifications/initialized"}`).Want(http.StatusAccepted)
	return a
}

// Connect opens a session with the official Go SDK's client. options may be nil.
func (a Agent) Connect(options *sdk.ClientOptions) *sdk.ClientSession {
	a.t.Helper()
	return a.ConnectAs("", options)
}

// ConnectAs is [Agent.Connect] for a client whose newest revision is this one.
func (a Agent) ConnectAs(revision string, options *sdk.ClientOptions) *sdk.ClientSession {
	a.t.Helper()
	transport := &sdk.StreamableClientTransport{Endpoint: a.URL, HTTPClient: &http.Client{Transport: bearer(a.Token)}}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, options).Connect(a.t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: revision})
	check(a.t, err)
	a.t.Cleanup(func() { _ = session.Close() })
	return session
}

type bearer string

func (token bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+string(token))
	return client.Transport.RoundTrip(request)
}
