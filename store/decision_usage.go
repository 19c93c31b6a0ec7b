package store

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
)

// Tally counts calls by their decision.
type Tally struct {
	Allowed int64 `json:"allowed"`
	Denied  int64 `json:"denied"`
	Held    int64 `json:"held" doc:"Calls that needed approval"`
}

// HourTally is one hour's calls.
type HourTally struct {
	Hour time.Time `json:"hour"`
	Tally
}

// ToolTally is one tool's calls.
type ToolTally struct {
	ServerID   uuid.UUID `json:"server_id"`
	ServerName string    `json:"server_name"`
	Tool       string    `json:"tool"`
	Tally
}

// GrantTally is one grant's calls.
type GrantTally struct {
	GrantID   uuid.UUID  `json:"grant_id"`
	GrantName string     `json:"grant_name" doc:"Like the other names, as at the grant's latest call"`
	AgentName string     `json:"agent_name"`
	UserID    *uuid.UUID `json:"user_id" doc:"The agent's owner"`
	UserEmail string     `json:"user_email"`
	Tally
}

// Activity is the decision log added up.
type Activity struct {
	Total  Tally        `json:"total"`
	Hours  []HourTally  `json:"hours" doc:"Oldest first. Hours without calls are left out."`
	Tools  []ToolTally  `json:"tools" doc:"The 100 busiest"`
	Grants []GrantTally `json:"grants" doc:"The 100 busiest"`
}

const (
	tallies    = ` sum(allowed) AS allowed, sum(denied) AS denied, sum(held) AS held FROM decision_hours WHERE `
	busiest    = ` ORDER BY sum(allowed + denied + held) DESC, 1, 2 LIMIT 100) t `
	mostFirst  = ` ORDER BY allowed + denied + held DESC`
	latestCall = `LEFT JOIN LATERAL (SELECT agent_id, grant_id, user_id, user_email, agent_name, grant_name
		FROM decisions WHERE org_id = $1 AND grant_id = t.grant_id ORDER BY at DESC LIMIT 1) d ON true`
)

// Activity adds up the hours that overlap the filter's period. It heeds neither Decision, Code nor Outcome.
func (tx *Tx) Activity(ctx context.Context, f DecisionFilter) (sum Activity, _ error) {
	// at reads the coarsest rows that can still be filtered.
	at := func(detail string, tooCoarse bool) (string, []any) {
		if tooCoarse {
			detail = "both"
		}
		c := tx.matching(DecisionFilter{ServerID: f.ServerID, AgentID: f.AgentID, GrantID: f.GrantID, Tool: f.Tool, UserID: f.UserID})
		c.add(true, "detail = %s AND hour >= %s", detail, f.Since.Truncate(time.Hour))
		c.add(!f.Until.IsZero(), "hour < %s", f.Until)
		return c.sql, append([]any{pgx.QueryExecModeCacheDescribe}, c.args...)
	}
	var errs [3]error
	where, args := at("grant", f.Tool != "")
	sum.Hours, errs[0] = many[HourTally](ctx, tx.conn, `SELECT hour,`+tallies+where+` GROUP BY 1 ORDER BY 1`, args...)
	sum.Grants, errs[1] = many[GrantTally](ctx, tx.conn, `
		SELECT t.*, `+callerColumns+`
		FROM (SELECT grant_id,`+tallies+where+` GROUP BY 1`+busiest+latestCall+callerTables+mostFirst, args...)
	where, args = at("tool", f.AgentID != uuid.Nil || f.GrantID != uuid.Nil || f.UserID != uuid.Nil)
	sum.Tools, errs[2] = many[ToolTally](ctx, tx.conn, `
		SELECT t.*, coalesce((SELECT name FROM servers WHERE id = t.server_id), '') AS server_name
		FROM (SELECT server_id, tool,`+tallies+where+` GROUP BY 1, 2`+busiest+mostFirst, args...)
	for _, hour := range sum.Hours {
		sum.Total = Tally{sum.Total.Allowed + hour.Allowed, sum.Total.Denied + hour.Denied, sum.Total.Held + hour.Held}
	}
	return sum, errors.Join(errs[:]...)
}
