package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/google/uuid"
)

// PolicyRevision is an entry in a policy's history.
type PolicyRevision struct {
	Version   int       `json:"version"`
	Author    string    `json:"author"`
	CreatedAt time.Time `json:"created_at"`
}

// PolicyVersion is a policy as it was once saved.
type PolicyVersion struct {
	PolicyRevision
	Document json.RawMessage `json:"document"`
	Source   string          `json:"source,omitempty" doc:"The text as it was written, where that was YAML or had comments"`
}

// PolicyHistory lists a policy's versions, newest first.
func (tx *Tx) PolicyHistory(ctx context.Context, id uuid.UUID, page Page) (List[PolicyRevision], error) {
	return paged(page, func(r PolicyRevision) int { return r.Version }, func(after, limit int) ([]PolicyRevision, error) {
		return many[PolicyRevision](ctx, tx.conn, `
			SELECT version, author, created_at FROM policy_versions
			WHERE org_id = $1 AND policy_id = $2 AND ($3::bigint = 0 OR version < $3)
			ORDER BY version DESC LIMIT $4`, tx.org, id, after, limit)
	})
}

// PolicyVersion finds one version of a policy.
func (tx *Tx) PolicyVersion(ctx context.Context, id uuid.UUID, version int) (PolicyVersion, error) {
	return one[PolicyVersion](ctx, tx.conn, `
		SELECT version, author, created_at, document, source FROM policy_versions
		WHERE org_id = $1 AND policy_id = $2 AND version = $3::bigint`, tx.org, id, version)
}
