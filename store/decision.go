package store

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
)

// Outcome is what became of a call.
type Outcome string

// The values of [Outcome].
const (
	OutcomeRefused       Outcome = "refused"        // the gateway did not forward it
	OutcomeRunning       Outcome = "running"        // forwarded, with no result yet
	OutcomeOK            Outcome = "ok"             // the server returned a result
	OutcomeInputRequired Outcome = "input_required" // the server asked for input; a later call goes on
	OutcomeToolError     Outcome = "tool_error"     // a result with isError
	OutcomeError         Outcome = "error"          // a JSON-RPC error
	OutcomeUpstreamError Outcome = "upstream_error" // an HTTP error, or a broken reply
	OutcomeUnreachable   Outcome = "unreachable"    // the request never left the gateway
	OutcomeTimeout       Outcome = "timeout"
	OutcomeCancelled     Outcome = "cancelled" // the client left
	OutcomeUnknown       Outcome = "unknown"   // the result was not seen
)

// Decision is an entry in the decision log.
type Decision struct {
	OrgID         uuid.UUID       `json:"-"`
	ID            uuid.UUID       `json:"id"`
	At            time.Time       `json:"at"`
	ServerID      uuid.UUID       `json:"server_id"`
	AgentID       uuid.UUID       `json:"agent_id"`
	GrantID       uuid.UUID       `json:"grant_id"`
	UserID        *uuid.UUID      `json:"user_id" doc:"The agent's owner. Null for an agent of the organisation"`
	UserEmail     string          `json:"user_email" doc:"As it was at the call, like agent_name and grant_name"`
	AgentName     string          `json:"agent_name,omitempty"`
	GrantName     string          `json:"grant_name,omitempty"`
	GuardrailID   *uuid.UUID      `json:"guardrail_id" doc:"The guardrail that decided, if it was not the grant's policy"`
	PolicyID      *uuid.UUID      `json:"policy_id"`
	PolicyVersion *int            `json:"policy_version"`
	Method        string          `json:"method"`
	Tool          string          `json:"tool" doc:"The tool or, for other methods, the prompt or resource"`
	Arguments     json.RawMessage `json:"arguments"`
	Result        json.RawMessage `json:"result,omitempty" doc:"The server's result or error, if the server has log_results"`
	Decision      string          `json:"decision" enum:"allow,deny,approval"`
	Code          string          `json:"code"`
	Rule          string          `json:"rule" doc:"JSON pointer into the guardrail or, with none, the policy"`
	Message       string          `json:"message"`
	ApprovalID    *uuid.UUID      `json:"approval_id"`
	Session       string          `json:"session" doc:"A digest of the MCP session's id"`
	ClientIP      string          `json:"client_ip"`
	TraceID       string          `json:"trace_id"`
	Outcome       Outcome         `json:"outcome"`
	DurationMS    int             `json:"duration_ms"`
	Count         int             `json:"count" doc:"How many like calls share this row"`
	Charges       json.RawMessage `json:"charges,omitempty" doc:"What the call charged"`
	Marks         json.RawMessage `json:"marks,omitempty" doc:"The marks that the call set on its agent"`
	ChargedAt     *time.Time      `json:"-"` // by the counters' clock
	Masked        *Masked         `json:"masked,omitempty" doc:"How much the policy masked in transit"`
	Shadow        *ShadowVerdict  `json:"shadow,omitempty" doc:"What the grant's shadow policy would have done. It arrives a moment after the call"`
	Written       uint64          `json:"-"` // the transaction that last wrote the row

	ResultWithheld bool `json:"result_withheld,omitempty" db:"-" doc:"The call was made with its owner's own account, so only they are shown its result"`

	// Current names, filled in on reading; empty for what has been deleted.
	ServerSlug    string `json:"server_slug,omitempty"`
	ServerName    string `json:"server_name,omitempty"`
	PolicyName    string `json:"policy_name,omitempty"`
	GuardrailName string `json:"guardrail_name,omitempty"`

	// Filled in on reading, from the answers, which outlive their requests.
	ApprovedBy string `json:"approved_by,omitempty" doc:"Who approved the call's request for approval"`
	RejectedBy string `json:"rejected_by,omitempty" doc:"Who rejected it"`
}

func (d Decision) bytes() int {
	return len(d.Arguments) + len(d.Result) + len(d.Message) + len(d.Rule) + len(d.Tool) + len(d.Charges) + len(d.Marks)
}

// SetMark is how the log spells a mark that a call set. It lasts for so long after the call's end.
type SetMark struct {
	Name string `json:"name"`
	TTL  int64  `json:"ttl_seconds"`
}

// SetMarks returns the marks that the call set.
func (d Decision) SetMarks() (marks []SetMark) {
	_ = json.Unmarshal(d.Marks, &marks) // most calls have none
	return marks
}

// DecisionFilter narrows the log. A zero field matches all.
type DecisionFilter struct {
	ServerID, AgentID, GrantID    uuid.UUID
	Tool, Decision, Code, Outcome string
	Since, Until                  time.Time
	// Held keeps to the calls that waited for approval, whatever the answer.
	Held bool
	// UserID keeps to the calls of one person's agents, deleted ones included.
	UserID uuid.UUID
}

// Matches reports whether a row passes the filter.
func (f DecisionFilter) Matches(d Decision) bool {
	if f.UserID != uuid.Nil && (d.UserID == nil || *d.UserID != f.UserID) {
		return false
	}
	return zeroOr(f.ServerID, d.ServerID) && zeroOr(f.AgentID, d.AgentID) && zeroOr(f.GrantID, d.GrantID) &&
		zeroOr(f.Tool, d.Tool) && zeroOr(f.Decision, d.Decision) && zeroOr(f.Code, d.Code) && zeroOr(f.Outcome, string(d.Outcome)) &&
		zeroOr(f.Held, d.ApprovalID != nil) && !d.At.Before(f.Since) && (f.Until.IsZero() || d.At.Before(f.Until))
}

func zeroOr[T comparable](wanted, value T) bool {
	var zero T
	return wanted == zero || wanted == value
}

// conditions is a WHERE clause in the making. Only what was asked for goes in, so that the planner
// can pick the right index.
type conditions struct {
	sql  string
	args []any
}

func (c *conditions) add(wanted bool, test string, values ...any) {
	if !wanted {
		return
	}
	places := make([]any, len(values))
	for i, value := range values {
		c.args = append(c.args, value)
		places[i] = fmt.Sprintf("$%d", len(c.args))
	}
	c.sql += " AND " + fmt.Sprintf(test, places...)
}

func (tx *Tx) matching(f DecisionFilter) *conditions {
	c := &conditions{sql: "org_id = $1", args: []any{tx.org}}
	c.add(f.ServerID != uuid.Nil, "server_id = %s", f.ServerID)
	c.add(f.AgentID != uuid.Nil, "agent_id = %s", f.AgentID)
	c.add(f.GrantID != uuid.Nil, "grant_id = %s", f.GrantID)
	c.add(f.UserID != uuid.Nil, "agent_id IN (SELECT id FROM logged_names WHERE org_id = $1 AND user_id = %s)", f.UserID)
	c.add(f.Tool != "", "tool = %s", f.Tool)
	c.add(f.Decision != "", "decision = %s", f.Decision)
	c.add(f.Held, "approval_id IS NOT NULL")
	c.add(f.Code != "", "code = %s", f.Code)
	c.add(f.Outcome != "", "outcome = %s", f.Outcome)
	c.add(!f.Since.IsZero(), "at >= %s", f.Since)
	c.add(!f.Until.IsZero(), "at < %s", f.Until)
	return c
}

// rows is a query for the first decisions that match.
func (c *conditions) rows(order string, limit int) string {
	return fmt.Sprintf("SELECT * FROM decisions WHERE %s ORDER BY %s LIMIT %d", c.sql, order, limit)
}

const loggedColumns = `d.org_id, d.id, d.at, d.server_id, d.agent_id, d.grant_id, d.policy_id, d.policy_version, d.method, d.tool,
	d.arguments, d.decision, d.code, d.rule, d.message, d.approval_id, d.session, d.client_ip, d.trace_id, d.outcome,
	d.duration_ms, d.count, d.charges, d.marks, d.charged_at, d.masked, d.written, d.guardrail_id, d.result`

// callerColumns say who made the call d. They need callerTables, for a row that was written without names.
const (
	callerColumns = `coalesce(d.user_id, a.user_id) AS user_id, coalesce(d.user_email, a.user_email, '') AS user_email,
		coalesce(d.agent_name, a.name, '') AS agent_name, coalesce(d.grant_name, g.name, '') AS grant_name`
	callerTables = ` LEFT JOIN logged_names a ON a.org_id = $1 AND a.id = d.agent_id LEFT JOIN logged_names g ON g.org_id = $1 AND g.id = d.grant_id `
)

// namedDecisions adds names to the rows of a query, whose first argument is the organisation.
func (tx *Tx) namedDecisions(ctx context.Context, rows, order string, args []any) ([]Decision, error) {
	return many[Decision](ctx, tx.conn, fmt.Sprintf(`
		SELECT `+loggedColumns+`, `+callerColumns+`, `+shadowOfDecision+` AS shadow,
			coalesce(s.slug, '') AS server_slug, coalesce(s.name, '') AS server_name, coalesce(p.name, '') AS policy_name,
			coalesce((SELECT name FROM policies WHERE id = d.guardrail_id), '') AS guardrail_name,
			CASE WHEN r.approved THEN r.decided_by ELSE '' END AS approved_by, CASE WHEN NOT r.approved THEN r.decided_by ELSE '' END AS rejected_by
		FROM (%s) d`+callerTables+`
			LEFT JOIN servers s ON s.id = d.server_id LEFT JOIN policies p ON p.id = d.policy_id
			LEFT JOIN logged_answers r ON r.org_id = $1 AND r.approval_id = d.approval_id
		ORDER BY %s`, rows, order), append([]any{pgx.QueryExecModeCacheDescribe}, args...)...)
}

type logPosition struct {
	At time.Time
	ID uuid.UUID
}

// Decisions lists the log, newest first.
func (tx *Tx) Decisions(ctx context.Context, filter DecisionFilter, page Page) (List[Decision], error) {
	return pagedByBytes(page, DefaultPageSize, func(d Decision) logPosition { return logPosition{d.At, d.ID} }, func(after logPosition, limit int) ([]Decision, error) {
		const newest = "at DESC, id DESC"
		anyone := filter
		anyone.UserID = uuid.Nil
		where := tx.matching(anyone)
		where.add(!after.At.IsZero(), "at <= %[1]s AND (at, id) < (%[1]s, %[2]s)", after.At, after.ID)
		where.add(filter.UserID != uuid.Nil, "agent_id = own.id")
		rows := where.rows(newest, limit)
		if filter.UserID != uuid.Nil {
			// Agent by agent, so that a quiet person's page does not wade through everyone's calls.
			where.args = append(where.args, filter.UserID)
			rows = fmt.Sprintf(`SELECT d.* FROM logged_names own, LATERAL (%s) d WHERE own.org_id = $1 AND own.user_id = $%d
				ORDER BY d.at DESC, d.id DESC LIMIT %d`, rows, len(where.args), limit)
		}
		return tx.namedDecisions(ctx, rows, "d.at DESC, d.id DESC", where.args)
	})
}

// DecisionTime is the time of the call with this id. The id carries it, so an id alone finds its row.
func DecisionTime(id uuid.UUID) time.Time {
	return time.Unix(id.Time().UnixTime()).UTC()
}

// Decision finds one entry.
func (tx *Tx) Decision(ctx context.Context, id uuid.UUID) (Decision, error) {
	return tx.DecisionWithin(ctx, DecisionFilter{}, id)
}

// DecisionWithin finds one entry, if it matches the filter.
func (tx *Tx) DecisionWithin(ctx context.Context, filter DecisionFilter, id uuid.UUID) (Decision, error) {
	where := tx.matching(filter)
	where.add(true, "at = %s AND id = %s", DecisionTime(id), id)
	found, err := tx.namedDecisions(ctx, where.rows("at", 1), "d.at", where.args)
	if err != nil {
		return Decision{}, err
	}
	if len(found) == 0 {
		return Decision{}, ErrNotFound
	}
	return found[0], nil
}
