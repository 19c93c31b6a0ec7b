package gateway

import (
	"slices"
	"strings"
	"time"

	"github.com/toolgate/toolgate/gateway/internal/access"
	"github.com/toolgate/toolgate/gateway/internal/admit"
	"github.com/toolgate/toolgate/internal/mcp"
)

const progressEvery = 5 * time.Second

// KeepWaiting implements [admit.Client]. It sends progress, by which clients put off their timeouts,
// if the client asked for that.
func (r *request) KeepWaiting(call *admit.Call) bool {
	if r.acceptsStream() {
		r.response.BeginStream()
		if token := call.ProgressToken(); token != nil && time.Since(r.progressAt) >= progressEvery {
			r.progressSent, r.progressAt = r.progressSent+1, time.Now()
			_ = r.response.SendEvent(mcp.Event{Data: mcp.Progress(token, r.progressSent, "Waiting for a person's approval")}) // its leaving ends the wait
		}
	}
	return !r.gateway.watcher.Draining()
}

// Authenticate implements [admit.Client].
func (r *request) Authenticate() (*access.Caller, *mcp.Error) {
	personal := r.caller.Server.Personal()
	if refused := r.authenticate(); refused != nil {
		return nil, refused.problem
	}
	// The call's session would be used with another credential than it was opened with.
	if r.caller.Server.Personal() != personal {
		return nil, mcp.Errorf(mcp.CodeUnavailable, "The server's kind of credentials changed while the call was held, so it was not made. Make it again.")
	}
	return r.caller, nil
}

func (r *request) acceptsStream() bool {
	return slices.ContainsFunc(r.http.Header["Accept"], func(accept string) bool { return strings.Contains(accept, mcp.MediaSSE) })
}
