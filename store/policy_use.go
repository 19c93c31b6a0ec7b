package store

import (
	"context"

	"github.com/google/uuid"
)

// PolicyUse is what depends on a policy. Revoked grants do not count.
type PolicyUse struct {
	ID uuid.UUID
	// Active grants can make calls now. Idle ones have expired, or they, their agent or their server are paused.
	Active, Idle int
	// Shadowed grants have it as their shadow.
	Shadowed int
	// Open is set if the server is open to members under it.
	Open bool
}

// PolicyUses returns the use of each of a server's policies.
func (tx *Tx) PolicyUses(ctx context.Context, server uuid.UUID) ([]PolicyUse, error) {
	return many[PolicyUse](ctx, tx.conn, `
		WITH held AS (
			SELECT g.policy_id, g.shadow_policy_id, NOT (g.paused OR a.paused OR s.paused) AND coalesce(g.expires_at > now(), true) AS active
			FROM grants g JOIN agents a ON a.id = g.agent_id JOIN servers s ON s.id = g.server_id
			WHERE g.org_id = $1 AND g.server_id = $2 AND g.revoked_at IS NULL),
		under AS (SELECT policy_id AS id, count(*) FILTER (WHERE active) AS active, count(*) FILTER (WHERE NOT active) AS idle FROM held GROUP BY 1),
		shadows AS (SELECT shadow_policy_id AS id, count(*) AS shadowed FROM held GROUP BY 1)
		SELECT p.id, coalesce(active, 0) AS active, coalesce(idle, 0) AS idle, coalesce(shadowed, 0) AS shadowed,
			EXISTS (SELECT FROM `+allOpenings+` o WHERE o.server_id = $2 AND o.policy_id = p.id) AS open
		FROM policies p LEFT JOIN under USING (id) LEFT JOIN shadows USING (id)
		WHERE p.org_id = $1 AND p.server_id = $2`, tx.org, server)
}
