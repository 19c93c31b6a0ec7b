package admit

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/gateway/internal/handle"
	"github.com/toolgate/toolgate/internal/limit"
	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/internal/wait"
)

// Many servers answer a cancelled call with an error, which must not earn a refund: the work may
// have been done. The cancellation can pass through another node, so Redis remembers it.
var cancellations = limit.Keyspace{Prefix: "cancelled", Max: 200_000}

// cancellationSpan is no shorter than any call, so a call's cancellation lies in this span or the last.
func (t *Ticket) cancellationSpan() time.Duration { return max(t.calls.Caller.Timeout(), time.Minute) }

// cancellationKey keeps two bytes of the id's hash, so that one grant cannot use up its organisation's
// keys. A clash only keeps a charge.
func (t *Ticket) cancellationKey(id mcp.Value, at time.Time) limit.Key {
	caller, sum := t.calls.Caller, sha256.Sum256([]byte(t.calls.Session.Digest+mcp.LooseIDKey(id)))
	return cancellations.Key(caller.OrgID, fmt.Sprintf("%s:%d:%x", caller.GrantID, at.Truncate(t.cancellationSpan()).Unix(), sum[:2]))
}

// noteCancellation lets a cancellation pass if Redis is down, but not if Redis has no room to note it.
func (t *Ticket) noteCancellation() error {
	if id := t.Cancels(); id != nil {
		err := t.calls.admitter.Values.Set(t.calls.ctx, t.cancellationKey(id, time.Now()), "1", 2*t.cancellationSpan())
		if errors.Is(err, limit.ErrFull) {
			return err
		}
	}
	return nil
}

func (t *Ticket) wasCancelled() (bool, error) {
	now := time.Now()
	for _, at := range []time.Time{now, now.Add(-t.cancellationSpan())} {
		if noted, err := t.calls.admitter.Values.Get(context.WithoutCancel(t.calls.ctx), t.cancellationKey(t.ID, at)); noted != "" || err != nil {
			return noted != "", err
		}
	}
	return false, nil
}

// At the organisation's URL a cancellation does not say which server has the call, and can reach another
// node. So it is left in Redis, for the node that has the call to find.
var pendingCancellations = limit.Keyspace{Prefix: "to-cancel", Max: 10_000, Evicts: true}

const (
	firstLook, longestLook = 250 * time.Millisecond, 2 * time.Second
	cancellationLifetime   = 3 * longestLook
)

func pendingCancellation(org uuid.UUID, session handle.Session, id mcp.Value) limit.Key {
	return pendingCancellations.Key(org, session.Digest+requestDigest(id))
}

// Cancel ends the call of a session that [Admitter.WatchCancellation] watches, on whichever node.
func (a *Admitter) Cancel(ctx context.Context, org uuid.UUID, session handle.Session, id mcp.Value) {
	if err := a.Values.Set(ctx, pendingCancellation(org, session, id), "1", cancellationLifetime); err != nil {
		a.warn(ctx, "a cancellation could not be passed on", err)
	}
}

// WatchCancellation calls cancel if the client cancels a call before ctx ends. A quick call asks Redis nothing.
func (a *Admitter) WatchCancellation(ctx context.Context, org uuid.UUID, session handle.Session, id mcp.Value, cancel func()) (stop func() bool) {
	return time.AfterFunc(firstLook, func() {
		if a.awaitCancellation(ctx, pendingCancellation(org, session, id)) {
			cancel()
		}
	}).Stop
}

// LateCancellation is for a call whose request has ended. What it returns reports whether the client has
// cancelled the call, or does so within a few seconds, since some close the request first. That keeps no message in memory.
func (t *Ticket) LateCancellation() (await func() bool) {
	admitter, key := t.calls.admitter, pendingCancellation(t.calls.Caller.OrgID, t.calls.Session, t.ID)
	return func() bool {
		ctx, cancel := context.WithTimeout(context.Background(), cancellationLifetime)
		defer cancel()
		cancelled := admitter.awaitCancellation(ctx, key)
		if cancelled {
			_ = admitter.Values.Release(ctx, key, "1") // or it lapses
		}
		return cancelled
	}
}

func (a *Admitter) awaitCancellation(ctx context.Context, key limit.Key) bool {
	for pause := firstLook; ; pause = min(pause*5/4, longestLook) {
		if noted, _ := a.Values.Get(ctx, key); noted != "" {
			return true
		}
		if waited := wait.For(ctx, pause); !waited {
			return false
		}
	}
}
