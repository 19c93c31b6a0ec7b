package store

import (
	"context"

	"github.com/google/uuid"
)

// ServersToReview lists the ids of the servers from one on, in order. Unless they are empty, it keeps
// to those that list a tool, and to those that are open to a person.
func (tx *Tx) ServersToReview(ctx context.Context, from uuid.UUID, tool string, openTo *uuid.UUID) ([]uuid.UUID, error) {
	return scalar[[]uuid.UUID](ctx, tx.conn, `SELECT ARRAY(SELECT s.id FROM servers s WHERE s.org_id = $1 AND s.id >= $2
		AND ($3 = '' OR EXISTS (SELECT FROM tools WHERE server_id = s.id AND name = $3))
		AND ($4::uuid IS NULL OR EXISTS (SELECT FROM members m WHERE m.org_id = $1 AND m.user_id = $4 AND EXISTS `+fittingOpening("s.id")+`))
		ORDER BY s.id)`, tx.org, from, tool, openTo)
}

// CallerFilter narrows [Tx.CallersToReview].
type CallerFilter struct {
	UserID *uuid.UUID
	// Connecting are the roles that may connect an agent.
	Connecting []Role
	// The list starts after this owner's address and agent or, if Inclusive, with them.
	Owner     string
	AgentID   uuid.UUID
	Inclusive bool
}

// CallersToReview lists who holds a grant on a server that has not ended, by owner's address and then by agent. A person who
// holds none but could make one is listed as that grant would be, with no ids or names. The list passes
// the limit only to give all of its last agent's grants.
func (tx *Tx) CallersToReview(ctx context.Context, server Server, filter CallerFilter, limit int) ([]Access, error) {
	// Postgres would spend longer compiling this than running it.
	if err := exec(ctx, tx.conn, `SET LOCAL jit = off`); err != nil {
		return nil, err
	}
	// OFFSET 0 keeps each step on its index, whatever the statistics say, and the people in order.
	const held = `FROM (
			SELECT * FROM agents WHERE owner_id = m.user_id
			UNION ALL SELECT * FROM agents WHERE m.user_id IS NULL AND owner_id IS NULL AND org_id = $1 OFFSET 0) a
		CROSS JOIN LATERAL (SELECT * FROM grants WHERE agent_id = a.id OFFSET 0) g WHERE a.org_id = $1 AND g.server_id = $2 AND g.revoked_at IS NULL`
	const unexpired = ` AND (g.expires_at IS NULL OR g.expires_at > now())`
	return many[Access](ctx, tx.conn, `
		SELECT $1::uuid AS org_id, $2::uuid AS server_id, $3::text AS server_slug, m.user_id AS owner_id, m.email AS owner, m.groups, caller.*,
			(SELECT version FROM policies WHERE id = caller.policy_id) AS policy_version
		FROM (
			SELECT * FROM (
				SELECT NULL::uuid AS user_id, '' AS email, '{}'::text[] AS groups, '{}'::text[] AS roles, true AS active WHERE $4::uuid IS NULL
				UNION ALL
				SELECT user_id, (SELECT email FROM users WHERE id = user_id), groups, roles, active FROM members
				WHERE org_id = $1 AND active AND ($4::uuid IS NULL OR user_id = $4) OFFSET 0) everyone
			WHERE email >= $5 ORDER BY email OFFSET 0) m
		CROSS JOIN LATERAL (
			SELECT a.id AS agent_id, a.name AS agent_name, a.paused AS agent_paused, g.id AS grant_id, g.name AS grant_name, g.paused AS grant_paused, g.labels, g.policy_id
			`+held+unexpired+`
			UNION ALL
			SELECT $8::uuid, '', false, $8::uuid, '', false, '{}', CASE WHEN c.user_id IS NULL THEN fit.policy_id ELSE c.policy_id END
			FROM `+fittingOpening("$2")+` fit
				LEFT JOIN LATERAL (SELECT * FROM policy_choices WHERE server_id = $2 AND user_id = m.user_id OFFSET 0) c ON true
			WHERE m.roles && $9::text[] AND NOT EXISTS (SELECT `+held+unexpired+` OFFSET 0)
				AND ('admin' = ANY (m.roles) OR NOT `+ownerPaused("m.user_id", "$2")+`)) caller
		WHERE m.email > $5 OR caller.agent_id > $6 OR $7 AND caller.agent_id = $6
		ORDER BY m.email, caller.agent_id FETCH FIRST ($10::int) ROWS WITH TIES`,
		tx.org, server.ID, server.Slug, filter.UserID, filter.Owner, filter.AgentID, filter.Inclusive, uuid.Nil, filter.Connecting, limit)
}
