// Package hub makes an agent's servers look like one, at the organisation's URL. It answers the handshake
// and the lists from the catalogues, and turns every other message into one for a single server. That is
// then admitted and relayed as at the server's own URL: nothing here judges, charges or records a call.
package hub

import (
	"github.com/toolgate/toolgate/gateway/internal/access"
	"github.com/toolgate/toolgate/gateway/internal/handle"
	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/store"
)

var capabilities = mcp.Object{
	{Name: "tools", Value: mcp.Value(`{"listChanged":true}`)}, {Name: "prompts", Value: mcp.Value(`{"listChanged":true}`)},
	{Name: "resources", Value: mcp.Value(`{"listChanged":true}`)}, {Name: "completions", Value: mcp.Value("{}")},
}

// Request is one message to the organisation's URL.
type Request struct {
	*mcp.Message
	Revision mcp.Revision
	Agent    *access.Caller
	// Handles are the agent's, with its session open.
	Handles *handle.Codec
	Callers *access.Cache
}

// Route edits the message into the terms of the grant that it returns. Or it returns the hub's own
// response, or neither for a message that needs none and is no server's.
func (r Request) Route() (grant *access.Caller, response mcp.Value) {
	switch {
	case r.Method == "":
		return r.routeResponse(), nil
	case !r.IsRequest():
		return nil, nil
	case r.Method == mcp.MethodCallTool && r.Agent.ToolMode == store.SearchTools && r.Name == searchTool:
		return nil, r.search()
	case r.Method == mcp.MethodCallTool && r.Agent.ToolMode == store.SearchTools && r.Name == callTool:
		if problem := r.unwrapCall(); problem != "" {
			return nil, r.toolFailure(problem)
		}
		if grant, _ = r.routeCall(); grant == nil {
			return nil, r.toolFailure("Unknown tool: " + r.Name + ". Find its name with " + searchTool + ".")
		}
		return grant, nil
	case r.Continuable() || r.Method == mcp.MethodComplete:
		return r.routeCall()
	case r.Method == mcp.MethodInitialize || r.Method == mcp.MethodDiscover:
		return nil, r.Greeting(r.Revision, capabilities, "")
	case r.Method == mcp.MethodPing:
		return nil, mcp.Result(r.ID, r.Revision, nil)
	case r.ListKey() != "":
		return nil, r.list()
	}
	return nil, mcp.Errorf(mcp.CodeMethodNotFound, "Method not found: the organisation's URL does not carry %.100s. A server's own URL may.", r.Method).Response(r.ID)
}

func (r Request) routeCall() (grant *access.Caller, _ mcp.Value) {
	var own, unknown string
	code := mcp.CodeInvalidParams
	switch r.Subject {
	case mcp.SubjectTool:
		grant, own = FindTool(r.Agent, r.Name)
		unknown = "Unknown tool"
	case mcp.SubjectPrompt:
		grant, own = findNamed(r.Agent, r.Name, promptNames)
		unknown = "Unknown prompt"
	default:
		grant, own = findResource(r.Agent, r.Name)
		code, unknown = r.Revision.ResourceNotFound(), "Resource not found"
	}
	if grant == nil || own == "" {
		return nil, mcp.Errorf(code, "%s: %s", unknown, r.Name).Response(r.ID)
	}
	r.Rename(own)
	r.DropExtensions()
	return grant, nil
}

// routeResponse finds the server whose request the client answers.
func (r Request) routeResponse() *access.Caller {
	grant, id, ours := r.Handles.OpenRequest(mcp.Text(r.ID))
	if !ours {
		return nil
	}
	r.SetID(id)
	return r.Agent.Grant(grant)
}
