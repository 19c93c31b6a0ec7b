package store

import (
	"context"
	"time"

	"github.com/google/uuid"
)

// APIKey lets a program use the REST API in one organisation, with a role.
type APIKey struct {
	ID         uuid.UUID  `json:"id"`
	OrgID      uuid.UUID  `json:"-"`
	Hash       []byte     `json:"-"`
	Name       string     `json:"name"`
	Role       Role       `json:"role"`
	CanApprove bool       `json:"can_approve" doc:"Whether it may approve and reject calls"`
	ExpiresAt  *time.Time `json:"expires_at"`
	LastUsedAt *time.Time `json:"last_used_at" doc:"To within five minutes"`
	CreatedBy  string     `json:"created_by"`
	MakerID    *uuid.UUID `json:"maker_id" doc:"The admin who made it, or made the key that did. It is revoked when they stop being one"`
	CreatedAt  time.Time  `json:"created_at"`
}

const keyColumns = `id, org_id, hash, name, role, can_approve, expires_at, created_by, maker_id, created_at, last_used_at`

// APIKey finds a key that has not expired by its hash, in any organisation, and notes its use.
func (db *DB) APIKey(ctx context.Context, hash []byte) (APIKey, error) {
	org, err := db.finders.keys.find(ctx, db, "org_for_api_key", hash)
	if err != nil {
		return APIKey{}, err
	}
	return InTx(ctx, db, org, func(tx *Tx) (APIKey, error) {
		key, err := one[APIKey](ctx, tx.conn, `
			SELECT `+keyColumns+` FROM api_keys WHERE org_id = $1 AND hash = $2 AND (expires_at IS NULL OR expires_at > now())`, org, hash)
		if err != nil || key.LastUsedAt != nil && time.Since(*key.LastUsedAt) < 5*time.Minute {
			return key, err
		}
		return key, exec(ctx, tx.conn, `
			UPDATE api_keys SET last_used_at = now() WHERE id = (SELECT id FROM api_keys WHERE id = $1 FOR NO KEY UPDATE SKIP LOCKED)`, key.ID)
	})
}

// APIKeys lists the organisation's keys, oldest first.
func (tx *Tx) APIKeys(ctx context.Context, page Page) (List[APIKey], error) {
	return paged(page, func(k APIKey) uuid.UUID { return k.ID }, func(after uuid.UUID, limit int) ([]APIKey, error) {
		return many[APIKey](ctx, tx.conn, `SELECT `+keyColumns+` FROM api_keys WHERE org_id = $1 AND id > $2 ORDER BY id LIMIT $3`, tx.org, after, limit)
	})
}

// RoleOfKey returns the role of a key that has not expired.
func (tx *Tx) RoleOfKey(ctx context.Context, id uuid.UUID) (Role, error) {
	return scalar[Role](ctx, tx.conn, `
		SELECT role FROM api_keys WHERE org_id = $1 AND id = $2 AND (expires_at IS NULL OR expires_at > now())`, tx.org, id)
}

// CreateAPIKey adds a key.
func (tx *Tx) CreateAPIKey(ctx context.Context, k APIKey) (APIKey, error) {
	return one[APIKey](ctx, tx.conn, `
		INSERT INTO api_keys (org_id, id, hash, name, role, can_approve, expires_at, created_by, maker_id)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) RETURNING `+keyColumns,
		tx.org, NewID(), k.Hash, k.Name, k.Role, k.CanApprove, k.ExpiresAt, k.CreatedBy, k.MakerID)
}

// DeleteAPIKey removes a key and returns it.
func (tx *Tx) DeleteAPIKey(ctx context.Context, id uuid.UUID) (APIKey, error) {
	return one[APIKey](ctx, tx.conn, `DELETE FROM api_keys WHERE org_id = $1 AND id = $2 RETURNING `+keyColumns, tx.org, id)
}

// DeleteAPIKeysOf removes a maker's keys and returns them.
func (tx *Tx) DeleteAPIKeysOf(ctx context.Context, maker uuid.UUID) ([]APIKey, error) {
	return many[APIKey](ctx, tx.conn, `DELETE FROM api_keys WHERE org_id = $1 AND maker_id = $2 RETURNING `+keyColumns, tx.org, maker)
}
