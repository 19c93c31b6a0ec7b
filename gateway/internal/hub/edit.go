package hub

import (
	"strings"

	"github.com/toolgate/toolgate/gateway/internal/access"
	"github.com/toolgate/toolgate/gateway/internal/handle"
	"github.com/toolgate/toolgate/internal/mcp"
)

// Editor makes one server's messages fit to pass among those of the agent's others.
type Editor struct {
	Grant *access.Caller
	// Handles are the agent's.
	Handles handle.Codec
	// Method is that of the client's request, if there is one.
	Method string
}

// Edit implements [relay.Editor].
func (e *Editor) Edit(message *mcp.ServerMessage) (passes bool) {
	switch {
	case message.IsRequest():
		message.SetID(e.requestID(message.ID))
	case message.Method == mcp.MethodCancelled:
		message.SetParam("requestId", e.requestID(message.Params.Get("requestId")))
	case message.Method != "":
		return message.Method == mcp.MethodProgress || message.Method == "notifications/elicitation/complete"
	case e.EditsContent():
		message.EditURIs(e.qualifyURI)
	}
	return true
}

// EditsContent implements [relay.Editor]. A server with no resources has no URI to read.
func (e *Editor) EditsContent() bool {
	_, hasResources := e.Grant.Entries[mcp.KeyResources]
	return hasResources || e.Grant.Server.Personal() || e.Method == mcp.MethodReadResource
}

func (e *Editor) requestID(own mcp.Value) mcp.Value {
	return mcp.String(e.Handles.WrapRequest(e.Grant.GrantID, own))
}

// qualifyURI leaves a link to the web as it is, since a client fetches that itself.
func (e *Editor) qualifyURI(own string) string {
	if e.Method != mcp.MethodReadResource && strings.HasPrefix(own, "https://") {
		return own
	}
	return qualifiedURI(e.Grant.ServerSlug, own)
}
