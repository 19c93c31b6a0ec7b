package store

import (
	"context"
	"time"

	"github.com/google/uuid"
)

// SpendAssertion remembers an assertion until it expires, and returns how many are remembered.
// One that was spent before gives [ErrDuplicate].
func (tx *Tx) SpendAssertion(ctx context.Context, hash []byte, expiresAt time.Time) (int, error) {
	return scalar[int](ctx, tx.conn, `
		WITH lapsed AS (DELETE FROM spent_assertions WHERE org_id = $1 AND expires_at < now()),
			spent AS (INSERT INTO spent_assertions (org_id, hash, expires_at) VALUES ($1, $2, $3))
		SELECT count(*) + 1 FROM spent_assertions WHERE org_id = $1 AND expires_at >= now()`, tx.org, hash, expiresAt)
}

// lastingGrants are those on the server $2 that have not ended.
const lastingGrants = `SELECT g.id FROM grants g JOIN agents a ON a.id = g.agent_id
	WHERE g.org_id = $1 AND g.server_id = $2 AND g.revoked_at IS NULL AND coalesce(g.expires_at > now(), true) `

// GrantOfAgent finds an agent's newest grant on a server that has not ended.
func (tx *Tx) GrantOfAgent(ctx context.Context, server, agent uuid.UUID) (uuid.UUID, error) {
	return scalar[uuid.UUID](ctx, tx.conn, lastingGrants+`AND a.id = $3 ORDER BY g.id DESC LIMIT 1`, tx.org, server, agent)
}

// AgentHasGrant reports whether an agent has a grant that has not ended, on any server.
func (tx *Tx) AgentHasGrant(ctx context.Context, agent uuid.UUID) (bool, error) {
	return scalar[bool](ctx, tx.conn, `SELECT EXISTS (
		SELECT FROM grants WHERE org_id = $1 AND agent_id = $2 AND revoked_at IS NULL AND coalesce(expires_at > now(), true))`, tx.org, agent)
}

// GrantForClient finds the grant of a person's own on a server that a client has used, or else that of their agent with this name.
func (tx *Tx) GrantForClient(ctx context.Context, server, user uuid.UUID, clientID, agentName string) (uuid.UUID, error) {
	const used = `EXISTS (SELECT FROM authorisations WHERE grant_id = g.id AND user_id = $3 AND client_id = $4)`
	return scalar[uuid.UUID](ctx, tx.conn, lastingGrants+`AND a.org_id = $1 AND a.owner_id = $3 AND (a.name = $5 OR `+used+`)
		ORDER BY `+used+` DESC, g.id DESC LIMIT 1`, tx.org, server, user, clientID, agentName)
}

// AssertedAuthorisation finds the one that ID-JAGs keep alive for a person's client on a grant or an agent. It has no redirect URI.
func (tx *Tx) AssertedAuthorisation(ctx context.Context, holder, user uuid.UUID, clientID string) (Authorisation, error) {
	return one[Authorisation](ctx, tx.conn, selectAuthorisations+`AND $2 IN (a.grant_id, a.agent_id) AND a.user_id = $3 AND a.client_id = $4 AND a.redirect_uri = ''
		ORDER BY a.id DESC LIMIT 1`, tx.org, holder, user, clientID)
}

// RenewAuthorisation notes a use of an authorisation that has no refresh token, and puts off its expiry.
func (tx *Tx) RenewAuthorisation(ctx context.Context, id uuid.UUID, expiresAt time.Time) error {
	return execOne(ctx, tx.conn, `UPDATE authorisations SET refreshed_at = now(), expires_at = $3 WHERE org_id = $1 AND id = $2`, tx.org, id, expiresAt)
}
