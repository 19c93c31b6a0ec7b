// Package catalogue keeps the record of each server's tools in step with the server, and pins their
// definitions, so that a model sees no change before a person has.
package catalogue

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/google/uuid"
	"github.com/maypok86/otter/v2"

	"github.com/toolgate/toolgate/internal/fair"
	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/internal/upstream/oauth"
	"github.com/toolgate/toolgate/store"
)

const (
	syncTimeout    = 20 * time.Second
	syncEvery      = 15 * time.Minute
	retryEvery     = time.Minute
	maxSyncBackoff = time.Minute

	maxImmediateSyncs = 64
)

// Syncer reads catalogues from servers.
type Syncer struct {
	db        *store.DB
	upstreams *upstream.Pool
	log       *slog.Logger
	changed   func(store.OrgVersion)
	limiters  *otter.Cache[uuid.UUID, *writeLimiters]
	// memory is for listings that have not been recorded yet, and immediate counts the syncs of [Syncer.SyncNow].
	memory, immediate fair.Pool
	own               ownListings
}

// NewSyncer returns a syncer that tells changed of each change as it commits.
func NewSyncer(db *store.DB, upstreams *upstream.Pool, log *slog.Logger, changed func(store.OrgVersion)) *Syncer {
	paces := otter.Must(&otter.Options[uuid.UUID, *writeLimiters]{MaximumSize: 10_000})
	return &Syncer{db: db, upstreams: upstreams, log: log, changed: changed, limiters: paces, own: newOwnListings(),
		memory: fair.Pool{Capacity: max(fair.Memory()/8, 2*upstream.MaxCatalogueBytes)}, immediate: fair.Pool{Capacity: maxImmediateSyncs}}
}

// Sync reads a server's catalogue and records it. A server that cannot be read is no error here:
// the cause goes into its status, and its catalogue stays as it was.
func (s *Syncer) Sync(ctx context.Context, orgID, serverID uuid.UUID) error {
	from, err := store.InTx(ctx, s.db, orgID, func(tx *store.Tx) (source, error) { return loadSource(ctx, tx, serverID) })
	if err != nil {
		return err
	}
	held := &reservation{pool: &s.memory, org: orgID}
	defer held.release()
	listing, issuer, failure := s.list(ctx, from, held)

	in, leftOut := toolUpdate{whole: failure == nil, personal: from.lent != nil}, ""
	if failure == nil {
		fair.CPU.Run(orgID, func() { in.tools, leftOut = parseTools(listing.Tools) })
	}
	return s.update(ctx, orgID, serverID, in, func(tx *store.Tx, server store.Server, merged mergedTools) (bool, error) {
		if server.URL != from.server.URL {
			return false, nil // it moved meanwhile, so this listing is another server's
		}
		if err := tx.SetOAuthIssuer(ctx, serverID, issuer); err != nil {
			return false, err
		}
		if reason := from.awaitedAccount(failure); reason != "" {
			if server.Status, server.StatusDetail = store.ServerOK, reason; server.SyncedAt == nil {
				server.Status = store.ServerPending
			}
			return false, tx.RecordSync(ctx, server, maxSyncBackoff, syncEvery)
		}
		if failure != nil {
			server.Status, server.StatusDetail, server.QuietSyncs = store.ServerFailed, store.CleanText(failure.Error(), 500), server.QuietSyncs+1
			return false, tx.RecordSync(ctx, server, syncBackoff(server), retryEvery)
		}
		server.Status, server.StatusDetail = store.ServerOK, leftOut
		return saveListing(ctx, tx, server, listing, merged, in.personal)
	})
}

// list also returns the issuer of a server that wants an OAuth sign-in.
func (s *Syncer) list(ctx context.Context, from source, held *reservation) (_ upstream.Listing, issuer string, _ error) {
	endpoint, err := from.endpoint(s.upstreams)
	if err != nil {
		return upstream.Listing{}, "", err
	}
	endpoint.Reserve = held.reserve
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	listing, err := endpoint.List(ctx)
	if _, unauthorised := errors.AsType[upstream.UnauthorisedError](err); !unauthorised || from.server.Bridge {
		return listing, "", err
	}
	provider, undiscovered := endpoint.Discover(ctx, "")
	if unconfirmed, ok := errors.AsType[*oauth.UnconfirmedError](undiscovered); ok {
		provider.Issuer = unconfirmed.Named
	} else if undiscovered != nil {
		return listing, "", err
	}
	// Many servers take either a key or a sign-in. Whoever gave a key must hear that it was refused.
	if !endpoint.SendsKey() && !from.reliesOnAccount() {
		err = errors.New("the server answered 401 Unauthorized and asks for an OAuth sign-in; an admin must connect it")
	}
	return listing, provider.Issuer, err
}

func parseTools(definitions []mcp.Value) (tools []mcp.Tool, leftOut string) {
	for _, definition := range definitions {
		if tool, err := mcp.ParseTool(definition); err != nil {
			leftOut = store.CleanText(fmt.Sprintf("a definition was left out: %v", err), 500)
		} else {
			tools = append(tools, tool)
		}
	}
	return tools, leftOut
}

func saveListing(ctx context.Context, tx *store.Tx, server store.Server, listing upstream.Listing, merged mergedTools, personal bool) (bool, error) {
	changed, err := merged.save(ctx, tx, server)
	if err != nil {
		return false, err
	}
	// Prompts and resources may be the person's own.
	if !personal {
		offersChanged, err := tx.SaveOffers(ctx, server.ID, listing.Offers, listing.Lists)
		if changed = changed || offersChanged; err != nil {
			return false, err
		}
	}
	if err := tx.ClearOutdatedFailure(ctx, server.ID); err != nil {
		return false, err
	}
	if server.QuietSyncs++; changed {
		server.QuietSyncs = 0
	}
	server.ReportedName, server.ReportedVersion = store.CleanText(listing.Name, 200), store.CleanText(listing.Version, 100)
	server.ProtocolVersion, server.SyncedAt = store.CleanText(string(listing.Revision), 40), new(time.Now())
	return changed, tx.RecordSync(ctx, server, syncBackoff(server), syncEvery)
}

// syncBackoff grows while syncs find nothing, because some servers announce a change to every new session.
func syncBackoff(server store.Server) time.Duration {
	return min(time.Second<<min(server.QuietSyncs, 10), maxSyncBackoff)
}
