package store

import (
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/toolgate/toolgate/internal/testenv"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newDB(t testing.TB) *DB {
	url := testenv.Postgres(t)
	check(t, Migrate(t.Context(), url))
	db := must(Open(t.Context(), url))
	t.Cleanup(db.Close)
	return db
}

// newOrg makes an organisation with a server and a logged call.
func newOrg(t testing.TB, db *DB) (org uuid.UUID, server Server, call *Decision) {
	org, user := NewID(), User{ID: NewID()}
	user.Email = user.ID.String()
	check(t, db.CreateUser(t.Context(), user, false, org, func(tx *Tx) error {
		must(tx.CreateOrganisation(t.Context(), "Acme", org.String()))
		server = must(tx.CreateServer(t.Context(), "jobs"))
		return tx.AddMember(t.Context(), user.ID, RoleAdmin, false)
	}))
	call = &Decision{OrgID: org, ID: NewID(), ServerID: server.ID, Outcome: OutcomeRunning, Count: 1}
	call.At = DecisionTime(call.ID)
	check(t, db.RecordDecisions(t.Context(), []*Decision{call}))
	return org, server, call
}

func TestSeveralNodesCanMigrateAtOnce(t *testing.T) {
	t.Parallel()
	url := testenv.Postgres(t)
	var nodes sync.WaitGroup
	for range 3 {
		nodes.Go(func() {
			if err := Migrate(t.Context(), url); err != nil {
				t.Error(err)
			}
		})
	}
	nodes.Wait()
}

func TestEveryTableOfATenantHasForcedRowSecurity(t *testing.T) {
	t.Parallel()
	rows, _ := newDB(t).pool.Query(t.Context(), `
		SELECT relname FROM pg_class c
		WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'p')
			AND has_table_privilege('pg_database_owner', oid, 'SELECT, INSERT, UPDATE, DELETE')
			AND NOT (relrowsecurity AND relforcerowsecurity)`)
	if open := must(pgx.CollectRows(rows, pgx.RowTo[string])); len(open) > 0 {
		t.Errorf("the application reaches these tables without row security: %v", open)
	}
}

func TestTheApplicationCallsOnlyTheseFunctionsWithTheOwnersRights(t *testing.T) {
	t.Parallel()
	rows, _ := newDB(t).pool.Query(t.Context(), `
		SELECT DISTINCT proname FROM pg_proc
		WHERE pronamespace = 'public'::regnamespace AND prosecdef AND prorettype <> 'trigger'::regtype
			AND has_function_privilege('pg_database_owner', oid, 'EXECUTE') ORDER BY 1`)
	want := strings.Fields(`account_for_email account_for_sign_on amend_decision any_account check_in check_out claim_delivery
		claim_delivery_except claim_due_sync claim_due_sync_except finish_decision flushed_round grant_for_token
		org_for_api_key org_for_bridge org_for_invitation org_for_scim_token org_for_slug
		org_versions orgs_founded_by orgs_inviting outdated_node_is_live purge_logs record_decisions register_node start_flush_round`)
	if diff := cmp.Diff(want, must(pgx.CollectRows(rows, pgx.RowTo[string]))); diff != "" {
		t.Errorf("each of these gets round row security, so list a new one only if it is narrow:\n%s", diff)
	}
}

func TestAQueryThatForgetsItsOrganisationStillSeesNoOther(t *testing.T) {
	t.Parallel()
	db := newDB(t)
	mine, _, _ := newOrg(t, db)
	theirs, theirServer, _ := newOrg(t, db)

	for _, table := range []string{"organisations", "users", "members", "servers", "decisions"} {
		count := func(conn pgx.Tx) (int, error) { return scalar[int](t.Context(), conn, "SELECT count(*) FROM "+table) }
		scoped := must(InTx(t.Context(), db, mine, func(tx *Tx) (int, error) { return count(tx.conn) }))
		if unscoped := must(asAccount(t.Context(), db, uuid.Nil, count)); scoped != 1 || unscoped != 0 {
			t.Errorf("%s: %d rows in one organisation and %d in none, want 1 and 0", table, scoped, unscoped)
		}
	}
	for statement, wantCode := range map[string]string{
		`INSERT INTO agents (id, org_id, name) VALUES (gen_random_uuid(), '` + theirs.String() + `', 'a')`: "42501",
		`INSERT INTO policies (id, org_id, server_id, name, version)
			VALUES (gen_random_uuid(), current_org(), '` + theirServer.ID.String() + `', 'p', 1)`: "23503",
		`UPDATE decisions SET code = 'allowed'`: "42501",
		`DELETE FROM decisions`:                 "42501",
		`TRUNCATE decisions`:                    "42501",
		`SELECT * FROM decisions_default`:       "42501",
		`UPDATE changes SET actor = ''`:         "42501",
		`DELETE FROM changes`:                   "42501",
		`SELECT expire_decisions(1)`:            "42501",
	} {
		err := db.InOrg(t.Context(), mine, func(tx *Tx) error { return exec(t.Context(), tx.conn, statement) })
		if refusal, ok := errors.AsType[*pgconn.PgError](err); !ok || refusal.Code != wantCode {
			t.Errorf("%s: got %v, want SQLSTATE %s", statement, err, wantCode)
		}
	}
}

func TestACallGetsItsOutcomeOnce(t *testing.T) {
	t.Parallel()
	db := newDB(t)
	org, _, call := newOrg(t, db)
	for _, step := range [][2]Outcome{
		{OutcomeUnknown, OutcomeUnknown}, {OutcomeRunning, OutcomeUnknown}, {OutcomeOK, OutcomeOK}, {OutcomeUnknown, OutcomeOK}, {OutcomeError, OutcomeOK},
	} {
		call.Outcome = step[0]
		check(t, db.RecordDecisions(t.Context(), []*Decision{call}))
		log := must(InTx(t.Context(), db, org, func(tx *Tx) (List[Decision], error) { return tx.Decisions(t.Context(), DecisionFilter{}, Page{}) }))
		if len(log.Items) != 1 || log.Items[0].Outcome != step[1] {
			t.Errorf("after writing %s: %+v", step[0], log.Items)
		}
	}
}
