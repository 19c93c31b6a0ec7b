package store

import (
	"context"
	"time"

	"github.com/google/uuid"
)

// GroupSource says who decides a group's members.
type GroupSource string

// The sources of groups.
const (
	GroupManual GroupSource = "manual"
	GroupSignOn GroupSource = "sso"
	GroupSCIM   GroupSource = "scim"
)

// Group is a set of people, for openings and rules to name.
type Group struct {
	ID          uuid.UUID   `json:"id"`
	Name        string      `json:"name"`
	Slug        string      `json:"slug" doc:"What policies call it. It never changes, and is never given to another group"`
	Roles       []Role      `json:"roles" doc:"Its members hold these beside their own"`
	Source      GroupSource `json:"source" enum:"manual,sso,scim"`
	ExternalID  *string     `json:"external_id,omitempty" doc:"What the directory or the sign-on provider calls it"`
	MemberCount int         `json:"member_count"`
	CreatedAt   time.Time   `json:"created_at"`
}

const selectGroups = `
	SELECT g.id, g.name, g.slug, g.roles, g.source, g.external_id, g.created_at,
		(SELECT count(*) FROM group_members WHERE group_id = g.id) AS member_count
	FROM groups g WHERE g.org_id = $1 AND g.deleted_at IS NULL `

// Groups lists the organisation's groups, or those that one person is in, by slug.
func (tx *Tx) Groups(ctx context.Context, user *uuid.UUID, page Page) (List[Group], error) {
	return paged(page, func(g Group) string { return g.Slug }, func(after string, limit int) ([]Group, error) {
		return many[Group](ctx, tx.conn, selectGroups+`
			AND ($4::uuid IS NULL OR g.id IN (SELECT group_id FROM group_members WHERE org_id = $1 AND user_id = $4))
			AND g.slug > $2 ORDER BY g.slug LIMIT $3`, tx.org, after, limit, user)
	})
}

// Group finds a group by id or slug.
func (tx *Tx) Group(ctx context.Context, ref string) (Group, error) {
	if id, err := uuid.Parse(ref); err == nil {
		return one[Group](ctx, tx.conn, selectGroups+`AND g.id = $2`, tx.org, id)
	}
	return one[Group](ctx, tx.conn, selectGroups+`AND g.slug = $2`, tx.org, ref)
}

// GroupSlugs returns the slugs of the organisation's groups.
func (tx *Tx) GroupSlugs(ctx context.Context) ([]string, error) {
	return scalar[[]string](ctx, tx.conn, `SELECT ARRAY(SELECT slug FROM groups WHERE org_id = $1 AND deleted_at IS NULL ORDER BY slug)`, tx.org)
}

// CreateGroup adds a group. A slug that is or was taken gives [ErrNotFound] and leaves the transaction usable.
func (tx *Tx) CreateGroup(ctx context.Context, g Group) (Group, error) {
	id := NewID()
	err := execOne(ctx, tx.conn, `
		INSERT INTO groups (org_id, id, name, slug, roles, source, external_id) VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (org_id, slug) DO NOTHING`, tx.org, id, g.Name, g.Slug, orEmpty(g.Roles), g.Source, g.ExternalID)
	if err != nil {
		return Group{}, err
	}
	return tx.Group(ctx, id.String())
}

// UpdateGroup writes all that can change of a group.
func (tx *Tx) UpdateGroup(ctx context.Context, g Group) error {
	return execOne(ctx, tx.conn, `UPDATE groups SET name = $3, roles = $4, source = $5, external_id = $6 WHERE org_id = $1 AND id = $2`,
		tx.org, g.ID, g.Name, orEmpty(g.Roles), g.Source, g.ExternalID)
}

// DeleteGroup empties a group, and leaves only its claim to the slug.
func (tx *Tx) DeleteGroup(ctx context.Context, id uuid.UUID) error {
	return execOne(ctx, tx.conn, `
		WITH emptied AS (DELETE FROM group_members WHERE org_id = $1 AND group_id = $2)
		UPDATE groups SET deleted_at = now() WHERE org_id = $1 AND id = $2`, tx.org, id)
}

// GroupMemberIDs returns who is in a group.
func (tx *Tx) GroupMemberIDs(ctx context.Context, group uuid.UUID) ([]uuid.UUID, error) {
	return scalar[[]uuid.UUID](ctx, tx.conn, `SELECT ARRAY(SELECT user_id FROM group_members WHERE org_id = $1 AND group_id = $2)`, tx.org, group)
}

// AddToGroup puts members in a group, unless they are in it. Whoever is no member is left out.
func (tx *Tx) AddToGroup(ctx context.Context, group uuid.UUID, users ...uuid.UUID) error {
	return exec(ctx, tx.conn, `
		INSERT INTO group_members (org_id, group_id, user_id) SELECT $1, $2, user_id FROM members WHERE org_id = $1 AND user_id = ANY ($3)
		ON CONFLICT DO NOTHING`, tx.org, group, users)
}

// RemoveFromGroup takes people out of a group, if they are in it.
func (tx *Tx) RemoveFromGroup(ctx context.Context, group uuid.UUID, users ...uuid.UUID) error {
	return exec(ctx, tx.conn, `DELETE FROM group_members WHERE org_id = $1 AND group_id = $2 AND user_id = ANY ($3)`, tx.org, group, users)
}

// ServersOpenToGroup returns the names of the servers that have an opening for a group.
func (tx *Tx) ServersOpenToGroup(ctx context.Context, slug string) ([]string, error) {
	return scalar[[]string](ctx, tx.conn, `SELECT ARRAY(
		SELECT s.name FROM targeted_openings o JOIN servers s ON s.id = o.server_id WHERE o.org_id = $1 AND o.group_slug = $2 ORDER BY s.name)`, tx.org, slug)
}

// PoliciesMentioning returns the policies whose present text may hold a word, in any case or escaped.
func (tx *Tx) PoliciesMentioning(ctx context.Context, word string) ([]Policy, error) {
	return many[Policy](ctx, tx.conn, `
		SELECT p.id, p.name, v.document FROM policies p JOIN policy_versions v ON v.policy_id = p.id AND v.version = p.version
		WHERE p.org_id = $1 AND (strpos(lower(v.document::text), $2) > 0 OR strpos(v.document::text, '\u00') > 0) ORDER BY p.id`, tx.org, word)
}
