package audit

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/toolgate/toolgate/internal/webhook"
	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
)

// limitEventEvery is how often a node offers the queue the same limit. The queue keeps the quiet period.
const limitEventEvery = time.Minute

// queueLimitEvent passes on a written row that a limit refused. It never waits: if there is no room, a
// later refusal raises the same event.
func (r *Recorder) queueLimitEvent(row *store.Decision) {
	if row.Code != string(policy.CodeRateLimited) {
		return
	}
	subject := limitSubject(row)
	if time.Since(r.limitsQueued[subject]) < limitEventEvery {
		return
	}
	select {
	case r.limitEvents <- row:
		r.limitsQueued[subject] = time.Now()
	default:
	}
}

func (r *Recorder) expireLimitEvents() {
	maps.DeleteFunc(r.limitsQueued, func(_ string, at time.Time) bool { return time.Since(at) >= limitEventEvery })
}

func limitSubject(row *store.Decision) string { return row.GrantID.String() + row.Rule }

// AnnounceLimits tells webhooks of the limits that agents reach, until ctx ends.
func (r *Recorder) AnnounceLimits(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case row := <-r.limitEvents:
			if err := r.db.InOrg(ctx, row.OrgID, func(tx *store.Tx) error { return announceLimit(ctx, tx, row) }); err != nil && ctx.Err() == nil {
				r.log.Warn("a limit that was reached could not be announced", "decision", row.ID, "error", err)
			}
		}
	}
}

func announceLimit(ctx context.Context, tx *store.Tx, row *store.Decision) error {
	named, err := tx.Decision(ctx, row.ID)
	if err != nil {
		return err
	}
	named.Arguments = nil
	return webhook.Announce(ctx, tx, webhook.Event{
		Type: webhook.EventLimitReached, ServerID: row.ServerID, Subject: limitSubject(row), Data: named,
		Summary: fmt.Sprintf("%s reached a limit when calling %s on %s.", named.AgentName, named.Tool, named.ServerName),
		Path:    fmt.Sprintf("/orgs/%s/decisions?agent=%s&code=%s", row.OrgID, row.AgentID, row.Code),
	})
}
