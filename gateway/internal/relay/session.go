package relay

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/toolgate/toolgate/gateway/internal/admit"
	"github.com/toolgate/toolgate/gateway/internal/handle"
	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/internal/upstream"
)

const (
	handshakeTimeout = 30 * time.Second
	maxGreetingBytes = 1 << 20
	noticeTimeout    = 5 * time.Second
)

var acceptsBoth = []string{mcp.MediaJSON + ", " + mcp.MediaSSE}

// handshakeError says that the gateway could not open a session, so the call was never sent.
type handshakeError struct {
	// status is the server's, if it answered.
	status int
	cause  error
}

func (e *handshakeError) Error() string { return e.cause.Error() }
func (e *handshakeError) Unwrap() error { return e.cause }

// serverSession is the gateway's own. wrapped is its value in Redis.
type serverSession struct {
	handle.ServerSession
	wrapped string
}

// sendAsClient sends the request in the gateway's own session with the server. It opens that at the
// first request that needs it, and again if the server has forgotten it.
func (x *exchange) sendAsClient(ctx context.Context, header http.Header) (*http.Response, error) {
	ticket := x.Calls.Sole()
	if x.Revision.Stateless() && mcp.Revision(x.Calls.Caller.Server.ProtocolVersion).Stateless() {
		return x.sendIn(ctx, serverSession{ServerSession: handle.ServerSession{Revision: string(x.Revision)}}, header)
	}
	if ticket != nil && ticket.Method == mcp.MethodInitialize {
		return x.sendHandshake(ctx, header)
	}
	// The node's copy of the session may be out of date, and then Redis's too.
	const maxAttempts = 3
	for attempt := 1; ; attempt++ {
		session, found := x.findSession()
		switch {
		case found:
		case x.Handles.LastEvent.ID != "":
			return emptyResponse(http.StatusBadRequest), nil // no new session has that stream
		case x.Method == http.MethodDelete || x.Method == http.MethodPost && len(x.Calls.Awaited()) == 0:
			return emptyResponse(http.StatusAccepted), nil // it is about a session that does not exist
		default:
			var err error
			if session, err = x.openSession(ctx, session.wrapped); err != nil {
				return nil, err
			}
		}
		response, err := x.sendIn(ctx, session, header)
		if x.Method == http.MethodDelete {
			x.Calls.ForgetServerSession(session.wrapped)
		}
		// Some servers answer any GET with 404.
		if err != nil || !found || attempt == maxAttempts || x.Method != http.MethodPost || !hasForgotten(response, session.ID) {
			return response, err
		}
		_ = response.Body.Close()
		x.Calls.ForgetServerSession(session.wrapped)
	}
}

func (x *exchange) findSession() (session serverSession, found bool) {
	session.wrapped = x.Calls.ServerSession()
	session.ServerSession, found = x.Handles.OpenServerSession(session.wrapped)
	return session, found
}

// hasForgotten reports whether the server turned a request away for its session, and so did not run it.
// Many say so with 400, where the specification has 404. So does one that kept no sessions, and now wants one.
func hasForgotten(response *http.Response, session string) bool {
	if response.StatusCode != http.StatusBadRequest {
		return response.StatusCode == http.StatusNotFound && session != ""
	}
	text, _ := io.ReadAll(io.LimitReader(response.Body, 1<<10))
	response.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(text), response.Body), response.Body}
	lower := strings.ToLower(string(text))
	return strings.Contains(lower, "session id") || strings.Contains(lower, "session not found") || strings.Contains(lower, "not initialized")
}

func emptyResponse(status int) *http.Response {
	return &http.Response{StatusCode: status, Header: http.Header{}, Body: http.NoBody}
}

// sendHandshake passes on the client's own initialize, and keeps the session that it begins.
func (x *exchange) sendHandshake(ctx context.Context, header http.Header) (*http.Response, error) {
	header.Del(mcp.HeaderSession)
	response, err := do(ctx, x.endpoint, x.Method, header, x.body())
	if err == nil && response.StatusCode == http.StatusOK {
		x.Calls.SaveServerSession("", x.Handles.WrapServerSession(sessionOf(response, "")))
		response.Header.Set(mcp.HeaderSession, x.Handles.Session.ID)
	}
	return response, err
}

// sessionOf takes no revision for a session in which the client names that itself.
func sessionOf(response *http.Response, revision string) handle.ServerSession {
	return handle.ServerSession{ID: response.Header.Get(mcp.HeaderSession), Revision: revision, Cookies: mergeCookies("", response.Cookies())}
}

func (x *exchange) openSession(ctx context.Context, replaced string) (session serverSession, _ error) {
	opened, refusal := x.initialize(ctx)
	revision := x.Calls.Caller.Server.ProtocolVersion
	if refusal != nil && mcp.Revision(revision).Stateless() && refusesHandshakes(refusal.status) {
		opened = handle.ServerSession{Revision: revision}
	} else if refusal != nil {
		return session, refusal
	}
	session.wrapped = x.Calls.SaveServerSession(replaced, x.Handles.WrapServerSession(opened))
	var readable bool
	if session.ServerSession, readable = x.Handles.OpenServerSession(session.wrapped); !readable {
		session.ServerSession = opened
	} else if session.ID != opened.ID && opened.ID != "" {
		go notify(x.endpoint, x.ownHeaders(opened), http.MethodDelete, nil) // another request was quicker
	}
	return session, nil
}

func refusesHandshakes(status int) bool {
	return status == http.StatusOK || status == http.StatusBadRequest || status == http.StatusNotFound
}

func (x *exchange) initialize(ctx context.Context) (none handle.ServerSession, _ *handshakeError) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	// A client with no session could not resume a stream, which under 2025-11-25 a server may close early.
	id, asked, capabilities := mcp.String("toolgate-initialize"), mcp.Revision20250618, mcp.Value("{}")
	if client := x.Handles.Session.Client; client != nil {
		asked, capabilities = mcp.Revision(client.Revision), mcp.Value(client.Capabilities)
	}
	response, err := do(ctx, x.endpoint, http.MethodPost, x.ownHeaders(none), mcp.Initialize(id, asked, capabilities))
	if err != nil {
		return none, &handshakeError{cause: err}
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return none, &handshakeError{response.StatusCode, errors.New(x.endpoint.ExplainStatus(response.StatusCode))}
	}
	greeting, err := readResponse(response, id)
	if err != nil {
		return none, &handshakeError{cause: fmt.Errorf("its handshake cannot be read (%w)", err)}
	}
	session := sessionOf(response, greeting.Result.Text("protocolVersion"))
	if greeting.Failed || len(session.Revision) != len(asked) || mcp.Revision(session.Revision).Stateless() {
		return none, &handshakeError{response.StatusCode, errors.New("it refused the handshake")}
	}
	notify(x.endpoint, x.ownHeaders(session), http.MethodPost, mcp.Initialized())
	return session, nil
}

// readResponse finds the response to one of the gateway's own requests.
func readResponse(response *http.Response, id mcp.Value) (*mcp.ServerMessage, error) {
	if err := upstream.Decompress(response); err != nil {
		return nil, err
	}
	body := io.LimitReader(response.Body, maxGreetingBytes)
	if !isStream(response) {
		text, err := io.ReadAll(body)
		if err != nil {
			return nil, err
		}
		return mcp.ParseServerMessage(text)
	}
	for events := mcp.NewEventReader(body, maxGreetingBytes); ; {
		event, err := events.Next()
		if err != nil {
			return nil, err
		}
		if message, err := mcp.ParseServerMessage(event.Data); err == nil && message.Answers(id) {
			return message, nil
		}
	}
}

// notify sends what needs no answer.
func notify(endpoint *upstream.Endpoint, header http.Header, method string, message mcp.Value) {
	ctx, cancel := context.WithTimeout(context.Background(), noticeTimeout)
	defer cancel()
	if response, err := do(ctx, endpoint, method, header, message); err == nil {
		_ = response.Body.Close()
	}
}

// ownHeaders are for the gateway's own messages. They have the client's that the server is set up to need.
func (x *exchange) ownHeaders(session handle.ServerSession) http.Header {
	passed := http.Header{}
	for name, values := range x.Header {
		if slices.Contains(x.Calls.Caller.Server.PassHeaders, name) && x.crosses(name, nil) {
			passed[name] = values
		}
	}
	return sessionHeaders(session, passed)
}

// sessionHeaders returns a client's headers as they are sent in a server's session.
func sessionHeaders(session handle.ServerSession, client http.Header) http.Header {
	header := http.Header{"User-Agent": userAgent, "Accept-Encoding": uncompressed, "Content-Type": jsonType}
	maps.Copy(header, client)
	delete(header, mcp.HeaderSession)
	header["Accept"] = acceptsBoth
	for name, value := range map[string]string{mcp.HeaderSession: session.ID, mcp.HeaderRevision: session.Revision, "Cookie": session.Cookies} {
		if value != "" {
			header[name] = []string{value}
		}
	}
	return header
}

// EndSession ends the gateway's own session with a caller's server, if it has one. It does not wait for the server.
func (r *Relay) EndSession(calls *admit.Calls, handles *handle.Codec) {
	x := &exchange{Request: Request{Calls: calls, Handles: handles}, endpoint: calls.Caller.Endpoint}
	if x.endpoint == nil {
		return
	}
	if session, found := x.findSession(); found {
		if calls.ForgetServerSession(session.wrapped); session.ID != "" {
			go notify(x.endpoint, x.ownHeaders(session.ServerSession), http.MethodDelete, nil)
		}
	}
}
