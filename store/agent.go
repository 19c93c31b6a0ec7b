package store

import (
	"context"
	"time"

	"github.com/google/uuid"
)

// Agent is who calls. It belongs to a member or, with no owner, to the organisation.
type Agent struct {
	ID         uuid.UUID  `json:"id"`
	Name       string     `json:"name"`
	OwnerID    *uuid.UUID `json:"owner_id"`
	Owner      string     `json:"owner" doc:"The owner's e-mail address"`
	Paused     bool       `json:"paused"`
	GrantCount int        `json:"grant_count" doc:"Grants that are not revoked"`
	CreatedAt  time.Time  `json:"created_at"`

	FollowsOpenings bool       `json:"follows_openings" doc:"It has a grant on every server that is open to its owner, now or later"`
	ToolMode        ToolMode   `json:"tool_mode" enum:"all,search" doc:"How its tools are listed at the organisation's URL"`
	TokenIssuedAt   *time.Time `json:"token_issued_at" doc:"Null unless it has a token for the organisation's URL"`
	TokenExpiresAt  *time.Time `json:"token_expires_at"`

	HasPausedGrant bool `json:"-"`
	// HasWorkingGrant says that, unless the agent is paused, some policy could allow a call of its.
	HasWorkingGrant bool `json:"-"`
}

const selectAgents = `
	SELECT a.id, a.name, a.owner_id, a.paused, a.created_at, a.follows_openings, a.tool_mode,
		(SELECT max(created_at) FROM tokens WHERE agent_id = a.id AND bounded) AS token_issued_at,
		(SELECT max(expires_at) FROM tokens WHERE agent_id = a.id AND bounded) AS token_expires_at,
		coalesce((SELECT email FROM users WHERE id = a.owner_id), '') AS owner,
		EXISTS (SELECT FROM grants WHERE agent_id = a.id AND revoked_at IS NULL AND paused) AS has_paused_grant,
		EXISTS (SELECT FROM grants g JOIN servers s ON s.id = g.server_id WHERE g.agent_id = a.id AND g.revoked_at IS NULL
			AND NOT g.paused AND NOT s.paused AND g.policy_id IS NOT NULL AND coalesce(g.expires_at > now(), true)) AS has_working_grant,
		(SELECT count(*) FROM grants WHERE agent_id = a.id AND revoked_at IS NULL) AS grant_count
	FROM agents a WHERE a.org_id = $1 `

// Agents lists the organisation's agents, or one owner's, oldest first.
func (tx *Tx) Agents(ctx context.Context, owner *uuid.UUID, page Page) (List[Agent], error) {
	return paged(page, func(a Agent) uuid.UUID { return a.ID }, func(after uuid.UUID, limit int) ([]Agent, error) {
		return many[Agent](ctx, tx.conn, selectAgents+`AND ($4::uuid IS NULL OR a.owner_id = $4) AND a.id > $2 ORDER BY a.id LIMIT $3`, tx.org, after, limit, owner)
	})
}

// UnownedAgents lists the organisation's own agents, by name.
func (tx *Tx) UnownedAgents(ctx context.Context, limit int) ([]Agent, error) {
	return many[Agent](ctx, tx.conn, selectAgents+`AND coalesce(a.owner_id, a.org_id) = $1 ORDER BY a.name LIMIT $2`, tx.org, limit)
}

// Agent finds an agent by id.
func (tx *Tx) Agent(ctx context.Context, id uuid.UUID) (Agent, error) {
	return one[Agent](ctx, tx.conn, selectAgents+`AND a.id = $2`, tx.org, id)
}

// AgentNamed finds an owner's agent by name.
func (tx *Tx) AgentNamed(ctx context.Context, owner *uuid.UUID, name string) (Agent, error) {
	return one[Agent](ctx, tx.conn, selectAgents+`AND coalesce(a.owner_id, a.org_id) = coalesce($2, $1) AND a.name = $3`, tx.org, owner, name)
}

// CreateAgent adds an agent.
func (tx *Tx) CreateAgent(ctx context.Context, owner *uuid.UUID, name string) (Agent, error) {
	id := NewID()
	err := exec(ctx, tx.conn, `INSERT INTO agents (org_id, id, owner_id, name) VALUES ($1, $2, $3, $4)`, tx.org, id, owner, name)
	if err != nil {
		return Agent{}, err
	}
	return tx.Agent(ctx, id)
}

// UpdateAgent writes an agent's settings.
func (tx *Tx) UpdateAgent(ctx context.Context, a Agent) error {
	return execOne(ctx, tx.conn, `
		UPDATE agents SET name = $3, paused = $4, follows_openings = $5, tool_mode = $6 WHERE org_id = $1 AND id = $2`,
		tx.org, a.ID, a.Name, a.Paused, a.FollowsOpenings, a.ToolMode)
}

// DeleteAgent removes an agent with its grants.
func (tx *Tx) DeleteAgent(ctx context.Context, id uuid.UUID) error {
	return execOne(ctx, tx.conn, `DELETE FROM agents WHERE org_id = $1 AND id = $2`, tx.org, id)
}
