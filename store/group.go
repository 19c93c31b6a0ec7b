package store

import "context"

// GroupSlugs returns the slugs of the organisation's groups.
func (tx *Tx) GroupSlugs(ctx context.Context) ([]string, error) {
	return scalar[[]string](ctx, tx.conn, `SELECT ARRAY(SELECT slug FROM groups WHERE org_id = $1 AND deleted_at IS NULL ORDER BY slug)`, tx.org)
}
