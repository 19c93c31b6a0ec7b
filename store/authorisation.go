package store

import (
	"cmp"
	"context"
	"time"

	"github.com/google/uuid"
)

// Authorisation is a member's consent that an OAuth client may use a grant, or all of an agent's at the organisation's URL.
type Authorisation struct {
	ID          uuid.UUID  `json:"id"`
	GrantID     *uuid.UUID `json:"grant_id,omitempty"`
	AgentID     *uuid.UUID `json:"agent_id,omitempty"`
	UserID      uuid.UUID  `json:"user_id"`
	Email       string     `json:"email" doc:"Who allowed it"`
	ClientID    string     `json:"client_id"`
	ClientName  string     `json:"client_name" doc:"What the client calls itself"`
	RedirectURI string     `json:"redirect_uri"`
	Resource    string     `json:"resource" doc:"The proxy URL that its tokens are bound to"`
	ExpiresAt   time.Time  `json:"expires_at" doc:"Each refresh puts this off"`
	EndsAt      *time.Time `json:"ends_at" doc:"When max_token_days ends it, however often it is refreshed"`
	RefreshedAt *time.Time `json:"refreshed_at"`
	CreatedAt   time.Time  `json:"created_at"`

	CodeChallenge string `json:"-"`
	Roles         []Role `json:"-"`
}

// Holder is the id of its grant or of its agent.
func (a Authorisation) Holder() uuid.UUID { return *cmp.Or(a.GrantID, a.AgentID) }

// authorisedAgent is the agent that the authorisation z leads to, with a grant or without.
const authorisedAgent = `coalesce(z.agent_id, (SELECT agent_id FROM grants WHERE id = z.grant_id))`

const selectAuthorisations = `
	SELECT a.id, a.grant_id, a.agent_id, a.user_id, u.email, m.roles, a.client_id, a.client_name, a.redirect_uri, a.resource,
		a.code_challenge, a.expires_at, a.refreshed_at, a.created_at, (SELECT expires_at FROM tokens WHERE authorisation_id = a.id) AS ends_at
	FROM authorisations a JOIN members m USING (org_id, user_id) JOIN users u ON u.id = a.user_id
	WHERE a.org_id = $1 AND a.expires_at > now() `

// Authorisations lists those of a grant, or of an agent, that have not lapsed, oldest first.
func (tx *Tx) Authorisations(ctx context.Context, holder uuid.UUID, page Page) (List[Authorisation], error) {
	return paged(page, func(a Authorisation) uuid.UUID { return a.ID }, func(after uuid.UUID, limit int) ([]Authorisation, error) {
		return many[Authorisation](ctx, tx.conn, selectAuthorisations+`AND $2 IN (a.grant_id, a.agent_id) AND a.id > $3 ORDER BY a.id LIMIT $4`, tx.org, holder, after, limit)
	})
}

// Authorisation finds one that has not lapsed.
func (tx *Tx) Authorisation(ctx context.Context, id uuid.UUID) (Authorisation, error) {
	return one[Authorisation](ctx, tx.conn, selectAuthorisations+`AND a.id = $2`, tx.org, id)
}

// CreateAuthorisation adds an authorisation with the token row that its access tokens lead to.
// It also clears away the member's lapsed ones.
func (tx *Tx) CreateAuthorisation(ctx context.Context, a Authorisation, tokenHash []byte) error {
	return exec(ctx, tx.conn, `
		WITH lapsed AS (DELETE FROM authorisations WHERE org_id = $1 AND user_id = $4 AND expires_at <= now()),
			token AS (INSERT INTO tokens (org_id, authorisation_id, grant_id, agent_id, hash, expires_at) VALUES ($1, $2, $3, $12, $11, `+tokenDeadline+`))
		INSERT INTO authorisations (org_id, id, grant_id, user_id, client_id, client_name, redirect_uri, resource, code_challenge, expires_at, agent_id)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $12)`,
		tx.org, a.ID, a.GrantID, a.UserID, a.ClientID, a.ClientName, a.RedirectURI, a.Resource, a.CodeChallenge, a.ExpiresAt, tokenHash, a.AgentID)
}

// AdvanceRotation moves an authorisation on from a rotation. All but the first to try get [ErrNotFound].
func (tx *Tx) AdvanceRotation(ctx context.Context, id uuid.UUID, rotation int64, expiresAt time.Time) error {
	return execOne(ctx, tx.conn, `
		UPDATE authorisations SET turn = turn + 1, refreshed_at = now(), expires_at = $4
		WHERE org_id = $1 AND id = $2 AND turn = $3`, tx.org, id, rotation, expiresAt)
}

// RotatedWithin reports whether an authorisation's latest move was from this rotation, and so recent.
func (tx *Tx) RotatedWithin(ctx context.Context, id uuid.UUID, rotation int64, period time.Duration) (bool, error) {
	return scalar[bool](ctx, tx.conn, `
		SELECT turn = $3 + 1 AND refreshed_at > now() - $4::interval FROM authorisations WHERE org_id = $1 AND id = $2`, tx.org, id, rotation, period)
}

// DeleteAuthorisation ends an authorisation with all its tokens.
func (tx *Tx) DeleteAuthorisation(ctx context.Context, id uuid.UUID) error {
	return execOne(ctx, tx.conn, `DELETE FROM authorisations WHERE org_id = $1 AND id = $2`, tx.org, id)
}

// EndAuthorisationsForOthers ends those that a person gave on agents that are not their own, or on their grants.
func (tx *Tx) EndAuthorisationsForOthers(ctx context.Context, user uuid.UUID) error {
	return exec(ctx, tx.conn, `
		DELETE FROM authorisations z USING agents a
		WHERE z.org_id = $1 AND z.user_id = $2 AND a.id = `+authorisedAgent+` AND a.owner_id IS DISTINCT FROM $2`, tx.org, user)
}
