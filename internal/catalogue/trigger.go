package catalogue

import (
	"context"
	"time"

	"github.com/google/uuid"
	"golang.org/x/time/rate"

	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/store"
)

const (
	// debounce lets a burst of changes end before the sync that follows it.
	debounce        = time.Second
	detachedTimeout = 2 * time.Second
)

// writeLimiters bounds the writes that one server's traffic can cause on a node.
type writeLimiters struct {
	syncs, listings, failures *rate.Limiter
}

func (s *Syncer) limitersOf(server uuid.UUID) *writeLimiters {
	found, _ := s.limiters.ComputeIfAbsent(server, func() (*writeLimiters, bool) {
		return &writeLimiters{
			syncs: rate.NewLimiter(rate.Every(debounce/2), 1), listings: rate.NewLimiter(rate.Every(10*time.Second), 20),
			failures: rate.NewLimiter(rate.Every(time.Second), 5),
		}, false
	})
	return found
}

// SyncSoon asks for a sync, because the server has said that its tools changed. It does not wait.
func (s *Syncer) SyncSoon(ctx context.Context, org, server uuid.UUID) {
	if !s.limitersOf(server).syncs.Allow() {
		return
	}
	go s.writeDetached(ctx, func(ctx context.Context) error {
		return s.db.InOrg(ctx, org, func(tx *store.Tx) error { return tx.RequestSync(ctx, server, debounce) })
	})
}

// SyncNow starts a sync, because the server has just become reachable. It does not wait.
func (s *Syncer) SyncNow(ctx context.Context, org, server uuid.UUID) {
	if started := s.limitersOf(server).listings.Allow() && s.immediate.TryAcquire(org, 1); !started {
		s.SyncSoon(ctx, org, server)
		return
	}
	go func() {
		defer s.immediate.Release(org, 1)
		if err := s.Sync(ctx, org, server); err != nil {
			s.log.Warn("a catalogue could not be recorded, and will be read again", "server", server, "error", err)
			s.SyncSoon(ctx, org, server)
		}
	}()
}

// RecordListed records tools that a proxied list showed. What it cannot record now, a later list brings again.
func (s *Syncer) RecordListed(ctx context.Context, org, server uuid.UUID, tools []mcp.Tool) {
	s.recordListed(ctx, org, server, toolUpdate{tools: tools})
}

func (s *Syncer) recordListed(ctx context.Context, org, server uuid.UUID, in toolUpdate) {
	if !s.limitersOf(server).listings.Allow() {
		return
	}
	s.writeDetached(ctx, func(ctx context.Context) error {
		return s.update(ctx, org, server, in, func(tx *store.Tx, server store.Server, merged mergedTools) (bool, error) {
			changed, err := merged.save(ctx, tx, server)
			if err != nil || !changed {
				return false, err
			}
			// The sync tells a change for everyone from a variant for one client.
			return true, tx.RequestSync(ctx, server.ID, debounce)
		})
	})
}

// RecordFailure puts a failed request into the server's status. It does not wait.
func (s *Syncer) RecordFailure(ctx context.Context, org, server uuid.UUID, failure store.ServerFailure) {
	if !s.limitersOf(server).failures.Allow() {
		return
	}
	go s.writeDetached(ctx, func(ctx context.Context) error {
		return s.db.InOrg(ctx, org, func(tx *store.Tx) error { return tx.RecordFailure(ctx, server, failure) })
	})
}

func (s *Syncer) writeDetached(ctx context.Context, write func(context.Context) error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), detachedTimeout)
	defer cancel()
	if err := write(ctx); err != nil {
		s.log.Warn("what a server's reply showed could not be recorded", "error", err)
	}
}
