package store

import (
	"context"
	"time"

	"github.com/google/uuid"
)

// fixedToken holds for a grant's own tokens, and not those of clients or workloads.
const fixedToken = `authorisation_id IS NULL AND trust_id IS NULL`

// OrgOfToken finds whose a grant's token is, by its hash.
func (db *DB) OrgOfToken(ctx context.Context, hash []byte) (uuid.UUID, error) {
	return db.finders.grants.find(ctx, db, "grant_for_token", hash)
}

// CreateToken lets the token with this hash open a grant, for as long as the organisation allows.
// obtainedBy is the person to whom it is shown, or zero.
func (tx *Tx) CreateToken(ctx context.Context, grant uuid.UUID, hash []byte, obtainedBy uuid.UUID) error {
	return exec(ctx, tx.conn, `
		INSERT INTO tokens (org_id, grant_id, hash, obtained_by, expires_at, bounded)
		SELECT $1, $2, $3, $4, deadline, deadline IS NOT NULL FROM `+tokenDeadline+` AS found (deadline)`, tx.org, grant, hash, obtainedBy)
}

// RetireTokens ends a grant's fixed tokens after overlap, or when they would have ended if that is sooner.
func (tx *Tx) RetireTokens(ctx context.Context, grant uuid.UUID, overlap time.Duration) error {
	err := exec(ctx, tx.conn, `
		UPDATE tokens SET expires_at = least(expires_at, now() + $3::interval), bounded = false
		WHERE org_id = $1 AND grant_id = $2 AND `+fixedToken, tx.org, grant, overlap)
	if err != nil {
		return err
	}
	return exec(ctx, tx.conn, `
		DELETE FROM tokens WHERE org_id = $1 AND grant_id = $2 AND `+fixedToken+` AND expires_at <= now()`, tx.org, grant)
}

// OwnerHoldsToken reports whether a grant's present fixed token was shown to its agent's owner.
func (tx *Tx) OwnerHoldsToken(ctx context.Context, g Grant) (bool, error) {
	return scalar[bool](ctx, tx.conn, `SELECT EXISTS (
		SELECT FROM tokens WHERE org_id = $1 AND grant_id = $2 AND `+fixedToken+` AND (expires_at IS NULL OR bounded) AND obtained_by = $3)`, tx.org, g.ID, g.OwnerID)
}
