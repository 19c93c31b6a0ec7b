package relay

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/store"
)

// recordAnyFailure lets the server's status show a request that failed, unless the cause may lie with
// the agent or with its own credential. A success costs nothing here.
func (r *Relay) recordAnyFailure(sending context.Context, request *Request, response *http.Response, err error) {
	if err == nil && response.StatusCode < http.StatusBadRequest || request.Calls.Listens || request.Method != http.MethodPost {
		return
	}
	caller, method := request.Calls.Caller, ""
	if ticket := request.Calls.Sole(); ticket != nil {
		method = ticket.Method
	}
	failure := store.ServerFailure{At: time.Now()}
	switch cause := context.Cause(sending); {
	case errors.Is(cause, errTimeout):
		failure.Cause = "the server did not answer in time; check it, or raise its timeout"
	case cause != nil:
		return
	case err != nil && caller.Credential != uuid.Nil && isOfCredential(err):
		return
	case err != nil:
		failure.Cause = caller.Endpoint.Explain(err)
	case blamesServer(response.StatusCode, method, caller.Credential != uuid.Nil):
		failure.Cause, failure.OfCall = caller.Endpoint.ExplainStatus(response.StatusCode), method == mcp.MethodCallTool
	default:
		return
	}
	r.Catalogues.RecordFailure(sending, caller.OrgID, caller.Server.ID, failure)
}

func blamesServer(status int, method string, ownCredential bool) bool {
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return !ownCredential
	case http.StatusNotFound:
		return method == mcp.MethodInitialize // later on, it is a session that has ended
	}
	return status >= http.StatusInternalServerError
}

func isOfCredential(err error) bool {
	handshake, unopened := errors.AsType[*handshakeError](err)
	return unopened && refusesCredentials(handshake.status) || upstream.HasNoToken(err)
}
