package store

import (
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
)

// Role is what someone may do in an organisation.
type Role string

// The roles.
const (
	RoleAdmin         Role = "admin"
	RolePolicyManager Role = "policy_manager"
	RoleApprover      Role = "approver"
	RoleMember        Role = "member"
	RoleViewer        Role = "viewer"
)

// Membership is an organisation as one of its members sees it.
type Membership struct {
	Organisation
	Role Role `json:"role"`
}

// Memberships lists the organisations that a user is in, by the time of joining.
func (db *DB) Memberships(ctx context.Context, user uuid.UUID) ([]Membership, error) {
	return asAccount(ctx, db, user, func(conn pgx.Tx) ([]Membership, error) {
		return many[Membership](ctx, conn, `
			SELECT o.*, m.role FROM members m JOIN organisations o ON o.id = m.org_id
			WHERE m.user_id = $1 ORDER BY m.created_at`, user)
	})
}

// AddMember puts a user in the organisation.
func (tx *Tx) AddMember(ctx context.Context, user uuid.UUID, role Role) error {
	return exec(ctx, tx.conn, `INSERT INTO members (org_id, user_id, role) VALUES ($1, $2, $3)`, tx.org, user, role)
}
