package stack

import (
	"context"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate/toolgate/internal/config"
	"github.com/toolgate/toolgate/internal/testenv"
)

// AtHub returns the agent as it calls the organisation's URL, with a token of its own.
func (team Team) AtHub(agentID string) Agent {
	team.t.Helper()
	issued := team.Do(http.MethodPost, "/agents/"+agentID+"/token", Fields{})
	if issued.Status/100 != 2 {
		team.t.Fatalf("issuing an agent's token: %s", issued.Text("detail"))
	}
	return Agent{AgentID: agentID, URL: issued.Text("url"), Token: issued.Text("token"), t: team.t}
}

// Tool is the name of one of the server's tools or prompts at the organisation's URL.
func (s Server) Tool(name string) string { return s.Slug + "__" + name }

// OneURL is an agent with grants on three servers that each have the tool echo, behind two nodes that take turns.
type OneURL struct {
	Team Team
	// Servers are named stateless, sessions and bridged, and are so.
	Servers []Server
	AgentID string

	stack    *Stack
	balancer *Balancer
	second   *Node
}

// StartOneURL starts them all.
func StartOneURL(t testing.TB, options ...func(*config.Config)) *OneURL {
	o := &OneURL{balancer: Alternate(t)}
	o.stack = Start(t, append(options, func(c *config.Config) { c.GatewayURL = o.balancer.URL })...)
	o.Team, o.second = o.stack.SignUp(), o.stack.AddGateway()
	o.balancer.Use(o.stack.URL, o.second.URL)
	bridged := o.Team.RegisterBridged(Fields{"name": "bridged"})
	o.Servers = []Server{o.Team.Register(statelessEcho(t), Fields{"name": "stateless"}), o.Team.Register(testenv.Everything(t), Fields{"name": "sessions"}), bridged.Server}
	bridged.Run(t, o.stack.URL, "node", filepath.Join(testenv.Root(t), "internal/testenv/node_modules/@modelcontextprotocol/server-everything/dist/index.js"), "stdio")
	for _, server := range o.Servers {
		o.AgentID = server.Agent(AllowAll, Fields{"agent": "everywhere"}).AgentID
	}
	return o
}

// ReplaceNode puts a new node in place of the second.
func (o *OneURL) ReplaceNode() {
	old := o.second
	o.second = o.stack.AddGateway()
	o.balancer.Use(o.stack.URL, o.second.URL)
	old.Stop()
}

func statelessEcho(t testing.TB) string {
	server := sdk.NewServer(&sdk.Implementation{Name: "echo", Version: "1"}, nil)
	sdk.AddTool(server, &sdk.Tool{Name: "echo"}, func(_ context.Context, _ *sdk.CallToolRequest, in struct {
		Message string `json:"message"`
	}) (*sdk.CallToolResult, any, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "Echo: " + in.Message}}}, nil, nil
	})
	listener := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: true}))
	t.Cleanup(listener.Close)
	return listener.URL
}
