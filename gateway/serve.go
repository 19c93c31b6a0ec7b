package gateway

import (
	"net/http"

	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/store"
)

// exchange is one HTTP request on its way through the gateway.
type exchange struct {
	*Gateway
	client  clientWriter
	request *http.Request

	grant    *grant
	session  session
	revision mcp.Revision
	// call is nil in a GET or DELETE.
	call *call
}

// serve is the path of a call.
func (g *Gateway) serve(w http.ResponseWriter, r *http.Request) {
	x := &exchange{Gateway: g, client: clientWriter{ResponseWriter: w}, request: r}

	// 1. Authenticate: from the token to the grant, its server, policy and catalogue.
	if refusal := x.authenticate(); refusal != nil {
		x.refuse(refusal)
		return
	}

	// 2. Parse once, strictly.
	if refusal := x.parse(); refusal != nil {
		x.refuse(refusal)
		return
	}

	if call := x.call; call != nil {
		// 3. Decide.
		x.decide(call)
		// 4. Reserve: charge every counter or none, and journal the call.
		x.reserve(call)
		if !call.verdict.Allowed() {
			x.deny(call)
			return
		}
	}

	// 5. Forward, and stream the reply back.
	// 6. Record: when the result passes, or else here, with the reason why none did.
	outcome := store.OutcomeUnknown
	defer func() { x.record(x.call, outcome) }()
	outcome = x.forward()
}
