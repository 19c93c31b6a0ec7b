package store

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
)

// Rights are what counts for a person now. Someone who is deactivated has none.
type Rights struct {
	Role   Role     `json:"role" doc:"The strongest of the roles. Empty if there are none"`
	Roles  []Role   `json:"roles" doc:"Their own roles and their groups'"`
	Groups []string `json:"groups" doc:"The slugs of their groups. A directory's count only once the address is verified"`
}

// OnlyRole returns the rights of someone with one role and no group.
func OnlyRole(role Role) Rights { return Rights{role, []Role{role}, []string{}} }

// Membership is an organisation as one of its members sees it.
type Membership struct {
	Organisation
	Rights
	SignOnRequired bool `json:"sso_required" doc:"A sign-in with a password does not open it"`
}

const signOnRequired = `EXISTS (SELECT FROM identity_providers WHERE org_id = m.org_id AND required)`

// Memberships lists the organisations that a user is active in, by the time of joining.
func (db *DB) Memberships(ctx context.Context, user uuid.UUID) ([]Membership, error) {
	return asAccount(ctx, db, user, func(conn pgx.Tx) ([]Membership, error) {
		return many[Membership](ctx, conn, `
			SELECT o.id, o.name, o.slug, o.version, o.created_at, o.max_token_days, m.role, m.roles, m.groups, `+signOnRequired+` AS sign_on_required
			FROM members m JOIN organisations o ON o.id = m.org_id
			WHERE m.user_id = $1 AND m.active ORDER BY m.created_at`, user)
	})
}

// OrgsWhereUnverified lists the organisations in which nothing has confirmed a user's address.
func (db *DB) OrgsWhereUnverified(ctx context.Context, user uuid.UUID) ([]uuid.UUID, error) {
	return asAccount(ctx, db, user, func(conn pgx.Tx) ([]uuid.UUID, error) {
		return scalar[[]uuid.UUID](ctx, conn, `SELECT ARRAY(SELECT org_id FROM members WHERE user_id = $1 AND NOT email_verified)`, user)
	})
}

// AddMember puts a user in the organisation, or gives [ErrDuplicate] if a member has their address.
// That counts as verified there if the caller has verified it, or the installation's provider has.
func (tx *Tx) AddMember(ctx context.Context, user uuid.UUID, role Role, emailVerified bool) error {
	if err := exec(ctx, tx.conn, `INSERT INTO members (org_id, user_id, role) VALUES ($1, $2, $3)`, tx.org, user, role); err != nil {
		return err
	}
	// Row security shows the user only now that they are a member.
	email, err := scalar[string](ctx, tx.conn, `
		UPDATE members m SET email_verified = $3 OR u.sign_on IS NOT NULL FROM users u
		WHERE m.org_id = $1 AND m.user_id = $2 AND u.id = $2 RETURNING u.email`, tx.org, user, emailVerified)
	if err != nil {
		return err
	}
	holders, err := many[Member](ctx, tx.conn, selectMembers+withEmail, tx.org, email)
	if len(holders) > 1 {
		return ErrDuplicate
	}
	return err
}

// Member is a person in an organisation.
type Member struct {
	ID    uuid.UUID `json:"id" doc:"The user's id"`
	Email string    `json:"email"`
	Rights
	OwnRoles      []Role    `json:"own_roles" doc:"The roles that they hold whatever their groups"`
	Active        bool      `json:"active"`
	EmailVerified bool      `json:"email_verified" doc:"Whether anything but their own typing says that the address is theirs"`
	OwnedAccount  bool      `json:"owned_account" doc:"The organisation's provider or directory made the account, which has no password and is in no other organisation"`
	CreatedAt     time.Time `json:"created_at" doc:"When they joined"`
	// RoleMapped says that the installation's provider gave their role, and may take it away.
	RoleMapped bool `json:"-"`
}

// MemberFilter narrows a list of members. A zero field matches all.
type MemberFilter struct {
	GroupID *uuid.UUID
	// Search is part of an address, in lower case.
	Search string
}

const selectMembers = `SELECT u.id, u.email, m.role, m.roles, m.groups, m.own_roles, m.active, m.email_verified, m.role_mapped, m.created_at,
		u.owner_org_id IS NOT NULL AS owned_account
	FROM members m JOIN users u ON u.id = m.user_id WHERE m.org_id = $1 `

// withEmail names both kinds of account, so that each one's index is used.
const withEmail = `AND (u.email = $2 AND u.owner_org_id IS NULL OR u.email = $2 AND u.owner_org_id = $1)`

// Members lists the organisation's people, by address.
func (tx *Tx) Members(ctx context.Context, filter MemberFilter, page Page) (List[Member], error) {
	return paged(page, func(m Member) string { return m.Email }, func(after string, limit int) ([]Member, error) {
		return many[Member](ctx, tx.conn, selectMembers+`AND strpos(u.email, $4) > 0
			AND ($5::uuid IS NULL OR m.user_id IN (SELECT user_id FROM group_members WHERE group_id = $5))
			AND u.email > $2 ORDER BY u.email LIMIT $3`, tx.org, after, limit, filter.Search, filter.GroupID)
	})
}

// Member finds a member by their user id.
func (tx *Tx) Member(ctx context.Context, user uuid.UUID) (Member, error) {
	return one[Member](ctx, tx.conn, selectMembers+`AND u.id = $2`, tx.org, user)
}

// MemberByEmail finds a member by a lower-case address.
func (tx *Tx) MemberByEmail(ctx context.Context, email string) (Member, error) {
	return one[Member](ctx, tx.conn, selectMembers+withEmail, tx.org, email)
}

// AdminEmails returns the addresses of the longest-serving admins.
func (tx *Tx) AdminEmails(ctx context.Context, limit int) ([]string, error) {
	return scalar[[]string](ctx, tx.conn, `SELECT ARRAY(SELECT email FROM (`+selectMembers+`AND m.role = 'admin' ORDER BY m.created_at LIMIT $2) admins)`, tx.org, limit)
}

// RightsOfUser returns an active member's rights, unless the sign-in has ended since user was read,
// or was by a password that does not open the organisation.
func (tx *Tx) RightsOfUser(ctx context.Context, user User, signIn string, byPassword bool) (Rights, error) {
	return one[Rights](ctx, tx.conn, `
		SELECT m.role, m.roles, m.groups FROM members m JOIN users u ON u.id = m.user_id
		WHERE m.org_id = $1 AND u.id = $2 AND m.active AND u.epoch = $3 AND NOT u.ended_sign_ins ? $4 AND NOT ($5 AND `+signOnRequired+`)`,
		tx.org, user.ID, user.Epoch, signIn, byPassword)
}

// UpdateMember writes a member's own roles and states. Their rights follow at [Tx.RecomputeRights].
func (tx *Tx) UpdateMember(ctx context.Context, m Member) error {
	return execOne(ctx, tx.conn, `UPDATE members SET own_roles = $3, active = $4, email_verified = $5, role_mapped = $6 WHERE org_id = $1 AND user_id = $2`,
		tx.org, m.ID, orEmpty(m.OwnRoles), m.Active, m.EmailVerified, m.RoleMapped)
}

// RoleChange is how one person's roles have changed.
type RoleChange struct {
	UserID        uuid.UUID
	Before, After []Role
}

// RecomputeRights works out these people's rights afresh. It returns those whose roles or groups have changed.
func (tx *Tx) RecomputeRights(ctx context.Context, users []uuid.UUID) ([]RoleChange, error) {
	return many[RoleChange](ctx, tx.conn, `
		UPDATE members m SET (roles, groups, role) = (now.roles, now.groups, coalesce(now.roles[cardinality(now.roles)], ''))
		FROM unnest($2::uuid[]) AS person (id), LATERAL (
			SELECT was.roles AS before, joined.groups, ARRAY(
				SELECT role FROM unnest($3::text[]) WITH ORDINALITY AS known (role, rank)
				WHERE was.active AND role = ANY (was.own_roles || joined.roles) ORDER BY rank) AS roles
			FROM members was, LATERAL (
				SELECT coalesce(array_agg(DISTINCT g.slug), '{}') AS groups, array_agg(DISTINCT carried) AS roles
				FROM group_members gm JOIN groups g ON g.id = gm.group_id LEFT JOIN unnest(g.roles) AS carried ON true
				WHERE gm.org_id = $1 AND gm.user_id = was.user_id AND was.active AND (g.source = 'manual' OR was.email_verified)) joined
			WHERE was.org_id = $1 AND was.user_id = person.id OFFSET 0) now
		WHERE m.org_id = $1 AND m.user_id = person.id AND (m.roles, m.groups) <> (now.roles, now.groups)
		RETURNING m.user_id, now.before, m.roles AS after`, tx.org, users, Roles)
}

// HasAccessSetByHand reports whether an admin has put a person in a group, or given them an opening or a policy.
func (tx *Tx) HasAccessSetByHand(ctx context.Context, user uuid.UUID) (bool, error) {
	return scalar[bool](ctx, tx.conn, `
		SELECT EXISTS (SELECT FROM group_members gm JOIN groups g ON g.id = gm.group_id WHERE gm.org_id = $1 AND gm.user_id = $2 AND g.source = 'manual')
			OR EXISTS (SELECT FROM targeted_openings WHERE org_id = $1 AND user_id = $2)
			OR EXISTS (SELECT FROM policy_choices WHERE org_id = $1 AND user_id = $2)`, tx.org, user)
}

// DeleteMember takes a user out, with their authorisations, groups and openings.
func (tx *Tx) DeleteMember(ctx context.Context, user uuid.UUID) error {
	return execOne(ctx, tx.conn, `DELETE FROM members WHERE org_id = $1 AND user_id = $2`, tx.org, user)
}
