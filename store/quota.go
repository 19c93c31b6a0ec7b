package store

import (
	"context"

	"github.com/google/uuid"
)

// CountServers counts the organisation's servers.
func (tx *Tx) CountServers(ctx context.Context) (int, error) {
	return scalar[int](ctx, tx.conn, `SELECT count(*) FROM servers WHERE org_id = $1`, tx.org)
}

// CountGrants counts the organisation's grants that are neither revoked nor followed.
func (tx *Tx) CountGrants(ctx context.Context) (int, error) {
	return scalar[int](ctx, tx.conn, `SELECT count(*) FROM grants WHERE org_id = $1 AND revoked_at IS NULL AND NOT followed`, tx.org)
}

// CountAgents counts the organisation's agents.
func (tx *Tx) CountAgents(ctx context.Context) (int, error) {
	return scalar[int](ctx, tx.conn, `SELECT count(*) FROM agents WHERE org_id = $1`, tx.org)
}

// CountFollowingAgents counts those of a person's agents that follow the openings.
func (tx *Tx) CountFollowingAgents(ctx context.Context, owner uuid.UUID) (int, error) {
	return scalar[int](ctx, tx.conn, `SELECT count(*) FROM agents WHERE org_id = $1 AND owner_id = $2 AND follows_openings`, tx.org, owner)
}

// CountAPIKeys counts the organisation's API keys.
func (tx *Tx) CountAPIKeys(ctx context.Context) (int, error) {
	return scalar[int](ctx, tx.conn, `SELECT count(*) FROM api_keys WHERE org_id = $1`, tx.org)
}

// CountInvitations counts the organisation's invitations.
func (tx *Tx) CountInvitations(ctx context.Context) (int, error) {
	return scalar[int](ctx, tx.conn, `SELECT count(*) FROM invitations WHERE org_id = $1`, tx.org)
}

// CountPolicies counts the organisation's policies.
func (tx *Tx) CountPolicies(ctx context.Context) (int, error) {
	return scalar[int](ctx, tx.conn, `SELECT count(*) FROM policies WHERE org_id = $1`, tx.org)
}

// CountAuthorisations counts those that one person has given.
func (tx *Tx) CountAuthorisations(ctx context.Context, user uuid.UUID) (int, error) {
	return scalar[int](ctx, tx.conn, `SELECT count(*) FROM authorisations WHERE org_id = $1 AND user_id = $2`, tx.org, user)
}

// PolicyMebibytes is the size of the organisation's policies at their current versions, rounded up.
func (tx *Tx) PolicyMebibytes(ctx context.Context) (int, error) {
	return scalar[int](ctx, tx.conn, `SELECT (coalesce(sum(bytes), 0) + 1048575) / 1048576 FROM policies WHERE org_id = $1`, tx.org)
}

// CountGroups counts the organisation's groups, with those that were deleted and keep their slugs.
func (tx *Tx) CountGroups(ctx context.Context) (int, error) {
	return scalar[int](ctx, tx.conn, `SELECT count(*) FROM groups WHERE org_id = $1`, tx.org)
}

// CountGroupMembers adds up the sizes of the organisation's groups.
func (tx *Tx) CountGroupMembers(ctx context.Context) (int, error) {
	return scalar[int](ctx, tx.conn, `SELECT count(*) FROM group_members WHERE org_id = $1`, tx.org)
}
