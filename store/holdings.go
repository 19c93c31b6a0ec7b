package store

import (
	"context"

	"github.com/google/uuid"
)

// Holdings are what a person has, or has handed out, that depends on their role.
type Holdings struct {
	// Grants are those of their agents, each as "agent on server". AdminGrants are those among them
	// that a member could not have made.
	Grants, AdminGrants []string
	Keys                []string
	// Clients are those that they let use others' agents or grants.
	Clients     []string
	Invitations int
}

// Holdings returns a member's.
func (tx *Tx) Holdings(ctx context.Context, user uuid.UUID) (Holdings, error) {
	const grants = `SELECT a.name || ' on ' || s.name FROM grants g JOIN agents a ON a.id = g.agent_id JOIN servers s ON s.id = g.server_id
		WHERE g.org_id = $1 AND a.org_id = $1 AND a.owner_id = m.user_id AND g.revoked_at IS NULL AND coalesce(g.expires_at > now(), true)`
	return one[Holdings](ctx, tx.conn, `
		SELECT ARRAY(`+grants+` ORDER BY g.id) AS grants, ARRAY(`+grants+` AND `+beyondOpening+` ORDER BY g.id) AS admin_grants,
			ARRAY(SELECT name FROM api_keys WHERE org_id = $1 AND maker_id = m.user_id ORDER BY id) AS keys,
			ARRAY(SELECT z.client_name FROM authorisations z JOIN agents a ON a.id = `+authorisedAgent+`
				WHERE z.org_id = $1 AND z.user_id = m.user_id AND z.expires_at > now() AND a.owner_id IS DISTINCT FROM m.user_id) AS clients,
			(SELECT count(*) FROM invitations WHERE org_id = $1 AND expires_at > now() AND
				(inviter_id = m.user_id OR inviter_id IN (SELECT id FROM api_keys WHERE org_id = $1 AND maker_id = m.user_id))) AS invitations
		FROM members m WHERE m.org_id = $1 AND m.user_id = $2`, tx.org, user)
}
