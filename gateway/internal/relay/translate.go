package relay

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"

	"github.com/toolgate/toolgate/gateway/internal/handle"
	"github.com/toolgate/toolgate/internal/mcp"
)

// maxOwnAnswers bounds the requests of a server that the gateway answers during one call.
const maxOwnAnswers = 100

var (
	cannotAsk   = mcp.Errorf(mcp.CodeMethodNotFound, "The client cannot be asked: it speaks another revision of MCP, or has no session.")
	cannotInput = mcp.Errorf(mcp.CodeUpstream, "The server asked for input in a way that needs revision %s of MCP, which this client does not speak.", mcp.Revision20260728)
)

// translation is how a request was sent in the gateway's own session with a server.
type translation struct {
	x        *exchange
	session  handle.ServerSession
	revision mcp.Revision
	// id stands in for the request's own where clients share the server's session, and so may use the same ids.
	id      mcp.Value
	answers int
}

// sendIn sends the request in a session, and in the server's revision.
func (x *exchange) sendIn(ctx context.Context, session serverSession, clients http.Header) (*http.Response, error) {
	t := &translation{x: x, session: session.ServerSession, revision: cmp.Or(mcp.Revision(session.Revision), x.Revision)}
	header, body, ticket := sessionHeaders(t.session, clients), x.body(), x.Calls.Sole()
	if x.inspector.translation = t; t.revision.Stateless() && (ticket == nil || !ticket.IsRequest()) {
		return emptyResponse(statusWithoutSession(x.Method, len(x.Calls.Awaited()))), nil
	}
	if ticket != nil {
		if x.Handles.Session.ID == "" && session.ID != "" && ticket.IsRequest() {
			t.id = mcp.String(rand.Text())
		}
		message := ticket.Translated(x.Revision, t.revision, t.id)
		message.SetMirrors(header, t.revision, x.Calls.Caller.Catalogue.HeaderArguments(ticket.Name))
		body = message.Raw
	}
	response, err := do(ctx, x.endpoint, x.Method, header, body)
	if err != nil {
		return nil, err
	}
	if cookies := response.Cookies(); len(cookies) > 0 && session.ID != "" {
		if changed := mergeCookies(session.Cookies, cookies); changed != session.Cookies {
			session.Cookies = changed
			x.Calls.SaveServerSession(session.wrapped, x.Handles.WrapServerSession(session.ServerSession))
		}
	}
	delete(response.Header, mcp.HeaderSession)
	delete(response.Header, mcp.HeaderRevision)
	return response, nil
}

// statusWithoutSession answers what a stateless server has no place for: a stream, a batch, a notification.
func statusWithoutSession(method string, requests int) int {
	switch {
	case method == http.MethodGet:
		return http.StatusMethodNotAllowed
	case requests > 0:
		return http.StatusBadRequest
	}
	return http.StatusAccepted
}

// restore edits a server's message into the client's terms, and reports whether the client may have it.
func (t *translation) restore(message *mcp.ServerMessage) (passes bool) {
	x, ticket := t.x, t.x.Calls.Sole()
	if t.id != nil && message.Answers(t.id) {
		message.SetID(ticket.ID)
	} else if t.id != nil && message.Method == "" && message.ID.Kind() == '"' {
		return false // another client's
	}
	switch from, to := t.revision.Stateless(), x.Revision.Stateless(); {
	case from && !to && message.NeedsInput():
		message.Fail(cannotInput)
	case !from && x.Handles.Session.ID == "" && message.IsRequest():
		t.answer(message)
		return false
	case !from && to && message.Method == "":
		message.CompleteResult(ticket != nil && ticket.Cacheable())
	}
	return true
}

// answer stands in for a client that cannot be asked.
func (t *translation) answer(request *mcp.ServerMessage) {
	response := cannotAsk.Response(request.ID)
	if request.Method == mcp.MethodPing {
		response = mcp.Result(request.ID, t.revision, nil)
	}
	if t.answers++; t.answers <= maxOwnAnswers {
		notify(t.x.endpoint, t.x.ownHeaders(t.session), http.MethodPost, response)
	}
}

// cancelAbandoned tells a server with sessions of a call that the client has given up. A stateless
// one learns that from the closing of the request.
func (t *translation) cancelAbandoned(client context.Context) {
	x, ticket := t.x, t.x.Calls.Sole()
	if client.Err() == nil || t.session.ID == "" || ticket == nil || !ticket.IsRequest() || ticket.Answered {
		return
	}
	id, cancelled := ticket.ID, func() bool { return true }
	if t.id != nil {
		id = t.id
	}
	// Before 2026-07-28, a client that leaves has not thereby cancelled. At a server's own URL its word goes straight there.
	if !x.Revision.Stateless() {
		if x.Hub == nil || x.Handles.Session.ID == "" {
			return
		}
		cancelled = ticket.LateCancellation()
	}
	endpoint, header, message := x.endpoint, x.ownHeaders(t.session), mcp.Cancellation(id)
	go func() {
		if cancelled() {
			notify(endpoint, header, http.MethodPost, message)
		}
	}()
}
