package jobs

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/toolgate/toolgate/store"
)

const (
	deliveriesAtOnce = 64
	maintainEvery    = time.Hour
	week             = 7 * 24 * time.Hour
)

// deliver sends due webhooks until ctx ends.
func (w *Workers) deliver(ctx context.Context) {
	var attempts errgroup.Group
	attempts.SetLimit(deliveriesAtOnce)
	finished := make(chan struct{}, 1) // makes room for another of the same organisation
	for tick := time.Tick(lookEvery); ctx.Err() == nil; {
		due, err := w.DB.ClaimDelivery(ctx)
		if err != nil {
			select {
			case <-tick:
			case <-finished:
			case <-ctx.Done():
			}
			continue
		}
		attempts.Go(func() error {
			if err := w.Webhooks.Attempt(ctx, due); err != nil && ctx.Err() == nil && !errors.Is(err, store.ErrNotFound) {
				w.Log.Error("a delivery could not be recorded", "delivery", due.ID, "error", err)
			}
			select {
			case finished <- struct{}{}:
			default:
			}
			return nil
		})
	}
	_ = attempts.Wait() // each logs its own error
}

// maintain keeps the log's partitions ready and drops what is past retention, until ctx ends.
func (w *Workers) maintain(ctx context.Context) {
	for tick := time.Tick(maintainEvery); ctx.Err() == nil; {
		now := time.Now()
		err := errors.Join(w.DB.OpenDecisionWeek(ctx, now), w.DB.OpenDecisionWeek(ctx, now.Add(week)), w.DB.ExpireRecords(ctx, w.RetentionDays))
		if err != nil && ctx.Err() == nil {
			w.Log.Warn("the logs' upkeep will be tried again in an hour", "error", err)
		}
		select {
		case <-tick:
		case <-ctx.Done():
		}
	}
}
