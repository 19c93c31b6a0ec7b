package gateway

import (
	"context"
	"net/http"
	"strings"

	"github.com/toolgate/toolgate/gateway/internal/access"
	"github.com/toolgate/toolgate/gateway/internal/admit"
	"github.com/toolgate/toolgate/gateway/internal/handle"
	"github.com/toolgate/toolgate/gateway/internal/hub"
	"github.com/toolgate/toolgate/internal/fair"
	"github.com/toolgate/toolgate/internal/mcp"
)

var (
	noBatches  = httpErrorf(http.StatusBadRequest, mcp.CodeInvalidRequest, "The organisation's URL takes one message a request. A server's own URL takes batches.")
	grantEnded = httpErrorf(http.StatusForbidden, mcp.CodeDenied, "The agent's grant on that server has ended or been replaced, so the call was not made.")
)

// atHub reports whether the request has come to the organisation's URL, and has yet to be routed.
func (r *request) atHub() bool { return r.caller.Server == nil }

// route makes a request to the organisation's URL one to a single server, or answers it.
func (r *request) route() (answered bool, _ *httpError) {
	message, gateway, agent := r.sole(), r.gateway, r.caller
	if r.response.batch {
		return false, noBatches
	}
	r.handles = handle.Codec{Keys: gateway.keys, Scope: agent.AgentID}
	if err := r.openSession(); err != nil {
		return false, unknownSession
	}
	if message == nil {
		return r.routeWithoutBody()
	}
	if problem := r.checkHubMessage(message); problem != nil {
		return false, r.recordUnreadable(http.StatusBadRequest, problem)
	}
	switch id := message.Cancels(); {
	case message.Method == mcp.MethodListen:
		hub.Listen(r.http.Context(), gateway.watcher, agent, message, &r.response)
		return true, nil
	case id != nil && r.handles.Session.ID != "":
		gateway.admitter.Cancel(r.http.Context(), agent.OrgID, r.handles.Session, id)
	}
	var grant *access.Caller
	var response mcp.Value
	fair.CPU.Run(agent.OrgID, func() {
		grant, response = hub.Request{Message: message, Revision: r.revision, Agent: agent, Handles: &r.handles, Callers: gateway.callers}.Route()
	})
	if grant == nil {
		return true, r.answerAtHub(message, response)
	}
	grant.ListIfOutdated() // not for a list, which contacts no server
	if r.useGrant(grant, message.Method); message.IsRequest() && r.handles.Session.ID != "" {
		r.watchCancellation(message.ID)
	}
	return false, nil
}

func (r *request) checkHubMessage(message *mcp.Message) *mcp.Error {
	if problem := message.CheckHeaders(r.http.Header); problem != nil || message.Method == mcp.MethodInitialize {
		return problem
	}
	return mcp.CheckRevision(r.revision)
}

func (r *request) answerAtHub(message *mcp.Message, response mcp.Value) *httpError {
	if response == nil {
		r.response.Respond(http.StatusAccepted)
		return nil
	}
	if acquired := r.gateway.buffers.TryAcquire(r.caller.OrgID, len(response)); !acquired {
		return noRoom
	}
	defer r.gateway.buffers.Release(r.caller.OrgID, len(response))
	status := http.StatusOK
	if message.Method == mcp.MethodInitialize {
		r.response.Header().Set(mcp.HeaderSession, r.handles.Session.Handle())
	} else if message.Subject == mcp.SubjectUnknown && r.revision.Stateless() {
		status = http.StatusNotFound
	}
	r.response.Respond(status, response)
	return nil
}

// routeWithoutBody is for a DELETE, a GET that listens, and one that resumes a call's stream.
func (r *request) routeWithoutBody() (answered bool, _ *httpError) {
	agent, event := r.caller, first(r.http.Header, mcp.HeaderLastEventID)
	switch {
	case r.http.Method == http.MethodDelete:
		for _, grant := range agent.Grants {
			if session := r.handles.Session; session.ID != "" {
				calls := r.gateway.admitter.NewCalls(r.http.Context(), grant, admit.Request{Session: session})
				r.gateway.relay.EndSession(calls, &handle.Codec{Keys: r.gateway.keys, Scope: grant.GrantID})
			}
		}
		r.response.Respond(http.StatusNoContent)
	case event == "":
		hub.Listen(r.http.Context(), r.gateway.watcher, agent, nil, &r.response)
	default:
		slug, _, _ := strings.Cut(event, ".")
		if grant := agent.GrantOn(slug); grant != nil {
			if r.useGrant(grant, ""); r.handles.OpenEvent(event) == nil {
				return false, nil
			}
		}
		r.response.BeginStream() // see reportFailure
	}
	return true, nil
}

func (r *request) useGrant(grant *access.Caller, method string) {
	r.editor = &hub.Editor{Grant: grant, Handles: r.handles, Method: method}
	r.caller, r.handles.Scope, r.handles.EventPrefix = grant, grant.GrantID, grant.ServerSlug+"."
}

func (r *request) watchCancellation(id mcp.Value) {
	ctx, cancel := context.WithCancel(r.http.Context())
	r.http = r.http.WithContext(ctx)
	stop := r.gateway.admitter.WatchCancellation(ctx, r.caller.OrgID, r.handles.Session, id, func() {
		// The reply will hold no response, which only a stream may do.
		r.response.beginStreamUnlessCommitted()
		cancel()
	})
	r.stopWatching = func() { stop(); cancel() }
}
