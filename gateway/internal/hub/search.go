package hub

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/toolgate/toolgate/gateway/internal/access"
	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/internal/search"
	"github.com/toolgate/toolgate/policy"
)

const (
	searchTool, callTool = "search_tools", "call_tool"

	defaultResults, maxResults = 5, 25
	maxQueryBytes              = 2000
	// maxNamedServers keeps the description within what clients pass to a model.
	maxNamedServers = 100
)

var callDefinition = mcp.Members([]byte(`{"name":"` + callTool + `",
	"description":"Calls a tool that ` + searchTool + ` has found. Give its exact name, and arguments that fit its inputSchema.",
	"inputSchema":{"type":"object","properties":{"name":{"type":"string","description":"The tool's name, as ` + searchTool + ` gave it"},` +
	`"arguments":{"type":"object","additionalProperties":true,"description":"The tool's own arguments"}},"required":["name"]}}`))

var searchSchema = mcp.Value(fmt.Sprintf(`{"type":"object","properties":{"query":{"type":"string","description":"What you want to do, in plain words or keywords"},`+
	`"limit":{"type":"integer","minimum":1,"maximum":%d,"description":"How many tools to return; %d by default"}},"required":["query"]}`, maxResults, defaultResults))

func searchDefinition(agent *access.Caller) mcp.Object {
	var names []string
	for _, grant := range agent.Grants[:min(len(agent.Grants), maxNamedServers)] {
		names = append(names, grant.Server.Name)
	}
	servers := "You have no servers yet."
	if more := len(agent.Grants) - len(names); more > 0 {
		servers = fmt.Sprintf("Your servers: %s, and %d more.", strings.Join(names, ", "), more)
	} else if len(names) > 0 {
		servers = "Your servers: " + strings.Join(names, ", ") + "."
	}
	return mcp.Object{
		{Name: "name", Value: mcp.String(searchTool)},
		{Name: "description", Value: mcp.String("Finds the tools for a task, best first, each with its name, description and inputSchema. Then use " + callTool + ". " + servers)},
		{Name: "inputSchema", Value: searchSchema}, {Name: "annotations", Value: mcp.Value(`{"readOnlyHint":true}`)},
	}
}

func (r Request) toolFailure(text string) mcp.Value {
	return mcp.ToolFailure(r.ID, r.Revision, text, nil)
}

func (r Request) search() mcp.Value {
	arguments, limit := r.Params.Object("arguments"), defaultResults
	query := strings.TrimSpace(arguments.Text("query"))
	if query == "" || len(query) > maxQueryBytes {
		return r.toolFailure(fmt.Sprintf(`%s needs "query", a text of up to %d bytes.`, searchTool, maxQueryBytes))
	}
	if given := arguments.Get("limit"); given != nil && given.Kind() != 'n' {
		asked, err := strconv.ParseFloat(strings.Trim(string(given), `"`), 64)
		if err != nil || !(asked >= 1) {
			return r.toolFailure(`"limit" must be a number, from 1.`)
		}
		limit = int(min(asked, maxResults))
	}
	indexes := make([]*search.Index, len(r.Agent.Grants))
	for i, grant := range r.Agent.Grants {
		indexes[i] = r.Callers.SearchIndex(grant)
	}
	var found []mcp.Value
	for i, name := range search.Rank(query, indexes) {
		grant := r.Agent.Grants[i]
		definition := grant.Definition(name)
		if definition == nil || grant.Outlook(name).Access == policy.AccessDenied {
			continue
		}
		if tool := r.qualifiedTool(grant, name, definition); tool != nil {
			shown := mcp.Object{{Name: "name", Value: tool.Get("name")}, {Name: "description", Value: mcp.String(tool.Text("description"))}}
			found = append(found, shown.With("inputSchema", tool.Get("inputSchema")).Value())
		}
		if len(found) == limit {
			break
		}
	}
	structured := mcp.Object{{Name: "tools", Value: mcp.Array(found)}}.Value()
	text := mcp.Object{{Name: "type", Value: mcp.String("text")}, {Name: "text", Value: mcp.String(string(structured))}}.Value()
	return mcp.Result(r.ID, r.Revision, mcp.Object{{Name: "content", Value: mcp.Array([]mcp.Value{text})}, {Name: "structuredContent", Value: structured}})
}

// unwrapCall turns a call of call_tool into one of the tool that it names, or says why it cannot.
func (r Request) unwrapCall() (problem string) {
	outer := r.Params.Object("arguments")
	for _, member := range outer {
		if member.Name != "name" && member.Name != "arguments" {
			return fmt.Sprintf(`%s takes only "name" and "arguments". Put %.100q inside "arguments".`, callTool, member.Name)
		}
	}
	name, arguments := outer.Text("name"), outer.Get("arguments")
	switch kind := arguments.Kind(); {
	case name == "":
		return callTool + ` needs "name", as ` + searchTool + ` gave it.`
	case kind == 0 || kind == 'n':
		arguments = mcp.Value("{}")
	case kind != '{':
		return `"arguments" must be an object.`
	}
	r.Name = name
	r.SetArguments(arguments)
	return ""
}
