package store

import (
	"testing"
	"time"

	"github.com/google/uuid"
)

// One day's calls: 100 agents, each with a grant on one of 20 servers of 20 tools, and 5% denied.
// On the oldest day, a few calls have values that no other has.
const loadDay = `
	INSERT INTO decisions (org_id, at, id, server_id, agent_id, grant_id, method, tool, arguments, decision, code, rule,
		message, session, client_ip, trace_id, outcome, duration_ms, count, user_id, user_email, agent_name, grant_name)
	SELECT $1, now() - make_interval(secs => ($2::int - n / $3::float8) * 86400), lpad(to_hex($2 * 1000000 + n), 32, '0')::uuid,
		($4::uuid[])[who % 20 + 1 + 100 * rare::int], ($4::uuid[])[who + 1 + 100 * rare::int], ($4::uuid[])[who + 1 + 100 * rare::int],
		'tools/call', CASE WHEN rare THEN 'rare' ELSE 'tool_' || who % 20 || '_' || n / 100 % 20 END, '{"repository":"acme/site","page":1}',
		CASE WHEN rare THEN 'approval' WHEN denied THEN 'deny' ELSE 'allow' END,
		CASE WHEN rare THEN 'approval_pending' WHEN denied THEN 'denied' ELSE 'allowed' END, '', '', '', '192.0.2.1', '',
		CASE WHEN rare THEN 'timeout' WHEN denied THEN 'refused' ELSE 'ok' END, 20, 1,
		($4::uuid[])[CASE WHEN rare THEN 200 WHEN who < 3 THEN 199 WHEN who >= 50 THEN 198 END], 'someone@example.com', 'Laptop', 'Laptop'
	FROM generate_series(1, $3::int) n, LATERAL (SELECT n % 100 AS who, n % 19 = 0 AS denied, $2 = 30 AND n % 20000 = 0 AS rare) c`

// loadDecisions writes 5 million decisions over 30 days. The first id is a busy server, agent and
// grant, and the 101st a rare one. The last three are people: with 50 busy agents, with 3, and with the rare ones.
func loadDecisions(b *testing.B, db *DB, org uuid.UUID) []uuid.UUID {
	ctx, ids := b.Context(), make([]uuid.UUID, 200)
	for i := range ids {
		ids[i] = NewID()
	}
	for week := range 6 {
		check(b, db.CreateDecisionPartition(ctx, time.Now().AddDate(0, 0, -7*week)))
	}
	// Building the indexes afterwards is several times quicker.
	var drop, create string
	check(b, db.pool.QueryRow(ctx, `
		SELECT 'DROP INDEX ' || string_agg(indexname, ','), string_agg(replace(indexdef, ' ONLY', ''), ';')
		FROM pg_indexes WHERE tablename = 'decisions' AND indexname <> 'decisions_pkey'`).Scan(&drop, &create))
	must(db.pool.Exec(ctx, drop))
	for day := 30; day > 0; day-- {
		must(db.pool.Exec(ctx, loadDay, org, day, 166_667, ids))
	}
	must(db.pool.Exec(ctx, create))
	must(db.pool.Exec(ctx, `ANALYZE decisions, decision_hours`))
	return ids
}

func BenchmarkFiveMillionDecisions(b *testing.B) {
	db, ctx := newDB(b), b.Context()
	org, _, _ := newOrg(b, db)
	ids := loadDecisions(b, db, org)
	must(db.pool.Exec(ctx, `
		INSERT INTO logged_names (org_id, id, name, user_id)
		SELECT $1, id, 'Laptop', ($2::uuid[])[CASE WHEN n > 100 THEN 200 WHEN n <= 3 THEN 199 WHEN n > 50 THEN 198 END]
		FROM unnest(($2::uuid[])[:101]) WITH ORDINALITY a(id, n)`, org, ids))
	many, busy, quiet := ids[197], ids[198], ids[199]
	ago := func(days int) time.Time { return time.Now().AddDate(0, 0, -days) }
	run := func(name string, query func(*Tx) error) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				check(b, db.InOrg(ctx, org, query))
			}
		})
	}
	for name, c := range map[string]struct {
		filter DecisionFilter
		rows   int
	}{
		"all": {DecisionFilter{}, 100}, "old": {DecisionFilter{Until: ago(20)}, 100},
		"person": {DecisionFilter{UserID: busy}, 100}, "quiet person": {DecisionFilter{UserID: quiet}, 8},
		"person of 50 agents": {DecisionFilter{UserID: many}, 100}, "person and decision": {DecisionFilter{UserID: busy, Decision: "deny"}, 100},
		"server": {DecisionFilter{ServerID: ids[0]}, 100}, "rare server": {DecisionFilter{ServerID: ids[100]}, 8},
		"agent": {DecisionFilter{AgentID: ids[0]}, 100}, "rare agent": {DecisionFilter{AgentID: ids[100]}, 8},
		"grant": {DecisionFilter{GrantID: ids[0]}, 100}, "rare grant": {DecisionFilter{GrantID: ids[100]}, 8},
		"tool": {DecisionFilter{Tool: "tool_0_0"}, 100}, "rare tool": {DecisionFilter{Tool: "rare"}, 8},
		"decision": {DecisionFilter{Decision: "deny"}, 100}, "rare decision": {DecisionFilter{Decision: "approval"}, 8},
		"rare code": {DecisionFilter{Code: "approval_pending"}, 8}, "rare outcome": {DecisionFilter{Outcome: "timeout"}, 8},
		"agent and decision":        {DecisionFilter{AgentID: ids[0], Decision: "deny"}, 100},
		"disjoint server and tool":  {DecisionFilter{ServerID: ids[0], Tool: "tool_1_0"}, 0},
		"disjoint server and agent": {DecisionFilter{ServerID: ids[0], AgentID: ids[1]}, 0},
		"disjoint server and grant": {DecisionFilter{ServerID: ids[0], GrantID: ids[1]}, 0},
		"disjoint deny and ok":      {DecisionFilter{Decision: "deny", Outcome: "ok"}, 0},
	} {
		run("page/"+name, func(tx *Tx) error {
			page, err := tx.Decisions(ctx, c.filter, Page{})
			if len(page.Items) != c.rows {
				b.Errorf("%s: %d rows, want %d", name, len(page.Items), c.rows)
			}
			return err
		})
	}
	for name, filter := range map[string]DecisionFilter{
		"day": {Since: ago(1)}, "week": {Since: ago(7)}, "month": {Since: ago(30)}, "week of an agent": {Since: ago(7), AgentID: ids[0]},
		"week of a person": {Since: ago(7), UserID: busy},
	} {
		run("usage/"+name, func(tx *Tx) error {
			_, err := tx.Activity(ctx, filter)
			return err
		})
	}
	run("feed", func(tx *Tx) error {
		_, err := tx.DecisionFeed(ctx, DecisionFilter{}, Page{})
		return err
	})
}
