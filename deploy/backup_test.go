package deploy

import (
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/toolgate/toolgate/internal/testenv"
)

// guards lists what keeps tenants apart and the log whole, without the owner's name.
const guards = `SELECT array_agg(line ORDER BY line) FROM (
	SELECT concat_ws(' ', relname, relrowsecurity, relforcerowsecurity, has_table_privilege('pg_database_owner', oid, 'SELECT'),
		has_table_privilege('pg_database_owner', oid, 'UPDATE, DELETE')) FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'p')
	UNION ALL SELECT concat_ws(' ', tablename, policyname, qual) FROM pg_policies
	UNION ALL SELECT concat_ws(' ', proname, has_function_privilege('public', oid, 'EXECUTE'), has_function_privilege('pg_database_owner', oid, 'EXECUTE'))
		FROM pg_proc WHERE pronamespace = 'public'::regnamespace) lines (line)`

func TestABackupRestoresUnderAnotherOwner(t *testing.T) {
	t.Parallel()
	address, toolgate, source, target := testenv.FreeAddress(t), testenv.Binary(t), testenv.Postgres(t), testenv.Postgres(t)
	env := settings(t, source)
	node := serve(t, toolgate, address, env)
	k, rival := keepSecrets(t, at(t, address)), at(t, address).Tenant("Rival")
	for range 9 {
		k.Agent.Call("list_jobs", "").Decided("allowed")
	}
	k.Decisions("", 11)
	node.stop(t)
	// As on a server that has seen far more transactions than the new one.
	original := connect(t, source)
	query[int](t, original, `UPDATE decisions SET written = '4000000000' RETURNING 1`)

	dir := t.TempDir()
	manual := regexp.MustCompile(`(?m)^(pg_dump|pg_restore) (.*)$`).FindAllStringSubmatch(read(t, filepath.Join("..", "docs", "reference", "maintenance.md")), -1)
	for _, line := range manual {
		args := strings.Fields(strings.NewReplacer(`"$TOOLGATE_DATABASE_URL"`, source, `"$NEW_DATABASE_URL"`, target).Replace(line[2]))
		cmd := command(nil, testenv.PostgresProgram(t, line[1]), args...)
		cmd.Dir = dir
		output(t, cmd)
	}
	restored := connect(t, target)
	if diff := cmp.Diff(query[[]string](t, original, guards), query[[]string](t, restored, guards)); diff != "" {
		t.Error(diff)
	}
	if open := query[string](t, restored, `SELECT coalesce(string_agg(proname, ' '), '') FROM pg_proc
		WHERE pronamespace = 'public'::regnamespace AND prosecdef AND has_function_privilege('public', oid, 'EXECUTE')`); open != "" {
		t.Errorf("any role may call %s", open)
	}

	serve(t, toolgate, address, env, "TOOLGATE_DATABASE_URL="+target, "TOOLGATE_REDIS_URL="+testenv.Redis(t))
	k.Get("/decisions/" + k.DecisionID)
	testenv.Eventually(t, "the old rows in the feed", func() bool { return k.Get("/decisions/feed").Text("items.#") == "11" })
	k.stillOpen(t, k.Team)
	k.Agent.Call("list_jobs", "").Decided("allowed")
	k.Agent.Call("list_jobs", "").Decided("rate_limited")
	k.Decisions("", 16)
	rival.Expect(http.StatusNotFound, "GET /servers/"+k.Server.ID, nil)

	_, err := restored.Exec(t.Context(), `SET ROLE pg_database_owner; SET toolgate.org = '`+rival.ID+`'`)
	check(t, err)
	if rows := query[int](t, restored, `SELECT (SELECT count(*) FROM servers) + (SELECT count(*) FROM decisions) + (SELECT count(*) FROM credentials)`); rows != 2 {
		t.Errorf("a tenant with one server and one call sees %d rows", rows)
	}
}
