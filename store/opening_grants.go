package store

import (
	"context"

	"github.com/google/uuid"
)

// FollowOpenings gives each grant of a person the policy of the opening that fits them, unless an admin chose
// its policy. Where no opening fits, the grants and the choice end, apart from what an admin chose for themselves.
// Agents that follow the openings get the grants that they lack. It looks at one server, or at some people, or with neither at all.
func (tx *Tx) FollowOpenings(ctx context.Context, server *uuid.UUID, users []uuid.UUID) error {
	const within = `m.org_id = $1 AND ($2::uuid IS NULL OR held.server_id = $2) AND ($3::uuid[] IS NULL OR m.user_id = ANY ($3))`
	type move struct {
		ID       uuid.UUID
		PolicyID *uuid.UUID
	}
	moves, err := many[move](ctx, tx.conn, `
		SELECT held.id, fit.policy_id
		FROM members m CROSS JOIN LATERAL (
			SELECT g.id, g.server_id, g.policy_id, coalesce(g.policy_chosen, m.role = 'admin') AS chosen
			FROM agents a CROSS JOIN LATERAL (SELECT * FROM grants WHERE agent_id = a.id AND revoked_at IS NULL OFFSET 0) g
			WHERE a.org_id = $1 AND a.owner_id = m.user_id OFFSET 0) held
			LEFT JOIN LATERAL `+fittingOpening("held.server_id")+` fit ON true
		WHERE `+within+` AND CASE WHEN fit.policy_id IS NULL THEN NOT (held.chosen AND m.role = 'admin')
			ELSE NOT held.chosen AND held.policy_id IS DISTINCT FROM fit.policy_id END`, tx.org, server, users)
	if err != nil {
		return err
	}
	ended, moved := []uuid.UUID{}, map[uuid.UUID][]uuid.UUID{}
	for _, grant := range moves {
		if grant.PolicyID == nil {
			ended = append(ended, grant.ID)
		} else {
			moved[*grant.PolicyID] = append(moved[*grant.PolicyID], grant.ID)
		}
	}
	for policy, grants := range moved {
		if err := exec(ctx, tx.conn, `UPDATE grants SET policy_id = $3 WHERE org_id = $1 AND id = ANY ($2)`, tx.org, grants, policy); err != nil {
			return err
		}
	}
	if err := tx.RevokeGrants(ctx, ended...); err != nil {
		return err
	}
	err = exec(ctx, tx.conn, `
		DELETE FROM policy_choices held USING members m
		WHERE held.org_id = $1 AND m.user_id = held.user_id AND `+within+` AND NOT EXISTS `+fittingOpening("held.server_id"), tx.org, server, users)
	if err != nil {
		return err
	}
	return tx.AddFollowedGrants(ctx, server, users)
}

// AddFollowedGrants gives each agent that follows the openings the grants that its owner could make for it as
// a member. So it makes none that would get round a pause. It looks where [Tx.FollowOpenings] does.
func (tx *Tx) AddFollowedGrants(ctx context.Context, server *uuid.UUID, users []uuid.UUID) error {
	type missing struct {
		Agents, Servers []uuid.UUID
		Policies        []*uuid.UUID
		Chosen          []bool
	}
	found, err := one[missing](ctx, tx.conn, `
		SELECT array_agg(a.id) AS agents, array_agg(s.id) AS servers, array_agg(c.user_id IS NOT NULL) AS chosen,
			array_agg(CASE WHEN c.user_id IS NULL THEN fit.policy_id ELSE c.policy_id END) AS policies
		FROM agents a CROSS JOIN LATERAL (SELECT * FROM members WHERE org_id = $1 AND user_id = a.owner_id OFFSET 0) m
			JOIN servers s ON s.org_id = $1 AND ($2::uuid IS NULL OR s.id = $2) CROSS JOIN LATERAL `+fittingOpening("s.id")+` fit
			LEFT JOIN LATERAL (SELECT * FROM policy_choices WHERE server_id = s.id AND user_id = m.user_id OFFSET 0) c ON true
		WHERE a.org_id = $1 AND a.follows_openings AND ($3::uuid[] IS NULL OR a.owner_id = ANY ($3)) AND m.roles && '{admin,member}'
			AND NOT EXISTS (SELECT FROM agents own LEFT JOIN LATERAL (SELECT * FROM grants WHERE agent_id = own.id OFFSET 0) g ON g.server_id = s.id
				WHERE own.org_id = $1 AND coalesce(own.owner_id, own.org_id) = a.owner_id
					AND (own.paused OR g.paused AND g.revoked_at IS NULL OR own.id = a.id AND (g.withheld OR g.id IS NOT NULL AND g.revoked_at IS NULL)) OFFSET 0)`,
		tx.org, server, users)
	if err != nil || len(found.Agents) == 0 {
		return err
	}
	ids := make([]uuid.UUID, len(found.Agents))
	for i := range ids {
		ids[i] = NewID()
	}
	return exec(ctx, tx.conn, `
		INSERT INTO grants (org_id, id, agent_id, server_id, policy_id, policy_chosen, followed, name)
		SELECT $1, made.*, true, (SELECT name FROM agents WHERE id = agent)
		FROM unnest($2::uuid[], $3::uuid[], $4::uuid[], $5::uuid[], $6::boolean[]) AS made (id, agent, server, policy, chosen)`,
		tx.org, ids, found.Agents, found.Servers, found.Policies, found.Chosen)
}

// ChoosePolicy has a person's new grants on a server start under a policy, or under none. An admin
// chooses for each grant of their own, so nothing is kept for one.
func (tx *Tx) ChoosePolicy(ctx context.Context, server, user uuid.UUID, policy *uuid.UUID) error {
	return exec(ctx, tx.conn, `
		INSERT INTO policy_choices (org_id, server_id, user_id, policy_id)
		SELECT $1, $2, user_id, $4 FROM members WHERE org_id = $1 AND user_id = $3 AND role <> 'admin'
		ON CONFLICT (server_id, user_id) DO UPDATE SET policy_id = $4`, tx.org, server, user, policy)
}

// ForgetPolicyChoice has all of a person's grants on a server follow the openings again, at [Tx.FollowOpenings].
func (tx *Tx) ForgetPolicyChoice(ctx context.Context, server, user uuid.UUID) error {
	return execOne(ctx, tx.conn, `
		WITH freed AS (UPDATE grants g SET policy_chosen = false FROM agents a
			WHERE g.org_id = $1 AND g.server_id = $2 AND g.revoked_at IS NULL AND a.id = g.agent_id AND a.owner_id = $3)
		DELETE FROM policy_choices WHERE org_id = $1 AND server_id = $2 AND user_id = $3`, tx.org, server, user)
}

// ChosenFor returns the addresses of a few of the people for whom an admin chose a policy.
func (tx *Tx) ChosenFor(ctx context.Context, saved Policy) ([]string, error) {
	return scalar[[]string](ctx, tx.conn, `SELECT ARRAY(
		SELECT u.email FROM policy_choices c JOIN users u ON u.id = c.user_id WHERE c.org_id = $1 AND c.server_id = $2 AND c.policy_id = $3 ORDER BY 1 LIMIT 5)`,
		tx.org, saved.ServerID, saved.ID)
}

// beyondOpening holds for a grant, g, that its owner, m, could not have made as a member.
var beyondOpening = `(g.labels <> '{}' OR EXISTS (SELECT FROM credentials WHERE grant_id = g.id) OR NOT EXISTS (
	SELECT FROM ` + fittingOpening("g.server_id") + ` fit LEFT JOIN policy_choices c ON c.server_id = g.server_id AND c.user_id = m.user_id
	WHERE g.policy_chosen IS FALSE OR g.policy_id IS NOT DISTINCT FROM CASE WHEN c.user_id IS NULL THEN fit.policy_id ELSE c.policy_id END))`

// LimitToOpenings is for someone who has ceased to be an admin. It ends their grants that a member
// could not have made, and forgets that they chose the policies of the rest.
func (tx *Tx) LimitToOpenings(ctx context.Context, owner uuid.UUID) error {
	err := tx.revokeGrants(ctx, `a.owner_id = $2 AND EXISTS (SELECT FROM members m WHERE m.org_id = $1 AND m.user_id = $2 AND `+beyondOpening+`)`, owner)
	if err != nil {
		return err
	}
	return exec(ctx, tx.conn, `
		UPDATE grants g SET policy_chosen = false FROM agents a WHERE g.org_id = $1 AND g.revoked_at IS NULL AND a.id = g.agent_id AND a.owner_id = $2
			AND NOT EXISTS (SELECT FROM policy_choices WHERE server_id = g.server_id AND user_id = $2)`, tx.org, owner)
}

// OwnerPaused reports whether one of a person's agents is paused, or one of their grants on a server.
func (tx *Tx) OwnerPaused(ctx context.Context, owner, server uuid.UUID) (bool, error) {
	return scalar[bool](ctx, tx.conn, `SELECT `+ownerPaused("$2", "$3"), tx.org, owner, server)
}

func ownerPaused(owner, server string) string {
	return `EXISTS (SELECT FROM (SELECT * FROM agents WHERE owner_id = ` + owner + ` OFFSET 0) a WHERE org_id = $1 AND (paused OR
		EXISTS (SELECT FROM grants g WHERE g.agent_id = a.id AND g.server_id = ` + server + ` AND g.paused AND g.revoked_at IS NULL OFFSET 0)) OFFSET 0)`
}
