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

// CreateAgentToken lets the token with this hash open all an agent's grants, until expiresAt if that is set, and
// for no longer than the organisation allows.
func (tx *Tx) CreateAgentToken(ctx context.Context, agent uuid.UUID, hash []byte, obtainedBy uuid.UUID, expiresAt *time.Time) error {
	return exec(ctx, tx.conn, `
		INSERT INTO tokens (org_id, agent_id, hash, obtained_by, expires_at, bounded) VALUES ($1, $2, $3, $4, least($5, `+tokenDeadline+`), true)`,
		tx.org, agent, hash, obtainedBy, expiresAt)
}

// RetireTokens ends the fixed tokens of a grant, or an agent's own, after overlap, or when they would have
// ended if that is sooner.
func (tx *Tx) RetireTokens(ctx context.Context, holder uuid.UUID, overlap time.Duration) error {
	const held = `org_id = $1 AND (grant_id = $2 OR agent_id = $2) AND ` + fixedToken
	err := exec(ctx, tx.conn, `UPDATE tokens SET expires_at = least(expires_at, now() + $3::interval), bounded = false WHERE `+held, tx.org, holder, overlap)
	if err != nil {
		return err
	}
	return exec(ctx, tx.conn, `DELETE FROM tokens WHERE `+held+` AND expires_at <= now()`, tx.org, holder)
}

// GrantToken describes a grant's present fixed token.
type GrantToken struct {
	// Issued is false for a grant that following or an ID-JAG made, until it is rotated.
	Issued bool
	// HeldByOwner says that it was shown to the agent's owner, and so acts as them.
	HeldByOwner bool
}

// GrantToken looks for a grant's present fixed token.
func (tx *Tx) GrantToken(ctx context.Context, g Grant) (GrantToken, error) {
	return one[GrantToken](ctx, tx.conn, `SELECT count(*) > 0 AS issued, coalesce(bool_or(obtained_by = $3), false) AS held_by_owner
		FROM tokens WHERE org_id = $1 AND grant_id = $2 AND `+fixedToken+` AND (expires_at IS NULL OR bounded)`, tx.org, g.ID, g.OwnerID)
}
