package store

import (
	"context"

	"github.com/google/uuid"
)

// PolicyGovernsMembers reports whether people's agents are under a policy, or would be once they connect.
func (tx *Tx) PolicyGovernsMembers(ctx context.Context, server, policy uuid.UUID) (bool, error) {
	const under = ` WHERE org_id = $1 AND server_id = $2 AND policy_id = $3`
	return scalar[bool](ctx, tx.conn, `
		SELECT EXISTS (SELECT FROM openings`+under+`) OR EXISTS (SELECT FROM targeted_openings`+under+`)
			OR EXISTS (SELECT FROM policy_choices`+under+`)
			OR EXISTS (SELECT FROM grants`+under+` AND revoked_at IS NULL AND (SELECT owner_id FROM agents WHERE id = agent_id) IS NOT NULL)`,
		tx.org, server, policy)
}

// HasUnverifiedMembers reports whether any active member's address is unconfirmed.
func (tx *Tx) HasUnverifiedMembers(ctx context.Context) (bool, error) {
	return scalar[bool](ctx, tx.conn, `SELECT EXISTS (SELECT FROM members WHERE org_id = $1 AND active AND NOT email_verified)`, tx.org)
}
