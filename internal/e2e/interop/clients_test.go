//go:build interop

package interop

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolgate/toolgate/internal/config"
	"github.com/toolgate/toolgate/internal/testenv"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

// scene is the reference server behind a Toolgate that allows only its tool echo.
type scene struct {
	*computer
	team   stack.Team
	server stack.Server
	grant  stack.Resource
	issued stack.Reply
}

func newScene(t *testing.T) scene {
	// Otherwise Toolgate would fetch the clients' metadata documents from the internet.
	offline := func(c *config.Config) { c.DynamicClientsOnly = true }
	s := scene{computer: newComputer(t), team: stack.Start(t, offline).SignUp()}
	s.server = s.team.Register(testenv.Everything(t), stack.Fields{"name": "jobs"})
	rules := s.server.Policy(`{"version":"1","default":"deny","hide_denied":true,"tools":{"echo":{}}}`)
	s.grant, s.issued = s.server.Create("/grants", stack.Fields{"name": "Laptop", "policy_id": rules.ID})
	return s
}

func (s scene) snippet(client string) string {
	return s.issued.Text(`setups.#(client=="` + client + `").text`)
}

var consentURL = regexp.MustCompile(`http://[\d.:]+/oauth/authorize\?[!-~]+`)

// allow does what the person does in the browser that a client has opened.
func (s scene) allow(client *program) {
	page := consentURL.FindString(client.await("/oauth/authorize?").said())
	s.team.Browse(http.MethodGet, page, "").Want(http.StatusOK)
	back := s.team.Browse(http.MethodPost, page, "grant="+s.grant.ID).Want(http.StatusSeeOther).Header.Get("Location")
	stack.Send(s.t, http.MethodGet, back, "")
	testenv.Eventually(s.t, "the client to redeem its code", func() bool { return s.grant.Get("/authorisations").Text("items.0.refreshed_at") != "" })
}

const (
	hello    = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`
	callEcho = ` --method tools/call --tool-name echo --tool-arg message=hello`
)

func TestClaudeCodeWithItsSnippet(t *testing.T) {
	s := newScene(t)
	s.run(s.snippet("claude-code") + " && claude mcp list").await(" Connected")
}

func TestClaudeCodeBySigningIn(t *testing.T) {
	s := newScene(t)
	// It signs in only on a terminal.
	login := s.start("claude mcp add --transport http jobs " + s.server.ProxyURL + " && script -qc 'stty cols 4000; claude mcp login jobs' /dev/null")
	s.allow(login)
	<-login.ended
	s.run("claude mcp list").await(" Connected")
}

// codexTools asks Codex's application server, which needs no account for that, which tools it has.
func (s scene) codexTools() {
	codex := s.start("codex app-server").send(`{"id":1,"method":"initialize","params":{"clientInfo":{"name":"test","version":"1"}}}`).await(`"id":1`)
	if codex.send(`{"method":"initialized"}`).send(`{"id":2,"method":"mcpServerStatus/list","params":{}}`).await(`"name":"echo"`); strings.Contains(codex.said(), "get-sum") {
		s.t.Error("Codex has a tool that the policy hides")
	}
}

func TestCodexWithItsSnippet(t *testing.T) {
	s := newScene(t)
	s.write(".codex/config.toml", s.snippet("codex"))
	s.codexTools()
}

func TestCodexBySigningIn(t *testing.T) {
	s := newScene(t)
	s.write(".codex/config.toml", fmt.Sprintf("mcp_oauth_credentials_store = \"file\"\n[mcp_servers.jobs]\nurl = %q", s.server.ProxyURL))
	login := s.start("codex mcp login jobs")
	s.allow(login)
	<-login.ended
	s.codexTools()
}

func TestGeminiCLIWithItsSnippet(t *testing.T) {
	s := newScene(t)
	s.run(s.snippet("gemini-cli") + " && gemini mcp list").await("- Connected")
}

func TestTheInspectorWithAToken(t *testing.T) {
	s := newScene(t)
	file := s.write("mcp.json", strings.Replace(s.snippet("vscode"), `"servers"`, `"mcpServers"`, 1))
	s.run("mcp-inspector --cli --config " + file + " --server jobs" + callEcho).await("Echo: hello")
	s.team.Decisions("tool=echo&outcome=ok", 1)
}

func TestTheInspectorBySigningIn(t *testing.T) {
	s := newScene(t)
	inspector := s.start("script -qc 'stty cols 4000; mcp-inspector --cli " + s.server.ProxyURL + " --transport http" + callEcho + "' /dev/null")
	s.allow(inspector)
	inspector.await("Echo: hello")
}

func (s scene) callOverStdio(remote *program) {
	remote.send(hello).await("serverInfo").send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	remote.send(`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"echo","arguments":{"message":"hello"}}}`).await("Echo: hello")
	remote.send(`{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"get-sum","arguments":{}}}`).await(`"id":3`)
	s.team.Decisions("code=default_deny", 1)
}

// startEntry runs a server of Claude Desktop's configuration.
func (c *computer) startEntry(entry gjson.Result) *program {
	c.env = append(c.env, "TOOLGATE_AUTH="+entry.Get("env.TOOLGATE_AUTH").Str)
	command := entry.Get("command").Str
	for _, argument := range entry.Get("args").Array() {
		command += " '" + argument.Str + "'"
	}
	return c.start(command)
}

func TestMCPRemoteWithClaudeDesktopsSnippet(t *testing.T) {
	s := newScene(t)
	s.callOverStdio(s.startEntry(stack.Reply{Body: s.snippet("claude-desktop")}.Get("mcpServers.jobs")))
}

func TestMCPRemoteBySigningIn(t *testing.T) {
	s := newScene(t)
	remote := s.start("mcp-remote " + s.server.ProxyURL + " --allow-http --transport http-only")
	s.allow(remote)
	s.callOverStdio(remote)
}
