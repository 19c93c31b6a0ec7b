package store

import (
	"context"

	"github.com/google/uuid"
)

// AgentForClient finds the following agent of a person's own that a client has used, or else their agent with this name.
func (tx *Tx) AgentForClient(ctx context.Context, user uuid.UUID, clientID, name string) (Agent, error) {
	const used = `(a.follows_openings AND EXISTS (SELECT FROM authorisations WHERE agent_id = a.id AND user_id = $2 AND client_id = $3))`
	return one[Agent](ctx, tx.conn, selectAgents+`AND a.owner_id = $2 AND (a.name = $4 OR `+used+`) ORDER BY `+used+` DESC, a.id DESC LIMIT 1`,
		tx.org, user, clientID, name)
}

// HasFollowed reports whether following the openings has ever given an agent a grant.
func (tx *Tx) HasFollowed(ctx context.Context, agent uuid.UUID) (bool, error) {
	return scalar[bool](ctx, tx.conn, `SELECT EXISTS (SELECT FROM grants WHERE org_id = $1 AND agent_id = $2 AND followed)`, tx.org, agent)
}

// ServersByFollowing lists, by name, the open servers that a person's agent would have if it followed the
// openings. A zero agent is a new one.
func (tx *Tx) ServersByFollowing(ctx context.Context, user, agent uuid.UUID) ([]OpenServer, error) {
	const held = `SELECT FROM grants WHERE agent_id = $3 AND server_id = s.id`
	return many[OpenServer](ctx, tx.conn, selectOpenServers+`AND (EXISTS (`+held+` AND revoked_at IS NULL AND coalesce(expires_at > now(), true))
		OR NOT EXISTS (`+held+` AND (withheld OR revoked_at IS NULL)) AND NOT `+ownerPaused("$2", "s.id")+`) ORDER BY s.name`, tx.org, user, agent)
}
