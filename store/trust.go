package store

import (
	"context"
	"time"

	"github.com/google/uuid"
)

// Trust lets workloads whose own OIDC tokens fit it act as one of the organisation's agents.
type Trust struct {
	ID         uuid.UUID         `json:"id"`
	Name       string            `json:"name"`
	Issuer     string            `json:"issuer"`
	Audience   string            `json:"audience"`
	Claims     map[string]string `json:"claims" doc:"The glob that each claim must match"`
	AgentID    uuid.UUID         `json:"agent_id"`
	Agent      string            `json:"agent"`
	ExpiresAt  *time.Time        `json:"expires_at"`
	LastUsedAt *time.Time        `json:"last_used_at"`
	FailedAt   *time.Time        `json:"failed_at"`
	Failure    string            `json:"failure" doc:"Why the last token that came close to it was refused"`
	CreatedAt  time.Time         `json:"created_at"`
	Revision   int64             `json:"-"`
}

const selectTrusts = `
	SELECT t.id, t.name, t.issuer, t.audience, t.claims, t.agent_id, a.name AS agent, t.expires_at, t.last_used_at, t.failed_at, t.failure, t.created_at, t.revision
	FROM trusts t JOIN agents a ON a.id = t.agent_id WHERE t.org_id = $1 `

// Trusts lists the organisation's trusts, oldest first.
func (tx *Tx) Trusts(ctx context.Context, page Page) (List[Trust], error) {
	return paged(page, func(t Trust) uuid.UUID { return t.ID }, func(after uuid.UUID, limit int) ([]Trust, error) {
		return many[Trust](ctx, tx.conn, selectTrusts+`AND t.id > $2 ORDER BY t.id LIMIT $3`, tx.org, after, limit)
	})
}

// Trust finds a trust by id.
func (tx *Tx) Trust(ctx context.Context, id uuid.UUID) (Trust, error) {
	return one[Trust](ctx, tx.conn, selectTrusts+`AND t.id = $2`, tx.org, id)
}

// CountTrusts counts the organisation's trusts.
func (tx *Tx) CountTrusts(ctx context.Context) (int, error) {
	return scalar[int](ctx, tx.conn, `SELECT count(*) FROM trusts WHERE org_id = $1`, tx.org)
}

// SaveTrust adds or overwrites a trust.
func (tx *Tx) SaveTrust(ctx context.Context, t Trust) error {
	return exec(ctx, tx.conn, `
		INSERT INTO trusts (org_id, id, name, issuer, audience, claims, agent_id, expires_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
		ON CONFLICT (id) DO UPDATE SET (name, issuer, audience, claims, agent_id, expires_at) = ($3, $4, $5, $6, $7, $8)`,
		tx.org, t.ID, t.Name, t.Issuer, t.Audience, t.Claims, t.AgentID, t.ExpiresAt)
}

// EndTrustTokens ends the tokens that were issued under a trust's earlier terms, or are about to be.
func (tx *Tx) EndTrustTokens(ctx context.Context, id uuid.UUID) error {
	if err := exec(ctx, tx.conn, `UPDATE trusts SET revision = revision + 1, failed_at = NULL, failure = '' WHERE org_id = $1 AND id = $2`, tx.org, id); err != nil {
		return err
	}
	return exec(ctx, tx.conn, `DELETE FROM tokens WHERE org_id = $1 AND trust_id = $2`, tx.org, id)
}

// DeleteTrust removes a trust with its tokens.
func (tx *Tx) DeleteTrust(ctx context.Context, id uuid.UUID) error {
	return execOne(ctx, tx.conn, `DELETE FROM trusts WHERE org_id = $1 AND id = $2`, tx.org, id)
}

// NoteTrustFailure records why a token was refused. Anyone can cause that, so a repeat is seldom written.
func (tx *Tx) NoteTrustFailure(ctx context.Context, t Trust, failure string) error {
	return exec(ctx, tx.conn, `
		UPDATE trusts SET failed_at = now(), failure = $4
		WHERE org_id = $1 AND id = $2 AND revision = $3 AND (failure <> $4 OR failed_at < now() - interval '1 s')`, tx.org, t.ID, t.Revision, failure)
}

// CreateTrustToken lets a workload's token open a grant or, with none, all of the trust's agent's. It returns how many of the trust's are live.
// It gives [ErrNotFound] if the trust has changed since it was read. Expired tokens are kept for an hour, so that their calls can finish.
func (tx *Tx) CreateTrustToken(ctx context.Context, t Trust, grant *uuid.UUID, hash []byte, expiresAt time.Time) (live int, _ error) {
	if err := execOne(ctx, tx.conn, `UPDATE trusts SET last_used_at = now() WHERE org_id = $1 AND id = $2 AND revision = $3`, tx.org, t.ID, t.Revision); err != nil {
		return 0, err
	}
	return scalar[int](ctx, tx.conn, `
		WITH lapsed AS (DELETE FROM tokens WHERE org_id = $1 AND trust_id = $2 AND expires_at < now() - interval '1 h'),
			made AS (INSERT INTO tokens (org_id, trust_id, grant_id, agent_id, hash, expires_at)
				VALUES ($1, $2, $3, CASE WHEN $3::uuid IS NULL THEN $6::uuid END, $4, $5))
		SELECT count(*) + 1 FROM tokens WHERE org_id = $1 AND trust_id = $2 AND expires_at > now()`, tx.org, t.ID, grant, hash, expiresAt, t.AgentID)
}
