// Package catalogue keeps the record of each server's tools in step with the server.
package catalogue

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/store"
)

const syncTimeout = 20 * time.Second

// Syncer reads catalogues from servers.
type Syncer struct {
	DB        *store.DB
	Upstreams *upstream.Pool
	// Changed hears of each change as it commits.
	Changed func(store.OrgVersion)
}

// Sync reads a server's catalogue and records it. A server that cannot be read is no error here:
// the cause goes into its status, and its catalogue stays as it was.
func (s *Syncer) Sync(ctx context.Context, org store.Organisation, serverID uuid.UUID) error {
	var server store.Server
	credentials, err := store.Read(ctx, s.DB, org.ID, func(tx *store.Tx) (_ []store.Credential, err error) {
		if server, err = tx.Server(ctx, serverID.String()); err != nil {
			return nil, err
		}
		return tx.Credentials(ctx, serverID, nil)
	})
	if err != nil {
		return err
	}
	listing, failure := s.list(ctx, org.Slug, server, credentials)

	var version store.OrgVersion
	err = s.DB.Org(ctx, org.ID, func(tx *store.Tx) (err error) {
		if version, err = tx.BeginChange(ctx); err != nil {
			return err
		}
		current, err := tx.Server(ctx, serverID.String())
		if err != nil || current.URL != server.URL {
			return err // if it moved meanwhile, this listing is another server's
		}
		if failure != nil {
			current.Status, current.StatusDetail = store.ServerFailed, store.Text(failure.Error(), 500)
			return tx.UpdateServerStatus(ctx, current)
		}
		return record(ctx, tx, current, listing)
	})
	if err == nil {
		s.Changed(version)
	}
	return err
}

func (s *Syncer) list(ctx context.Context, orgSlug string, server store.Server, credentials []store.Credential) (upstream.Listing, error) {
	endpoint, err := s.Upstreams.Endpoint(orgSlug, server, credentials)
	if err != nil {
		return upstream.Listing{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	return endpoint.List(ctx)
}

func record(ctx context.Context, tx *store.Tx, server store.Server, listing upstream.Listing) error {
	known, err := tx.Catalogue(ctx, server.ID)
	if err != nil {
		return err
	}
	server.Status, server.StatusDetail, server.SyncedAt = store.ServerOK, "", new(time.Now())
	server.ReportedName, server.ReportedVersion = store.Text(listing.Name, 200), store.Text(listing.Version, 100)
	server.ProtocolVersion = store.Text(string(listing.Revision), 40)

	var listed []mcp.Tool
	for _, definition := range listing.Tools {
		tool, err := mcp.ParseTool(definition)
		if err != nil {
			server.StatusDetail = store.Text(fmt.Sprintf("a definition was left out: %v", err), 500)
			continue
		}
		listed = append(listed, tool)
	}
	if changed := reconcile(known, listed); len(changed) > 0 {
		if err := tx.SaveTools(ctx, server.ID, changed...); err != nil {
			return err
		}
	}
	return tx.UpdateServerStatus(ctx, server)
}

// reconcile returns the entries that must be written for known to match listed.
func reconcile(known []store.Tool, listed []mcp.Tool) []store.Tool {
	entries := make(map[string]store.Tool, len(known))
	for _, entry := range known {
		entries[entry.Name] = entry
	}
	var changed []store.Tool
	seen := map[string]bool{}
	for _, tool := range listed {
		entry := entries[tool.Name]
		if !seen[tool.Name] && (entry.Fingerprint != tool.Fingerprint || entry.Status == store.ToolRemoved) {
			entry.Name, entry.Definition, entry.Fingerprint, entry.Status = tool.Name, []byte(tool.Definition), tool.Fingerprint, store.ToolAccepted
			changed = append(changed, entry)
		}
		seen[tool.Name] = true
	}
	for _, entry := range known {
		if !seen[entry.Name] && entry.Status != store.ToolRemoved {
			entry.Status = store.ToolRemoved
			changed = append(changed, entry)
		}
	}
	return changed
}
