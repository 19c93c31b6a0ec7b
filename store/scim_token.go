package store

import (
	"context"
	"time"

	"github.com/google/uuid"
)

// SCIMToken lets an organisation's directory manage its members and groups.
type SCIMToken struct {
	ID         uuid.UUID  `json:"id"`
	OrgID      uuid.UUID  `json:"-"`
	Hash       []byte     `json:"-"`
	CanApprove bool       `json:"can_approve" doc:"Whether it may make someone an admin or an approver. It may if its maker could approve calls"`
	ExpiresAt  *time.Time `json:"expires_at"`
	CreatedBy  string     `json:"created_by"`
	CreatedAt  time.Time  `json:"created_at"`
	UsedAt     *time.Time `json:"used_at" doc:"To within a minute"`
	FailedAt   *time.Time `json:"failed_at"`
	Failure    string     `json:"failure" doc:"Why the last change that was refused was so"`
}

const scimTokenColumns = `id, org_id, hash, can_approve, expires_at, created_by, created_at, used_at, failed_at, failure`

// UseSCIMToken finds a token that has not expired by its hash, in any organisation, and notes its use.
func (db *DB) UseSCIMToken(ctx context.Context, hash []byte) (SCIMToken, error) {
	org, err := db.finders.directories.find(ctx, db, "org_for_scim_token", hash)
	if err != nil {
		return SCIMToken{}, err
	}
	const live = ` org_id = $1 AND hash = $2 AND (expires_at IS NULL OR expires_at > now()) `
	return InTx(ctx, db, org, func(tx *Tx) (SCIMToken, error) {
		return one[SCIMToken](ctx, tx.conn, `
			WITH used AS (UPDATE scim_tokens SET used_at = now() WHERE`+live+`AND (used_at IS NULL OR used_at < now() - interval '1 min'))
			SELECT `+scimTokenColumns+` FROM scim_tokens WHERE`+live, org, hash)
	})
}

// SCIMToken returns the organisation's, or [ErrNotFound].
func (tx *Tx) SCIMToken(ctx context.Context) (SCIMToken, error) {
	return one[SCIMToken](ctx, tx.conn, `SELECT `+scimTokenColumns+` FROM scim_tokens WHERE org_id = $1`, tx.org)
}

// CreateSCIMToken adds the token of an organisation that has none.
func (tx *Tx) CreateSCIMToken(ctx context.Context, t SCIMToken) (SCIMToken, error) {
	return one[SCIMToken](ctx, tx.conn, `
		INSERT INTO scim_tokens (org_id, id, hash, can_approve, expires_at, created_by) VALUES ($1, $2, $3, $4, $5, $6)
		RETURNING `+scimTokenColumns, tx.org, NewID(), t.Hash, t.CanApprove, t.ExpiresAt, t.CreatedBy)
}

// DeleteSCIMToken removes the organisation's and returns it.
func (tx *Tx) DeleteSCIMToken(ctx context.Context) (SCIMToken, error) {
	return one[SCIMToken](ctx, tx.conn, `DELETE FROM scim_tokens WHERE org_id = $1 RETURNING `+scimTokenColumns, tx.org)
}

// NoteSCIMFailure records why a change by a token was refused.
func (tx *Tx) NoteSCIMFailure(ctx context.Context, token uuid.UUID, failure string) error {
	return exec(ctx, tx.conn, `UPDATE scim_tokens SET failed_at = now(), failure = left($3, 1000) WHERE org_id = $1 AND id = $2`, tx.org, token, failure)
}
