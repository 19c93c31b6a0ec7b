package store

import (
	"context"

	"github.com/google/uuid"
)

// Opening lets a group, a person or, with neither, every member connect their own agents to a server
// under a policy. Of a server's openings, the first that fits a person is theirs.
type Opening struct {
	GroupID    *uuid.UUID
	GroupName  string
	UserID     *uuid.UUID
	UserEmail  string
	PolicyID   uuid.UUID
	PolicyName string
}

// ForEveryone reports whether the opening fits every member.
func (o Opening) ForEveryone() bool { return o.GroupID == nil && o.UserID == nil }

// allOpenings is a table of both kinds.
const allOpenings = `(
	SELECT server_id, position, group_slug, user_id, policy_id FROM targeted_openings WHERE org_id = $1 UNION ALL
	SELECT server_id, coalesce(position, 2147483647), NULL, NULL, policy_id FROM openings WHERE org_id = $1)`

// fittingOpening selects the opening of a server that fits a member, m, if one does.
func fittingOpening(server string) string {
	return `(SELECT o.* FROM ` + allOpenings + ` o WHERE o.server_id = ` + server + ` AND m.active
		AND (o.group_slug = ANY (m.groups) OR o.user_id = m.user_id OR o.group_slug IS NULL AND o.user_id IS NULL) ORDER BY o.position LIMIT 1)`
}

// Openings returns a server's openings, in order.
func (tx *Tx) Openings(ctx context.Context, server uuid.UUID) ([]Opening, error) {
	return many[Opening](ctx, tx.conn, `
		SELECT g.id AS group_id, coalesce(g.name, '') AS group_name, o.user_id, coalesce((SELECT email FROM users WHERE id = o.user_id), '') AS user_email,
			o.policy_id, p.name AS policy_name
		FROM `+allOpenings+` o JOIN policies p ON p.id = o.policy_id LEFT JOIN groups g ON g.org_id = $1 AND g.slug = o.group_slug
		WHERE o.server_id = $2 ORDER BY o.position`, tx.org, server)
}

// SetOpenings replaces a server's openings. Grants follow at [Tx.FollowOpenings].
func (tx *Tx) SetOpenings(ctx context.Context, server uuid.UUID, openings []Opening) error {
	err := exec(ctx, tx.conn, `
		WITH everyone AS (DELETE FROM openings WHERE org_id = $1 AND server_id = $2)
		DELETE FROM targeted_openings WHERE org_id = $1 AND server_id = $2`, tx.org, server)
	if err != nil {
		return err
	}
	var groups, users []*uuid.UUID
	var policies []uuid.UUID
	for _, o := range openings {
		groups, users, policies = append(groups, o.GroupID), append(users, o.UserID), append(policies, o.PolicyID)
	}
	return exec(ctx, tx.conn, `
		WITH given AS (SELECT * FROM unnest($3::uuid[], $4::uuid[], $5::uuid[]) WITH ORDINALITY AS o (group_id, user_id, policy_id, position)),
			everyone AS (INSERT INTO openings (org_id, server_id, position, policy_id)
				SELECT $1, $2, position, policy_id FROM given WHERE group_id IS NULL AND user_id IS NULL)
		INSERT INTO targeted_openings (org_id, server_id, position, group_slug, user_id, policy_id)
		SELECT $1, $2, position, (SELECT slug FROM groups WHERE id = group_id), user_id, policy_id FROM given WHERE group_id IS NOT NULL OR user_id IS NOT NULL`,
		tx.org, server, groups, users, policies)
}

// ServersOpenTo is [Tx.Servers] for those with an opening that fits a person.
func (tx *Tx) ServersOpenTo(ctx context.Context, user uuid.UUID, page Page) (List[Server], error) {
	return paged(page, func(s Server) uuid.UUID { return s.ID }, func(after uuid.UUID, limit int) ([]Server, error) {
		return many[Server](ctx, tx.conn, selectServers+`
			AND EXISTS (SELECT FROM members m WHERE m.org_id = $1 AND m.user_id = $4 AND EXISTS `+fittingOpening("s.id")+`)
			AND s.id > $2 ORDER BY s.id LIMIT $3`, tx.org, after, limit, user)
	})
}

// OpenServer is a server that a person may connect to, with the policy that their next grant gets.
type OpenServer struct {
	ServerID     uuid.UUID  `json:"server_id"`
	ServerSlug   string     `json:"server_slug"`
	ServerName   string     `json:"server_name"`
	OpenTo       string     `json:"open_to" enum:"everyone,group,person" doc:"Whom the opening that fits them is for"`
	Group        string     `json:"group,omitempty" doc:"That group's slug"`
	PolicyID     *uuid.UUID `json:"policy_id"`
	PolicyName   string     `json:"policy_name"`
	PolicyChosen bool       `json:"policy_chosen" doc:"An admin chose the policy for this person, in place of the opening's"`
}

var selectOpenServers = `
	SELECT s.id AS server_id, s.slug AS server_slug, s.name AS server_name, coalesce(fit.group_slug, '') AS "group",
		CASE WHEN fit.group_slug IS NOT NULL THEN 'group' WHEN fit.user_id IS NOT NULL THEN 'person' ELSE 'everyone' END AS open_to,
		p.id AS policy_id, coalesce(p.name, '') AS policy_name, c.user_id IS NOT NULL AS policy_chosen
	FROM members m JOIN servers s ON s.org_id = m.org_id CROSS JOIN LATERAL ` + fittingOpening("s.id") + ` fit
		LEFT JOIN policy_choices c ON c.server_id = s.id AND c.user_id = m.user_id
		LEFT JOIN policies p ON p.id = CASE WHEN c.user_id IS NULL THEN fit.policy_id ELSE c.policy_id END
	WHERE m.org_id = $1 AND m.user_id = $2 `

// OpenServers lists the servers that are open to a person, oldest first.
func (tx *Tx) OpenServers(ctx context.Context, user uuid.UUID, page Page) (List[OpenServer], error) {
	return paged(page, func(s OpenServer) uuid.UUID { return s.ServerID }, func(after uuid.UUID, limit int) ([]OpenServer, error) {
		return many[OpenServer](ctx, tx.conn, selectOpenServers+`AND s.id > $3 ORDER BY s.id LIMIT $4`, tx.org, user, after, limit)
	})
}

// OpenServer finds a server that is open to a person.
func (tx *Tx) OpenServer(ctx context.Context, user, server uuid.UUID) (OpenServer, error) {
	return one[OpenServer](ctx, tx.conn, selectOpenServers+`AND s.id = $3`, tx.org, user, server)
}
