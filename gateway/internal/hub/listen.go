package hub

import (
	"context"
	"net/http"

	"github.com/toolgate/toolgate/gateway/internal/access"
	"github.com/toolgate/toolgate/gateway/internal/relay"
	"github.com/toolgate/toolgate/internal/mcp"
)

// Listen tells a client whenever its servers or their lists change, until it leaves or its token ends.
// subscription is its request, or nil for a GET.
func Listen(ctx context.Context, watcher *access.Watcher, agent *access.Caller, subscription *mcp.Message, sink relay.Sink) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	changed := make(chan struct{}, 1)
	defer watcher.Watch(agent, true, cancel, func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	})()
	notifications, acknowledgement := mcp.ListChanges(subscription)
	if sink.BeginStream(); acknowledgement != nil {
		sink.Respond(http.StatusOK, acknowledgement)
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-changed:
			sink.Respond(http.StatusOK, notifications...)
		}
	}
}
