package relay

import (
	"context"
	"net/http"

	"github.com/toolgate/toolgate/gateway/internal/admit"
	"github.com/toolgate/toolgate/internal/mcp"
)

// Clients ask for no list that a handshake leaves out, so it names all that the server may turn out to have.
var unconnectedCapabilities = mcp.Object{
	{Name: "tools", Value: mcp.Value(`{"listChanged":true}`)}, {Name: "prompts", Value: mcp.Value("{}")}, {Name: "resources", Value: mcp.Value("{}")},
}

// answerUnconnected serves, from the catalogue, a caller that has no credential for a personal server.
// Its calls for work have been refused already.
func (x *exchange) answerUnconnected(ctx context.Context) error {
	if x.notifier != nil {
		return x.notifier.listenAlone(ctx)
	}
	var responses []mcp.Value
	for _, ticket := range x.Calls.Awaited() {
		responses, ticket.Answered = append(responses, x.responseFromCatalogue(ticket)), true
	}
	if len(responses) == 0 {
		x.sink.Respond(http.StatusAccepted)
		return nil
	}
	if streaming := x.sink.Commit(); !streaming && x.Handles.Session.ID != "" {
		x.sink.Header().Set(mcp.HeaderSession, x.Handles.Session.Handle())
	}
	x.sink.Respond(http.StatusOK, responses...)
	return nil
}

func (x *exchange) responseFromCatalogue(ticket *admit.Ticket) mcp.Value {
	caller := x.Calls.Caller
	switch list := ticket.ListKey(); {
	case ticket.Method == mcp.MethodDiscover && !mcp.Revision(caller.Server.ProtocolVersion).Stateless():
		return mcp.Errorf(mcp.CodeMethodNotFound, "Method not found: the server begins with initialize.").Response(ticket.ID)
	case ticket.Method == mcp.MethodInitialize || ticket.Method == mcp.MethodDiscover:
		return ticket.Greeting(x.Revision, unconnectedCapabilities, "")
	case ticket.Method == mcp.MethodPing:
		return mcp.Result(ticket.ID, x.Revision, nil)
	case list != "":
		var entries []mcp.Value
		for _, definition := range caller.Tools() {
			if ticket.Method == mcp.MethodListTools {
				entries = append(entries, definition)
			}
		}
		return mcp.UncachedResult(ticket.ID, x.Revision, mcp.Object{{Name: list, Value: mcp.Array(entries)}})
	}
	return mcp.Errorf(mcp.CodeDenied, "%s", caller.Unconnected()).Response(ticket.ID)
}
