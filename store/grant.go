package store

import (
	"context"
	"time"

	"github.com/google/uuid"
)

// Grant is one agent's access to one server.
type Grant struct {
	ID             uuid.UUID         `json:"id"`
	Name           string            `json:"name"`
	ServerID       uuid.UUID         `json:"server_id"`
	ServerSlug     string            `json:"server_slug"`
	ServerName     string            `json:"server_name"`
	AgentID        uuid.UUID         `json:"agent_id"`
	Agent          string            `json:"agent"`
	OwnerID        *uuid.UUID        `json:"owner_id"`
	Owner          string            `json:"owner" doc:"The owner's e-mail address"`
	PolicyID       *uuid.UUID        `json:"policy_id"`
	PolicyChosen   bool              `json:"policy_chosen" doc:"An admin chose the policy, so a change of openings does not move it"`
	Followed       bool              `json:"followed" doc:"It was made because its agent follows the openings"`
	PolicyName     string            `json:"policy_name"`
	ShadowID       *uuid.UUID        `json:"shadow_policy_id" doc:"A policy that is judged and logged, and never enforced"`
	ShadowName     string            `json:"shadow_policy_name"`
	ProxyURL       string            `json:"proxy_url" db:"-"`
	Labels         map[string]string `json:"labels"`
	HeaderNames    []string          `json:"header_names" doc:"Names of this grant's own sealed headers"`
	Paused         bool              `json:"paused"`
	Status         string            `json:"status" enum:"active,paused,expired,revoked"`
	ExpiresAt      *time.Time        `json:"expires_at"`
	LastUsedAt     *time.Time        `json:"last_used_at" doc:"When its newest entry in the decision log was made"`
	OverlapEndsAt  *time.Time        `json:"overlap_ends_at" doc:"Until then, a token from before a rotation still works"`
	TokenExpiresAt *time.Time        `json:"token_expires_at" doc:"When max_token_days ends its present token. Rotate it before then"`
	RevokedAt      *time.Time        `json:"revoked_at"`
	CreatedAt      time.Time         `json:"created_at"`

	AgentPaused  bool `json:"-"`
	ServerPaused bool `json:"-"`
}

// GrantFilter narrows a list of grants. A nil field matches all.
type GrantFilter struct {
	ServerID, AgentID, OwnerID *uuid.UUID
	// UnderPolicy leaves out revoked grants too.
	UnderPolicy *uuid.UUID
}

const selectGrants = `
	SELECT g.id, g.name, g.server_id, g.agent_id, g.policy_id, g.labels, g.paused, g.expires_at, g.revoked_at, g.created_at, g.followed,
		s.slug AS server_slug, s.name AS server_name, a.name AS agent, a.owner_id, a.paused AS agent_paused, s.paused AS server_paused,
		coalesce((SELECT email FROM users WHERE id = a.owner_id), '') AS owner, coalesce(p.name, '') AS policy_name,
		coalesce(g.policy_chosen, (SELECT role = 'admin' FROM members WHERE org_id = $1 AND user_id = a.owner_id), a.owner_id IS NULL) AS policy_chosen,
		g.shadow_policy_id AS shadow_id, coalesce((SELECT name FROM policies WHERE id = g.shadow_policy_id), '') AS shadow_name,
		coalesce((SELECT header_names FROM credentials WHERE grant_id = g.id), '{}') AS header_names,
		(SELECT at FROM decisions WHERE org_id = $1 AND grant_id = g.id ORDER BY at DESC LIMIT 1) AS last_used_at,
		(SELECT max(expires_at) FROM tokens WHERE grant_id = g.id AND ` + fixedToken + ` AND NOT bounded AND expires_at > now()) AS overlap_ends_at,
		(SELECT max(expires_at) FROM tokens WHERE grant_id = g.id AND bounded) AS token_expires_at,
		CASE WHEN g.revoked_at IS NOT NULL THEN 'revoked' WHEN g.expires_at <= now() THEN 'expired'
			WHEN g.paused THEN 'paused' ELSE 'active' END AS status
	FROM grants g JOIN servers s ON s.id = g.server_id JOIN agents a ON a.id = g.agent_id
		LEFT JOIN policies p ON p.id = g.policy_id
	WHERE g.org_id = $1 `

// Grants lists grants, oldest first.
func (tx *Tx) Grants(ctx context.Context, filter GrantFilter, page Page) (List[Grant], error) {
	return paged(page, func(g Grant) uuid.UUID { return g.ID }, func(after uuid.UUID, limit int) ([]Grant, error) {
		return many[Grant](ctx, tx.conn, selectGrants+`
			AND ($2::uuid IS NULL OR g.server_id = $2) AND ($3::uuid IS NULL OR g.agent_id = $3)
			AND ($6::uuid IS NULL OR g.policy_id = $6 AND g.revoked_at IS NULL)
			AND ($7::uuid IS NULL OR a.owner_id = $7)
			AND g.id > $4 ORDER BY g.id LIMIT $5`, tx.org, filter.ServerID, filter.AgentID, after, limit, filter.UnderPolicy, filter.OwnerID)
	})
}

// Grant finds one of a server's grants.
func (tx *Tx) Grant(ctx context.Context, server, id uuid.UUID) (Grant, error) {
	return one[Grant](ctx, tx.conn, selectGrants+`AND g.server_id = $2 AND g.id = $3`, tx.org, server, id)
}

// SaveGrant adds or overwrites a grant. Its server and agent never change. A new one undoes [Tx.WithholdGrant].
func (tx *Tx) SaveGrant(ctx context.Context, g Grant) error {
	return exec(ctx, tx.conn, `
		WITH restored AS (UPDATE grants SET withheld = false WHERE org_id = $1 AND agent_id = $4 AND server_id = $3 AND withheld
			AND NOT EXISTS (SELECT FROM grants WHERE id = $2))
		INSERT INTO grants (org_id, id, server_id, agent_id, policy_id, name, labels, paused, expires_at, shadow_policy_id, policy_chosen)
		VALUES ($1, $2, $3, $4, $5, $6, coalesce($7::jsonb, '{}'), $8, $9, $10, $11)
		ON CONFLICT (id) DO UPDATE SET policy_id = $5, name = $6, labels = excluded.labels, paused = $8, expires_at = $9, shadow_policy_id = $10, policy_chosen = $11`,
		tx.org, g.ID, g.ServerID, g.AgentID, g.PolicyID, g.Name, g.Labels, g.Paused, g.ExpiresAt, g.ShadowID, g.PolicyChosen)
}

// RevokeGrants ends grants for good.
func (tx *Tx) RevokeGrants(ctx context.Context, ids ...uuid.UUID) error {
	return tx.revokeGrants(ctx, `g.id = ANY ($2)`, ids)
}

// WithholdGrant revokes a grant, and keeps following the openings from making another in its place.
func (tx *Tx) WithholdGrant(ctx context.Context, id uuid.UUID) error {
	if err := exec(ctx, tx.conn, `UPDATE grants SET withheld = true WHERE org_id = $1 AND id = $2`, tx.org, id); err != nil {
		return err
	}
	return tx.RevokeGrants(ctx, id)
}

// RevokeAgent ends an agent's grants on every server, its own tokens and clients, and its following.
func (tx *Tx) RevokeAgent(ctx context.Context, agent uuid.UUID) error {
	return tx.revokeAgents(ctx, `a.id = $2`, agent)
}

// RevokeAgentsOf is [Tx.RevokeAgent] for all of these people's agents.
func (tx *Tx) RevokeAgentsOf(ctx context.Context, owners ...uuid.UUID) error {
	return tx.revokeAgents(ctx, `a.owner_id = ANY ($2)`, owners)
}

func (tx *Tx) revokeAgents(ctx context.Context, condition string, argument any) error {
	err := exec(ctx, tx.conn, `
		WITH ended AS (SELECT id FROM agents a WHERE org_id = $1 AND `+condition+`),
			no_tokens AS (DELETE FROM tokens WHERE org_id = $1 AND agent_id IN (SELECT id FROM ended)),
			no_clients AS (DELETE FROM authorisations WHERE org_id = $1 AND agent_id IN (SELECT id FROM ended))
		UPDATE agents SET follows_openings = false WHERE org_id = $1 AND follows_openings AND id IN (SELECT id FROM ended)`, tx.org, argument)
	if err != nil {
		return err
	}
	return tx.revokeGrants(ctx, condition, argument)
}

// revokeGrants also forgets the grants' tokens, authorisations, credentials and shadows. The condition's $2 is argument.
func (tx *Tx) revokeGrants(ctx context.Context, condition string, argument any) error {
	ended, err := scalar[[]uuid.UUID](ctx, tx.conn, `SELECT ARRAY(
		SELECT g.id FROM grants g JOIN agents a ON a.id = g.agent_id
		WHERE g.org_id = $1 AND g.revoked_at IS NULL AND `+condition+`)`, tx.org, argument)
	if err != nil || len(ended) == 0 {
		return err
	}
	return exec(ctx, tx.conn, `
		WITH no_tokens AS (DELETE FROM tokens WHERE org_id = $1 AND grant_id = ANY ($2)),
			no_clients AS (DELETE FROM authorisations WHERE org_id = $1 AND grant_id = ANY ($2)),
			no_credential AS (DELETE FROM credentials WHERE org_id = $1 AND grant_id = ANY ($2))
		UPDATE grants SET revoked_at = now(), shadow_policy_id = NULL WHERE org_id = $1 AND id = ANY ($2)`, tx.org, ended)
}
