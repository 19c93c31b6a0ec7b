//go:build interop

package interop

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/toolgate/toolgate/internal/config"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

type oneURL struct {
	*computer
	*stack.OneURL
	issued stack.Reply
}

func newOneURL(t *testing.T) oneURL {
	s := oneURL{computer: newComputer(t), OneURL: stack.StartOneURL(t, func(c *config.Config) { c.DynamicClientsOnly = true })}
	s.issued = s.Team.Expect(http.StatusOK, "POST /agents/"+s.AgentID+"/token", nil)
	return s
}

func (s oneURL) snippet(client string) string {
	return s.issued.Text(`clients.#(client=="` + client + `").text`)
}

// callEach calls every server's echo, before and after a node is replaced.
func (s oneURL) callEach(call func(tool, message string)) {
	for _, round := range []string{"before", "after"} {
		for _, server := range s.Servers {
			call(server.Tool("echo"), round+"-"+server.Slug)
		}
		s.ReplaceNode()
	}
	s.Team.Decisions("tool=echo&outcome=ok", 6)
}

// These two call a tool only for a model, which needs an account.
func TestClaudeCodeAndGeminiCLIConnectAtOneURL(t *testing.T) {
	s := newOneURL(t)
	for client, program := range map[string]string{"claude-code": "claude", "gemini-cli": "gemini"} {
		s.run(s.snippet(client) + " && " + program + " mcp list").await(" Connected")
		s.ReplaceNode()
		s.run(program + " mcp list").await(" Connected")
	}
}

func TestCodexAtOneURL(t *testing.T) {
	s := newOneURL(t)
	s.write(".codex/config.toml", s.snippet("codex"))
	codex := s.start("codex app-server").send(`{"id":1,"method":"initialize","params":{"clientInfo":{"name":"test","version":"1"}}}`).await(`"id":1`)
	codex.send(`{"method":"initialized"}`).send(`{"id":2,"method":"thread/start","params":{}}`).await(`"id":2`)
	_, rest, _ := strings.Cut(codex.said(), `"thread":{"id":"`)
	thread, _, _ := strings.Cut(rest, `"`)
	s.callEach(func(tool, message string) {
		const call = `{"id":%[1]q,"method":"mcpServer/tool/call","params":{"threadId":%q,"server":%q,"tool":%q,"arguments":{"message":%[1]q}}}`
		codex.send(fmt.Sprintf(call, message, thread, s.Team.Slug, tool)).await("Echo: " + message)
	})
}

func TestTheInspectorAtOneURL(t *testing.T) {
	s := newOneURL(t)
	file := s.write("mcp.json", strings.Replace(s.snippet("vscode"), `"servers"`, `"mcpServers"`, 1))
	s.callEach(func(tool, message string) {
		s.run("mcp-inspector --cli --config " + file + " --server " + s.Team.Slug + " --method tools/call --tool-name " + tool + " --tool-arg message=" + message).await("Echo: " + message)
	})
}

func TestMCPRemoteAtOneURL(t *testing.T) {
	s := newOneURL(t)
	remote := s.startEntry(stack.Reply{Body: s.snippet("claude-desktop")}.Get("mcpServers." + s.Team.Slug))
	remote.send(hello).await("serverInfo").send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	s.callEach(func(tool, message string) {
		const call = `{"jsonrpc":"2.0","id":%[1]q,"method":"tools/call","params":{"name":%q,"arguments":{"message":%[1]q}}}`
		remote.send(fmt.Sprintf(call, message, tool)).await("Echo: " + message)
	})
}
