package catalogue

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/maypok86/otter/v2"
	"golang.org/x/time/rate"

	"github.com/toolgate/toolgate/internal/fair"
	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/store"
)

const (
	maxListingBytes, maxOrgListingBytes = 1 << 20, 64 << 20
	maxOwnListingsAtOnce                = 64
	// ownListingLifetime is how long a caller's own data is shown before the server is asked again.
	ownListingLifetime = time.Hour
)

// ownListings bounds the work that callers with data of their own cause on a node.
type ownListings struct {
	running *fair.Pool
	// attempts has the catalogue's version at which each holder was lately listed, with success or not.
	attempts *otter.Cache[uuid.UUID, int64]
	writes   *otter.Cache[uuid.UUID, *rate.Limiter]
}

func newOwnListings() ownListings {
	return ownListings{
		running:  &fair.Pool{Capacity: maxOwnListingsAtOnce},
		attempts: otter.Must(&otter.Options[uuid.UUID, int64]{MaximumSize: 100_000, ExpiryCalculator: otter.ExpiryWriting[uuid.UUID, int64](5 * time.Minute)}),
		writes:   otter.Must(&otter.Options[uuid.UUID, *rate.Limiter]{MaximumSize: 20_000}),
	}
}

// Outdated reports whether a holder's tools should be listed again.
func Outdated(listing store.OwnListing, catalogueVersion int64) bool {
	return listing.ListedAt == nil || *listing.CatalogueVersion != catalogueVersion || time.Since(*listing.ListedAt) > ownListingLifetime
}

// RecordOwn is [Syncer.RecordListed] for a list that may hold one caller's own data. seen is that caller's catalogue.
func (s *Syncer) RecordOwn(ctx context.Context, holder store.ListingHolder, seen *Snapshot, definitions []mcp.Value) {
	s.recordOwn(ctx, holder, seen, definitions, nil)
}

// ListOwnSoon reads the tools as one caller, for the lists that ask no server. It does not wait.
func (s *Syncer) ListOwnSoon(holder store.ListingHolder, endpoint *upstream.Endpoint, seen *Snapshot, catalogueVersion int64) {
	if version, tried := s.own.attempts.GetIfPresent(holder.ID); tried && version >= catalogueVersion {
		return
	}
	if started := s.own.running.TryAcquire(holder.OrgID, 1); !started {
		return
	}
	s.own.attempts.Set(holder.ID, catalogueVersion)
	go func() {
		defer s.own.running.Release(holder.OrgID, 1)
		ctx, cancel := context.WithTimeout(context.Background(), syncTimeout)
		defer cancel()
		held, reserving := &reservation{pool: &s.memory, org: holder.OrgID}, *endpoint
		defer held.release()
		reserving.Reserve = held.reserve
		// A failure says nothing of the server, and the caller hears of it from its own calls.
		if listing, err := reserving.List(ctx); err == nil {
			s.recordOwn(ctx, holder, seen, listing.Tools, &catalogueVersion)
		}
	}()
}

// ListForPerson is [Syncer.ListOwnSoon] for an account that has just been connected, so that its agents' first
// list has their own data. A server that wants an identity too is left until an agent calls.
func (s *Syncer) ListForPerson(ctx context.Context, org uuid.UUID, credential store.PersonalCredential) {
	var tools []store.Tool
	from, err := store.InTx(ctx, s.db, org, func(tx *store.Tx) (_ source, err error) {
		if tools, err = tx.Catalogue(ctx, credential.ServerID); err != nil {
			return source{}, err
		}
		return loadSource(ctx, tx, credential.ServerID)
	})
	if err != nil || from.server.SendIdentity || from.server.Paused {
		return
	}
	if endpoint, err := s.upstreams.PersonalEndpoint(from.orgSlug, from.server, credential); err == nil {
		var shapes *Snapshot
		fair.CPU.Run(org, func() { shapes = NewSnapshot(from.server, tools).Shapes() })
		holder := store.ListingHolder{ID: credential.ID, OrgID: org, ServerID: credential.ServerID, PersonalCredentialID: &credential.ID}
		s.ListOwnSoon(holder, endpoint, shapes, from.server.CatalogueVersion)
	}
}

// recordOwn takes the catalogue's version only with a list of all tools.
func (s *Syncer) recordOwn(ctx context.Context, holder store.ListingHolder, seen *Snapshot, definitions []mcp.Value, catalogueVersion *int64) {
	var news ownNews
	fair.CPU.Run(holder.OrgID, func() { news = seen.newsIn(definitions) })
	if len(news.tools) > 0 {
		s.recordListed(ctx, holder.OrgID, holder.ServerID, toolUpdate{tools: news.tools, personal: true})
	}
	if news.differs {
		s.SyncSoon(ctx, holder.OrgID, holder.ServerID) // it finds the change, if that is for everyone
	}
	if !news.changed && catalogueVersion == nil {
		return
	}
	// Some data, such as a default of the time, never holds still.
	writes, _ := s.own.writes.ComputeIfAbsent(holder.ID, func() (*rate.Limiter, bool) { return rate.NewLimiter(rate.Every(time.Minute), 5), false })
	if allowed := writes.Allow(); !allowed {
		return
	}
	s.writeDetached(ctx, func(ctx context.Context) error {
		version, err := store.InChange(ctx, s.db, holder.OrgID, func(tx *store.Tx) (none store.OrgVersion, _ error) {
			if err := tx.LockOrganisation(ctx); err != nil {
				return none, err
			}
			if changed, err := tx.SaveOwnListing(ctx, holder, news.listing, catalogueVersion, maxOrgListingBytes); err != nil || !changed {
				return none, err
			}
			return tx.BeginChange(ctx)
		})
		if err == nil && version.Version != 0 {
			s.changed(version)
		}
		return err
	})
}
