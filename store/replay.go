package store

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// PastCall is as much of a [Decision] as it takes to judge the call again.
type PastCall struct {
	ID, ServerID, AgentID, GrantID uuid.UUID
	// PolicyID is zero for a grant that had none, as ChargedAt is for a call that was not admitted.
	PolicyID uuid.UUID
	// GuardrailID is zero unless a guardrail decided.
	GuardrailID               uuid.UUID
	At, ChargedAt             time.Time
	Method, Tool, Session     string
	Decision, Code, Rule      string
	Outcome                   Outcome
	Arguments, Charges, Marks []byte
	DurationMS, Count         int
	AskedApproval             bool
}

// Scan is a place in a pass over the log, oldest call first.
type Scan struct {
	// ServerID is zero for every server.
	ServerID uuid.UUID
	// GrantID, unless zero, keeps to one of the server's grants.
	GrantID      uuid.UUID
	Since, Until time.Time
	// Surroundings adds the organisation's other calls that charged a counter or set a mark.
	Surroundings bool

	after logPosition
	// fitted is how many rows the last page held.
	fitted int
}

// Covers reports whether a call is one that the scan is about, rather than of its surroundings.
func (s *Scan) Covers(call *PastCall) bool {
	return (s.ServerID == uuid.Nil || call.ServerID == s.ServerID) && (s.GrantID == uuid.Nil || call.GrantID == s.GrantID)
}

// Bounds on the rows of a scan's page.
const minScanPage, maxScanPage = 250, 10_000

// NextCalls returns a scan's next page, and reports whether there may be another.
func (tx *Tx) NextCalls(ctx context.Context, scan *Scan) (calls []PastCall, more bool, _ error) {
	// With stale statistics, the planner would sort the whole period again for each page.
	if err := exec(ctx, tx.conn, `SET LOCAL enable_sort = off; SET LOCAL jit = off`); err != nil {
		return nil, false, err
	}
	where := tx.matching(DecisionFilter{Since: scan.Since, Until: scan.Until})
	focus, id := "server_id = %s", scan.ServerID
	if scan.GrantID != uuid.Nil {
		focus, id = "grant_id = %s", scan.GrantID
	}
	if scan.Surroundings {
		focus = "(" + focus + " OR charges IS NOT NULL OR marks IS NOT NULL)"
	}
	where.add(id != uuid.Nil, focus, id)
	where.add(!scan.after.At.IsZero(), "at >= %[1]s AND (at, id) > (%[1]s, %[2]s)", scan.after.At, scan.after.ID)
	limit := min(max(2*scan.fitted, minScanPage), maxScanPage)
	rows, _ := tx.conn.Query(ctx, fmt.Sprintf(`
		SELECT id, server_id, agent_id, grant_id, policy_id, guardrail_id, at, charged_at, method, tool, session, decision, code, rule, outcome,
			arguments::text, charges::text, marks::text, duration_ms, count, approval_id IS NOT NULL
		FROM decisions WHERE %s ORDER BY at, id LIMIT %d`, where.sql, limit), append([]any{pgx.QueryExecModeCacheDescribe}, where.args...)...)

	var (
		c       PastCall
		ids     [6]pgtype.UUID
		charged pgtype.Timestamptz
		bytes   int
	)
	_, err := pgx.ForEachRow(rows, []any{
		&ids[0], &ids[1], &ids[2], &ids[3], &ids[4], &ids[5], &c.At, &charged, &c.Method, &c.Tool, &c.Session, &c.Decision, &c.Code, &c.Rule, (*string)(&c.Outcome),
		&c.Arguments, &c.Charges, &c.Marks, &c.DurationMS, &c.Count, &c.AskedApproval,
	}, func() error {
		if more = bytes > MaxPageBytes; more {
			return nil
		}
		c.ID, c.ServerID, c.AgentID, c.GrantID, c.PolicyID, c.ChargedAt = ids[0].Bytes, ids[1].Bytes, ids[2].Bytes, ids[3].Bytes, ids[4].Bytes, charged.Time
		c.GuardrailID, scan.after = ids[5].Bytes, logPosition{c.At, c.ID}
		calls, bytes = append(calls, c), bytes+len(c.Arguments)+len(c.Charges)+len(c.Marks)
		return nil
	})
	scan.fitted = len(calls)
	return calls, more || len(calls) == limit, translate(err)
}

// EstimateCalls says, from the hourly counts, at most how many calls a scan covers.
func (tx *Tx) EstimateCalls(ctx context.Context, scan Scan) (int, error) {
	where := tx.matching(DecisionFilter{ServerID: scan.ServerID, GrantID: scan.GrantID})
	where.add(true, "detail = 'grant' AND hour > %s AND hour < %s", scan.Since.Add(-time.Hour), scan.Until)
	return scalar[int](ctx, tx.conn, `SELECT coalesce(sum(allowed + denied + held), 0) FROM decision_hours WHERE `+where.sql, where.args...)
}

// Callers returns who holds each of a server's grants, revoked ones included.
func (tx *Tx) Callers(ctx context.Context, server uuid.UUID) ([]Access, error) {
	return many[Access](ctx, tx.conn, `
		SELECT g.server_id, g.id AS grant_id, g.name AS grant_name, g.labels, a.id AS agent_id, a.name AS agent_name, a.owner_id,
			`+whoColumns+`
		FROM grants g JOIN agents a ON a.id = g.agent_id WHERE g.org_id = $1 AND g.server_id = $2`, tx.org, server)
}

// Clearing is a person's resetting of a counter or, if it has an agent, clearing of a mark.
type Clearing struct {
	At      time.Time
	AgentID *uuid.UUID
	// Name is the counter's key or the mark's name.
	Name          string
	WindowSeconds int64
	Calendar      bool
}

// Clearings lists those since a time, oldest first.
func (tx *Tx) Clearings(ctx context.Context, since time.Time) ([]Clearing, error) {
	return many[Clearing](ctx, tx.conn, `
		SELECT at, NULL::uuid AS agent_id, before ->> 'key' AS name, (before ->> 'window_seconds')::bigint AS window_seconds, before ->> 'reset' = 'calendar' AS calendar
		FROM changes WHERE org_id = $1 AND at >= $2 AND action = 'counter.reset' AND strpos(before::text, '\u0000') = 0
		UNION ALL
		SELECT at, target_id, json_array_elements(before -> 'marks') ->> 'name', 0, false
		FROM changes WHERE org_id = $1 AND at >= $2 AND action = 'agent.clear_marks'
		ORDER BY at`, tx.org, since)
}
