// Package jobs runs the control plane's background work. Any number of nodes may run it at once.
package jobs

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/toolgate/toolgate/internal/catalogue"
	"github.com/toolgate/toolgate/internal/webhook"
	"github.com/toolgate/toolgate/store"
)

const (
	lookEvery = 500 * time.Millisecond
	// Syncs mostly wait, so many can run, and a few hung servers hold up no one.
	syncsAtOnce = 32
)

// Workers are a node's background workers.
type Workers struct {
	DB         *store.DB
	Catalogues *catalogue.Syncer
	Webhooks   *webhook.Sender
	// RetentionDays is how long decisions are kept; 0 is for ever.
	RetentionDays int
	Log           *slog.Logger
}

// Run works until ctx ends.
func (w *Workers) Run(ctx context.Context) {
	var others sync.WaitGroup
	defer others.Wait()
	others.Go(func() { w.deliver(ctx) })
	others.Go(func() { w.maintain(ctx) })

	var syncs errgroup.Group
	syncs.SetLimit(syncsAtOnce)
	for tick := time.Tick(lookEvery); ; {
		select {
		case <-ctx.Done():
			_ = syncs.Wait() // each logs its own error
			return
		case <-tick:
			w.startDueSyncs(ctx, &syncs)
		}
	}
}

func (w *Workers) startDueSyncs(ctx context.Context, syncs *errgroup.Group) {
	for {
		due, err := w.DB.ClaimDueSync(ctx)
		if err != nil {
			return // none is due, or Postgres is down, which the health check reports
		}
		syncs.Go(func() error {
			if err := w.Catalogues.Sync(ctx, due.OrgID, due.ServerID); err != nil && ctx.Err() == nil && !errors.Is(err, store.ErrNotFound) {
				w.Log.Error("a catalogue could not be recorded", "server", due.ServerID, "error", err)
			}
			return nil
		})
	}
}
