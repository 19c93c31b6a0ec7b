package gateway

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/store"
)

var (
	errTimeout  = errors.New("the server's time is up")
	errDraining = errors.New("the node is stopping")
)

// forward sends the request to the server and relays its reply. It returns the outcome of a call
// that got no result.
func (x *exchange) forward() store.Outcome {
	defer x.client.endStream()
	if x.grant.endpoint == nil {
		return x.fail(store.OutcomeUnreachable, x.grant.endpointErr.Error())
	}
	if x.request.Context().Err() != nil {
		return store.OutcomeUnreachable
	}
	ctx, release := x.forwardContext()
	defer release()

	response, err := x.send(ctx)
	if err != nil {
		return x.broke(ctx, err)
	}
	defer response.Body.Close()
	if status := response.StatusCode; status == http.StatusUnauthorized || status == http.StatusForbidden {
		// Passed on, it would make the client think that its own token is bad.
		return x.fail(store.OutcomeUpstreamError, fmt.Sprintf("it answered %d to Toolgate's credentials, which an administrator must check", status))
	}
	x.passHeadersToClient(response.Header)
	if err := x.relay(response); err != nil {
		return x.broke(ctx, err)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return store.OutcomeUpstreamError
	}
	return store.OutcomeUnknown
}

// listens reports whether the client only waits for notifications, for as long as it likes.
func (x *exchange) listens() bool {
	return x.request.Method == http.MethodGet || x.call != nil && x.call.Method == mcp.MethodListen
}

// forwardContext ends when the client leaves, and when the server's time is up or, for a listener,
// when the node drains.
func (x *exchange) forwardContext() (context.Context, func()) {
	if !x.listens() {
		return context.WithTimeoutCause(x.request.Context(), time.Duration(x.grant.server.TimeoutSeconds)*time.Second, errTimeout)
	}
	ctx, cancel := context.WithCancelCause(x.request.Context())
	stop := context.AfterFunc(x.draining, func() { cancel(errDraining) })
	return ctx, func() { stop(); cancel(nil) }
}

func (x *exchange) send(ctx context.Context) (*http.Response, error) {
	var body io.Reader
	if x.call != nil {
		body = bytes.NewReader(x.call.Raw)
	}
	request, err := http.NewRequestWithContext(ctx, x.request.Method, x.grant.server.URL, body)
	if err != nil {
		return nil, err
	}
	request.Header = x.serverHeaders()
	return x.grant.endpoint.Do(request)
}

// broke tells the client, if it is still there, why the exchange with the server ended early.
func (x *exchange) broke(ctx context.Context, err error) store.Outcome {
	switch cause := context.Cause(ctx); {
	case upstream.NeverSent(err):
		return x.fail(store.OutcomeUnreachable, x.grant.endpoint.Explain(err))
	case x.request.Context().Err() != nil || errors.Is(err, errClientGone):
		return store.OutcomeCancelled
	case errors.Is(cause, errTimeout):
		return x.fail(store.OutcomeTimeout, fmt.Sprintf("it did not answer within %d s", x.grant.server.TimeoutSeconds))
	case x.client.streaming() && (x.listens() || errors.Is(err, errResumable)):
		return store.OutcomeUnknown // the client reconnects
	}
	return x.fail(store.OutcomeUpstreamError, x.grant.endpoint.Explain(err))
}

// fail records and reports that the server gave no answer.
func (x *exchange) fail(outcome store.Outcome, cause string) store.Outcome {
	x.record(x.call, outcome)
	problem := mcp.Errorf(mcp.CodeUpstream, "The MCP server behind the gateway failed: %s.", cause)
	awaited := x.call != nil && x.call.IsRequest() && !x.call.answered
	switch {
	case x.client.streaming():
		if awaited {
			_ = x.client.sendEvent(mcp.Event{Data: problem.Response(x.call.ID)})
		}
	case awaited && x.call.logged():
		// Clients show a JSON-RPC error to the model, but drop an HTTP error's body, or the session.
		x.refuse(&refusal{http.StatusOK, problem})
	case outcome == store.OutcomeTimeout:
		x.refuse(&refusal{http.StatusGatewayTimeout, problem})
	default:
		x.refuse(&refusal{http.StatusBadGateway, problem})
	}
	return outcome
}
