package store

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/google/uuid"
)

// Guardrail is what a guardrail has beside its [Policy], whose id it shares.
type Guardrail struct {
	ID      uuid.UUID
	Name    string
	Version int
	// ServerIDs and GroupIDs are all when they are empty. Groups are the slugs of the latter.
	ServerIDs, GroupIDs []uuid.UUID
	Groups              []string
	// CheckURL is the outside check's, without its query, or empty. Sealed holds the whole URL and the signing secret.
	CheckURL       string
	CheckTimeoutMS int
	Sealed         []byte
	// Document is set only by [Tx.GuardrailsWithDocuments].
	Document json.RawMessage
}

// CoversServer reports whether the guardrail applies to anyone's calls to a server.
func (g Guardrail) CoversServer(server uuid.UUID) bool {
	return len(g.ServerIDs) == 0 || slices.Contains(g.ServerIDs, server)
}

// Covers reports whether the guardrail applies to a grant's calls.
func (g Guardrail) Covers(access Access) bool {
	return g.CoversServer(access.ServerID) &&
		(len(g.GroupIDs) == 0 || slices.ContainsFunc(g.Groups, func(slug string) bool { return slices.Contains(access.Groups, slug) }))
}

const (
	guardrailColumns = `SELECT g.id, p.name, p.version, g.server_ids, g.group_ids, g.check_url, g.check_timeout_ms, g.sealed,
		ARRAY(SELECT slug FROM groups WHERE id = ANY (g.group_ids) ORDER BY slug) AS groups`
	guardrailTables = ` FROM guardrails g JOIN policies p ON p.id = g.id WHERE g.org_id = $1 `
)

// Guardrails returns all the organisation's, oldest first.
func (tx *Tx) Guardrails(ctx context.Context) ([]Guardrail, error) {
	return many[Guardrail](ctx, tx.conn, guardrailColumns+guardrailTables+`ORDER BY g.id`, tx.org)
}

// GuardrailsWithDocuments is [Tx.Guardrails] with the current document of each.
func (tx *Tx) GuardrailsWithDocuments(ctx context.Context) ([]Guardrail, error) {
	return many[Guardrail](ctx, tx.conn, guardrailColumns+`,
		(SELECT document FROM policy_versions WHERE policy_id = p.id AND version = p.version)`+guardrailTables+`ORDER BY g.id`, tx.org)
}

// Guardrail finds one by id.
func (tx *Tx) Guardrail(ctx context.Context, id uuid.UUID) (Guardrail, error) {
	return one[Guardrail](ctx, tx.conn, guardrailColumns+guardrailTables+`AND g.id = $2`, tx.org, id)
}

// SaveGuardrail adds or overwrites what a guardrail covers, and its check. Its policy must have been saved.
func (tx *Tx) SaveGuardrail(ctx context.Context, g Guardrail) error {
	return exec(ctx, tx.conn, `
		INSERT INTO guardrails (org_id, id, server_ids, group_ids, check_url, check_timeout_ms, sealed) VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (id) DO UPDATE SET (server_ids, group_ids, check_url, check_timeout_ms, sealed) = ($3, $4, $5, $6, $7)`,
		tx.org, g.ID, orEmpty(g.ServerIDs), orEmpty(g.GroupIDs), g.CheckURL, g.CheckTimeoutMS, g.Sealed)
}

// GrantsCoveredBy lists who holds the grants that a guardrail applies to, oldest first.
func (tx *Tx) GrantsCoveredBy(ctx context.Context, g Guardrail, page Page) (List[Access], error) {
	return paged(page, func(a Access) uuid.UUID { return a.GrantID }, func(after uuid.UUID, limit int) ([]Access, error) {
		return many[Access](ctx, tx.conn, accessColumns+accessTables+`WHERE g.org_id = $1 AND g.revoked_at IS NULL
			AND (cardinality($2::uuid[]) = 0 OR g.server_id = ANY ($2))
			AND (cardinality($3::text[]) = 0 OR EXISTS (SELECT FROM members WHERE org_id = $1 AND user_id = a.owner_id AND groups && $3))
			AND g.id > $4 ORDER BY g.id LIMIT $5`, tx.org, orEmpty(g.ServerIDs), orEmpty(g.Groups), after, limit)
	})
}
