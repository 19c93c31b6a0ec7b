package control

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/toolgate/toolgate/internal/egress"
)

// ProxyAccess is what a client needs to reach one server. With no token, a person signs in.
type ProxyAccess struct{ Name, URL, Token string }

// Setup is text to paste into one kind of client.
type Setup struct {
	Client string `json:"client" doc:"claude-code, claude-desktop, cursor, vscode, codex, gemini-cli or curl. Later releases may add more"`
	Title  string `json:"title"`
	Where  string `json:"where" doc:"What to do with the text"`
	Text   string `json:"text"`
}

// ClientSetup is a Setup for one of a fixed list of clients, which programs may rely on.
type ClientSetup struct {
	Client string `json:"client" enum:"claude-code,claude-desktop,cursor,vscode,codex,curl"`
	Title  string `json:"title"`
	Where  string `json:"where" doc:"What to do with the text"`
	Text   string `json:"text"`
}

func forFixedClients(setups []Setup) (fixed []ClientSetup) {
	for _, setup := range setups {
		if setup.Client != "gemini-cli" {
			fixed = append(fixed, ClientSetup(setup))
		}
	}
	return fixed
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

// Setups returns, for each well-known client, one configuration that has all the servers. Either all of them have a token, or none.
func Setups(servers []ProxyAccess) []Setup {
	var claude, gemini, codex, curl []string
	desktop, cursor, vscode := map[string]serverEntry{}, map[string]serverEntry{}, map[string]serverEntry{}
	for _, s := range servers {
		bearer := "Bearer " + s.Token
		header := ShellWord("Authorization: " + bearer)
		// Claude Desktop's file can only start programs, and on Windows splits their arguments at spaces.
		args := []string{"-y", "mcp-remote", s.URL, "--transport", "http-only"}
		var headers, env map[string]string
		var flag, setting string
		if s.Token != "" {
			headers, env = map[string]string{"Authorization": bearer}, map[string]string{"TOOLGATE_AUTH": bearer}
			args = append(args, "--header", "Authorization:${TOOLGATE_AUTH}")
			// --header takes every word after it, so it comes last.
			flag, setting = " \\\n  --header "+header, "\nhttp_headers = { Authorization = "+tomlString(bearer)+" }"
		}
		if strings.HasPrefix(s.URL, "http:") {
			args = append(args, "--allow-http")
		}
		cursor[s.Name] = serverEntry{URL: s.URL, Headers: headers}
		vscode[s.Name] = serverEntry{Type: "http", URL: s.URL, Headers: headers}
		desktop[s.Name] = serverEntry{Command: "npx", Args: args, Env: env}
		claude = append(claude, fmt.Sprintf("claude mcp add --transport http %s \\\n  %s%s", ShellWord(s.Name), ShellWord(s.URL), flag))
		gemini = append(gemini, fmt.Sprintf("gemini mcp add --scope user --transport http %s \\\n  %s%s", ShellWord(s.Name), ShellWord(s.URL), flag))
		codex = append(codex, fmt.Sprintf("[mcp_servers.%s]\nurl = %s%s", tomlString(s.Name), tomlString(s.URL), setting))
		curl = append(curl, strings.Join([]string{
			"curl -i", ShellWord(s.URL), "-H " + header, "-H 'Content-Type: application/json'",
			"-H 'Accept: application/json, text/event-stream'", "-d " + ShellWord(curlHello),
		}, " \\\n  "))
	}
	setups := []Setup{
		{"claude-code", "Claude Code", "Run this in your project, or add --scope user for every project.", strings.Join(claude, "\n")},
		{"claude-desktop", "Claude Desktop", "Merge this into claude_desktop_config.json; it needs Node.js." + connectorAdvice(servers), serversJSON("mcpServers", desktop)},
		{"cursor", "Cursor", "Merge this into ~/.cursor/mcp.json.", serversJSON("mcpServers", cursor)},
		{"vscode", "VS Code", "Run “MCP: Open User Configuration” and merge this into mcp.json.", serversJSON("servers", vscode)},
		{"codex", "Codex", "Add this to ~/.codex/config.toml.", strings.Join(codex, "\n\n")},
		{"gemini-cli", "Gemini CLI", "Run this once. Gemini CLI connects only in folders that you have told it to trust.", strings.Join(gemini, "\n")},
		{"curl", "curl", "Run this to see the server answer a handshake.", strings.Join(curl, "\n\n")},
	}
	if len(servers) > 0 && servers[0].Token == "" {
		return forSigningIn(setups, servers[0].Name)
	}
	return setups
}

// forSigningIn adds how each client starts its sign-in, and leaves out curl, which has none.
func forSigningIn(setups []Setup, name string) []Setup {
	steps := map[string]string{"claude-code": "Then run “claude mcp login " + name + "”.", "codex": "Then run “codex mcp login " + name + "”.", "gemini-cli": "Then enter “/mcp auth " + name + "”."}
	setups = slices.DeleteFunc(setups, func(setup Setup) bool { return setup.Client == "curl" })
	for i, setup := range setups {
		setups[i].Where += " " + cmp.Or(steps[setup.Client], "Sign in when it asks.")
	}
	return setups
}

var privateName = regexp.MustCompile(`(?i)^[^.]*$|\.(local|localhost|localdomain|internal|intranet|lan|corp|home|home\.arpa|svc|test)\.?$`)

// connectorAdvice offers a custom connector only where one could work: Anthropic's cloud calls it, and
// not the person's computer.
func connectorAdvice(servers []ProxyAccess) string {
	for _, server := range servers {
		address, err := url.Parse(server.URL)
		if err != nil || address.Scheme != "https" || privateName.MatchString(address.Hostname()) {
			return ""
		}
		if ip, err := netip.ParseAddr(address.Hostname()); err == nil && new(egress.Guard).Check("", ip) != nil {
			return ""
		}
	}
	return " If this gateway can be reached from the public internet, you can instead add the proxy URL as a custom connector and sign in, with no token."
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
