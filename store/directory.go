package store

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"
)

// Profile is what a directory says of a person.
type Profile struct {
	UserName   string `json:"user_name"`
	ExternalID string `json:"external_id,omitempty"`
	// Attributes are the rest of the SCIM resource. They are nil for someone whom the directory has not written.
	Attributes map[string]any `json:"-"`
}

// DirectoryUser is a member as a directory sees them. Until it writes them, their user name is their address.
type DirectoryUser struct {
	Member
	Profile
	UpdatedAt time.Time `json:"-"`
}

// DirectoryQuery asks for part of a list by position, as SCIM does.
type DirectoryQuery struct {
	// Filter is nil for all.
	Filter        *DirectoryFilter
	Offset, Limit int
}

const (
	directoryUserColumns = `SELECT u.id, u.email, m.role, m.roles, m.groups, m.own_roles, m.active, m.email_verified, m.created_at,
		u.owner_org_id IS NOT NULL AS owned_account, coalesce(p.user_name, u.email) AS user_name, coalesce(p.external_id, '') AS external_id,
		p.attributes, coalesce(p.updated_at, m.created_at) AS updated_at`
	fromDirectoryUsers = ` FROM members m JOIN users u ON u.id = m.user_id
		LEFT JOIN directory_profiles p ON (p.org_id, p.user_id) = (m.org_id, m.user_id) WHERE m.org_id = $1 `
)

// DirectoryUser finds a member by their user id.
func (tx *Tx) DirectoryUser(ctx context.Context, user uuid.UUID) (DirectoryUser, error) {
	return one[DirectoryUser](ctx, tx.conn, directoryUserColumns+fromDirectoryUsers+`AND m.user_id = $2`, tx.org, user)
}

// DirectoryUsers lists members by id, and counts all that match.
func (tx *Tx) DirectoryUsers(ctx context.Context, q DirectoryQuery) (_ []DirectoryUser, total int, err error) {
	where := filterSQL{attributes: userAttributes, args: []any{tx.org}}
	condition, err := where.condition(q.Filter)
	if err != nil {
		return nil, 0, err
	}
	if total, err = scalar[int](ctx, tx.conn, `SELECT count(*)`+fromDirectoryUsers+`AND `+condition, where.args...); err != nil || total == 0 {
		return nil, 0, err
	}
	users, err := many[DirectoryUser](ctx, tx.conn, directoryUserColumns+fromDirectoryUsers+`AND `+condition+q.window("m.user_id"), where.args...)
	return users, total, err
}

func (q DirectoryQuery) window(key string) string {
	return fmt.Sprintf(" ORDER BY %s OFFSET %d LIMIT %d", key, q.Offset, q.Limit)
}

// SaveProfile adds or overwrites a member's. It gives [ErrDuplicate] if another member has the user name.
func (tx *Tx) SaveProfile(ctx context.Context, user uuid.UUID, p Profile) error {
	folded := strings.ToLower(p.UserName)
	taken, err := scalar[bool](ctx, tx.conn, `SELECT EXISTS (SELECT`+fromDirectoryUsers+withEmail+` AND p.user_id IS NULL AND m.user_id <> $3)`, tx.org, folded, user)
	if err != nil {
		return err
	} else if taken {
		return ErrDuplicate
	}
	return exec(ctx, tx.conn, `
		INSERT INTO directory_profiles (org_id, user_id, user_name, folded_name, external_id, attributes) VALUES ($1, $2, $3, $4, $5, coalesce($6::jsonb, '{}'))
		ON CONFLICT (org_id, user_id) DO UPDATE SET (user_name, folded_name, external_id, attributes, updated_at) = ($3, $4, $5, excluded.attributes, now())`,
		tx.org, user, p.UserName, folded, p.ExternalID, p.Attributes)
}

// DirectoryGroups lists the groups that the directory manages by id, and counts all that match.
func (tx *Tx) DirectoryGroups(ctx context.Context, q DirectoryQuery) (_ []Group, total int, err error) {
	where := filterSQL{attributes: groupAttributes, args: []any{tx.org}}
	condition, err := where.condition(q.Filter)
	if err != nil {
		return nil, 0, err
	}
	query := selectGroups + `AND g.source = 'scim' AND ` + condition
	if total, err = scalar[int](ctx, tx.conn, `SELECT count(*) FROM (`+query+`) found`, where.args...); err != nil || total == 0 {
		return nil, 0, err
	}
	groups, err := many[Group](ctx, tx.conn, query+q.window("g.id"), where.args...)
	return groups, total, err
}
