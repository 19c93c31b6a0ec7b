package control

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

// ProxyAccess is what a client needs to reach one server.
type ProxyAccess struct{ Name, URL, Token string }

// ClientSetup is text to paste into one kind of client.
type ClientSetup struct {
	Client string `json:"client" enum:"claude-code,claude-desktop,cursor,vscode,codex,curl"`
	Title  string `json:"title"`
	Where  string `json:"where" doc:"What to do with the text"`
	Text   string `json:"text"`
}

const curlHello = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"curl","version":"1"}}}`

type serverEntry struct {
	Type    string            `json:"type,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
}

// ClientSetups returns, for each well-known client, one configuration that has all the servers.
func ClientSetups(servers []ProxyAccess) []ClientSetup {
	var claude, codex, curl []string
	desktop, cursor, vscode := map[string]serverEntry{}, map[string]serverEntry{}, map[string]serverEntry{}
	for _, s := range servers {
		bearer := "Bearer " + s.Token
		headers, header := map[string]string{"Authorization": bearer}, ShellWord("Authorization: "+bearer)
		cursor[s.Name] = serverEntry{URL: s.URL, Headers: headers}
		vscode[s.Name] = serverEntry{Type: "http", URL: s.URL, Headers: headers}

		// Claude Desktop's file can only start programs, and on Windows splits their arguments at spaces.
		args := []string{"-y", "mcp-remote", s.URL, "--transport", "http-only", "--header", "Authorization:${TOOLGATE_AUTH}"}
		if strings.HasPrefix(s.URL, "http:") {
			args = append(args, "--allow-http")
		}
		desktop[s.Name] = serverEntry{Command: "npx", Args: args, Env: map[string]string{"TOOLGATE_AUTH": bearer}}

		// --header takes every word after it, so it comes last.
		claude = append(claude, fmt.Sprintf("claude mcp add --transport http %s \\\n  %s \\\n  --header %s", ShellWord(s.Name), ShellWord(s.URL), header))
		codex = append(codex, fmt.Sprintf("[mcp_servers.%s]\nurl = %s\nhttp_headers = { Authorization = %s }", tomlString(s.Name), tomlString(s.URL), tomlString(bearer)))
		curl = append(curl, strings.Join([]string{
			"curl -i", ShellWord(s.URL), "-H " + header, "-H 'Content-Type: application/json'",
			"-H 'Accept: application/json, text/event-stream'", "-d " + ShellWord(curlHello),
		}, " \\\n  "))
	}
	return []ClientSetup{
		{"claude-code", "Claude Code", "Run this in your project, or add --scope user for every project.", strings.Join(claude, "\n")},
		{"claude-desktop", "Claude Desktop", "Merge this into claude_desktop_config.json; it needs Node.js. Or add the proxy URL as a custom connector and sign in, with no token.", serversJSON("mcpServers", desktop)},
		{"cursor", "Cursor", "Merge this into ~/.cursor/mcp.json.", serversJSON("mcpServers", cursor)},
		{"vscode", "VS Code", "Run “MCP: Open User Configuration” and merge this into mcp.json.", serversJSON("servers", vscode)},
		{"codex", "Codex", "Add this to ~/.codex/config.toml.", strings.Join(codex, "\n\n")},
		{"curl", "curl", "Run this to see the server answer a handshake.", strings.Join(curl, "\n\n")},
	}
}

func serversJSON(key string, entries map[string]serverEntry) string {
	text, _ := json.MarshalIndent(map[string]map[string]serverEntry{key: entries}, "", "  ") // Strings always marshal.
	return string(text)
}

var plainWord = regexp.MustCompile(`^[A-Za-z0-9_./:-]+$`)

// ShellWord makes text one word of a POSIX shell command.
func ShellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// tomlString uses JSON's escapes, which TOML shares. TOML also forbids a raw DEL.
func tomlString(text string) string {
	quoted, _ := json.Marshal(text) // A string always marshals.
	return strings.ReplaceAll(string(quoted), "\x7f", `\u007f`)
}
