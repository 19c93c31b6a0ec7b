package store

import (
	"context"
	"time"

	"github.com/google/uuid"
)

// tokenDeadline is the latest end of a token that the organisation $1 makes now, or null.
const tokenDeadline = `(SELECT now() + max_token_days * interval '24 h' FROM organisations WHERE id = $1)`

// TokenDeadline returns the latest end of a token that is made now, or nil if there is none.
func (tx *Tx) TokenDeadline(ctx context.Context) (*time.Time, error) {
	return scalar[*time.Time](ctx, tx.conn, `SELECT `+tokenDeadline, tx.org)
}

// HeldToken is a grant's or an agent's token, an API key or a client's authorisation that still works.
type HeldToken struct {
	Kind       string     `json:"kind" enum:"grant,agent,api_key,client"`
	ID         uuid.UUID  `json:"id" doc:"The id of the grant, agent, key or authorisation"`
	Name       string     `json:"name"`
	Holder     string     `json:"holder" doc:"The agent's owner, the key's maker, or who allowed the client"`
	GrantID    *uuid.UUID `json:"grant_id"`
	AgentID    *uuid.UUID `json:"agent_id" doc:"Set for what opens the organisation's URL"`
	ServerSlug string     `json:"server_slug"`
	CreatedAt  time.Time  `json:"created_at"`
	LastUsedAt *time.Time `json:"last_used_at" doc:"A grant's or agent's newest logged call, a key's last request or a client's last refresh"`
	ExpiresAt  *time.Time `json:"expires_at"`
}

// TokenFilter narrows a list of tokens. Zero matches all.
type TokenFilter struct{ OlderThanDays, UnusedDays int }

// HeldTokens lists what still opens the organisation, oldest first.
func (tx *Tx) HeldTokens(ctx context.Context, filter TokenFilter, page Page) (List[HeldToken], error) {
	type key struct {
		At time.Time
		ID uuid.UUID
	}
	return paged(page, func(t HeldToken) key { return key{t.CreatedAt, t.ID} }, func(after key, limit int) ([]HeldToken, error) {
		return many[HeldToken](ctx, tx.conn, `
			SELECT kind, id, name, holder, grant_id, agent_id, server_slug, created_at, expires_at, used.at AS last_used_at
			FROM (SELECT * FROM (
				SELECT 'grant' AS kind, g.id, g.name, coalesce(u.email, '') AS holder, g.id AS grant_id, NULL::uuid AS agent_id, s.slug AS server_slug,
					t.created_at, least(t.expires_at, g.expires_at) AS expires_at, NULL::timestamptz AS used_at
				FROM grants g JOIN tokens t ON t.grant_id = g.id JOIN servers s ON s.id = g.server_id
					JOIN agents a ON a.id = g.agent_id LEFT JOIN users u ON u.id = a.owner_id
				WHERE g.org_id = $1 AND `+fixedToken+`
				UNION ALL SELECT 'agent', a.id, a.name, coalesce(u.email, ''), NULL, a.id, '', t.created_at, t.expires_at, NULL
				FROM tokens t JOIN agents a ON a.id = t.agent_id LEFT JOIN users u ON u.id = a.owner_id WHERE t.org_id = $1 AND `+fixedToken+`
				UNION ALL SELECT 'api_key', id, name, created_by, NULL, NULL, '', created_at, expires_at, last_used_at FROM api_keys WHERE org_id = $1
				UNION ALL SELECT 'client', z.id, z.client_name, u.email, g.id, z.agent_id, coalesce(s.slug, ''), z.created_at, least(z.expires_at, g.expires_at), z.refreshed_at
				FROM authorisations z LEFT JOIN grants g ON g.id = z.grant_id LEFT JOIN servers s ON s.id = g.server_id JOIN users u ON u.id = z.user_id
				WHERE z.org_id = $1) every
				WHERE coalesce(expires_at > now(), true) AND (created_at, id) > ($2, $3)
					AND created_at <= now() - greatest($4::int, $5::int) * interval '24 h' ORDER BY created_at, id OFFSET 0) held,
				LATERAL (SELECT CASE kind WHEN 'grant' THEN (SELECT at FROM decisions WHERE org_id = $1 AND grant_id = held.id ORDER BY at DESC LIMIT 1)
					WHEN 'agent' THEN (SELECT at FROM decisions WHERE org_id = $1 AND agent_id = held.id ORDER BY at DESC LIMIT 1)
					ELSE used_at END AS at OFFSET 0) used
			WHERE $5 = 0 OR coalesce(used.at <= now() - $5 * interval '24 h', true)
			ORDER BY created_at, id LIMIT $6`, tx.org, after.At, after.ID, filter.OlderThanDays, filter.UnusedDays, limit)
	})
}
