package audit

import (
	"cmp"
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/telemetry"
	"github.com/toolgate/toolgate/store"
)

const (
	amendEvery    = 500 * time.Millisecond
	maxAmendments = 10_000
	// amendTries outlasts the sweep of the node that had the call.
	amendTries = 60
)

type amendment struct {
	store.Amendment
	tries int
}

// Amend adds to the row of a call that has ended, perhaps on another node. Amendments are not
// journalled: a node that dies loses its last ones.
func (r *Recorder) Amend(change store.Amendment) { r.queueAmendment(amendment{Amendment: change}) }

func (r *Recorder) queueAmendment(next amendment) {
	r.mu.Lock()
	defer r.mu.Unlock()
	earlier, queued := r.amendments[next.ID]
	if !queued {
		queued = r.amending.TryAcquire(next.OrgID, 1)
	}
	if queued {
		next.Outcome, next.Masked = cmp.Or(next.Outcome, earlier.Outcome), next.Masked.Plus(earlier.Masked)
		if earlier.Result != nil {
			next.Result = earlier.Result
		}
		r.amendments[next.ID] = next
	} else {
		r.droppedAmendments++
	}
}

func (r *Recorder) runAmendments(ctx context.Context) {
	failures := telemetry.FailureLog{Log: r.log, Work: "amending the decision log"}
	for tick := time.Tick(amendEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			failures.Report(ctx, r.writeAmendments(ctx))
		}
	}
}

// writeAmendments tries each amendment once, and returns the first failure that a later try may mend.
func (r *Recorder) writeAmendments(ctx context.Context) (failure error) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	r.mu.Lock()
	due, dropped := r.amendments, r.droppedAmendments
	r.amendments, r.droppedAmendments = map[uuid.UUID]amendment{}, 0
	r.mu.Unlock()
	if dropped > 0 {
		r.log.Error("too many amendments to the decision log were waiting", "dropped", dropped)
	}
	for _, next := range due {
		done, err := store.InTx(ctx, r.db, next.OrgID, func(tx *store.Tx) (bool, error) { return tx.Amend(ctx, next.Amendment) })
		if r.amending.Release(next.OrgID, 1); err == nil {
			next.tries++
		}
		switch {
		case err == nil && done:
		case store.IsRejection(err), next.tries == amendTries:
			r.log.Error("an amendment to the decision log is dropped", "org", next.OrgID, "decision", next.ID,
				"outcome", next.Outcome, "error", cmp.Or(err, store.ErrNotFound))
		default:
			failure = cmp.Or(failure, err)
			r.queueAmendment(next)
		}
	}
	return failure
}
