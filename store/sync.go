package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"github.com/toolgate/toolgate/internal/risk"
)

// DueSync names a server whose catalogue should be read now.
type DueSync struct {
	OrgID, ServerID uuid.UUID
}

// ClaimDueSync takes on the sync that has waited longest outside the skipped organisations, or returns [ErrNotFound].
func (db *DB) ClaimDueSync(ctx context.Context, skipped []uuid.UUID) (DueSync, error) {
	return asAccount(ctx, db, uuid.Nil, func(conn pgx.Tx) (DueSync, error) {
		return one[DueSync](ctx, conn, `SELECT * FROM claim_due_sync_except($1)`, orEmpty(skipped))
	})
}

// RequestSync brings a server's next sync forward to after delay, as far as its back-off allows.
func (tx *Tx) RequestSync(ctx context.Context, server uuid.UUID, delay time.Duration) error {
	return exec(ctx, tx.conn, `
		UPDATE servers SET sync_due_at = greatest(now() + $3, sync_earliest_at)
		WHERE org_id = $1 AND id = $2 AND sync_due_at > greatest(now() + $3, sync_earliest_at)`, tx.org, server, delay)
}

// RecordSync writes what a sync found, how long the next must wait, and the latest time for
// the next sync. A request that came in meanwhile stands.
func (tx *Tx) RecordSync(ctx context.Context, s Server, rest, next time.Duration) error {
	return execOne(ctx, tx.conn, `
		UPDATE servers SET status = $3, status_detail = $4, reported_name = $5, reported_version = $6, protocol_version = $7,
			synced_at = $8, quiet_syncs = $9, sync_earliest_at = now() + $10,
			sync_due_at = greatest(least(sync_due_at, now() + $11), now() + $10)
		WHERE org_id = $1 AND id = $2`,
		tx.org, s.ID, s.Status, s.StatusDetail, s.ReportedName, s.ReportedVersion, s.ProtocolVersion, s.SyncedAt, s.QuietSyncs, rest, next)
}

// Lists are the entries of a server's lists of prompts, resources and templates, by the name that each has in MCP.
type Lists map[string][]json.RawMessage

// SaveOffers keeps the names and the entries of a server's prompts and resources. If the entries differ
// from the last, the catalogue has a new version.
func (tx *Tx) SaveOffers(ctx context.Context, server uuid.UUID, offers risk.Offers, lists Lists) (changed bool, _ error) {
	text, err := json.Marshal(lists)
	if err != nil {
		return false, err
	}
	return scalar[bool](ctx, tx.conn, `
		WITH saved AS (INSERT INTO offers (org_id, server_id, prompts, resources, templates, definitions) VALUES ($1, $2, $3, $4, $5, $6::text::json)
				ON CONFLICT (server_id) DO UPDATE SET prompts = $3, resources = $4, templates = $5, definitions = excluded.definitions),
			raised AS (UPDATE servers SET catalogue_version = catalogue_version + 1
				WHERE org_id = $1 AND id = $2 AND coalesce((SELECT definitions::text FROM offers WHERE server_id = $2), '{}') <> $6 RETURNING id)
		SELECT EXISTS (SELECT FROM raised)`,
		tx.org, server, orEmpty(offers.Prompts), orEmpty(offers.Resources), orEmpty(offers.Templates), string(text))
}

// Lists returns the entries that [Tx.SaveOffers] last kept.
func (tx *Tx) Lists(ctx context.Context, server uuid.UUID) (Lists, error) {
	return scalar[Lists](ctx, tx.conn, `SELECT coalesce((SELECT definitions FROM offers WHERE org_id = $1 AND server_id = $2), '{}')`, tx.org, server)
}

// Offers returns the names that [Tx.SaveOffers] last kept, if anything.
func (tx *Tx) Offers(ctx context.Context, server uuid.UUID) (risk.Offers, error) {
	found, err := many[risk.Offers](ctx, tx.conn, `
		SELECT prompts, resources, templates FROM offers WHERE org_id = $1 AND server_id = $2`, tx.org, server)
	return append(found, risk.Offers{})[0], err
}
