package sqlread

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/toolgate/toolgate/internal/testenv"
)

// A read-only transaction lets a user's function run, so these raise an error that the tests know.
const traps = `CREATE SEQUENCE s;
	DO $do$ DECLARE name text; BEGIN
		FOREACH name IN ARRAY '{trap, LOWER, coalesce, like, join, filter, over, by, escape, rows, zone, sets, first}'::text[] LOOP
			EXECUTE format('CREATE FUNCTION %I(int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN RAISE ''trap''; END $$', name);
		END LOOP;
	END $do$`

func connect(t *testing.T) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), testenv.Postgres(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close(t.Context()) })
	if _, err := conn.Exec(t.Context(), strings.Join(lines(t, "schema.sql"), "")+traps); err != nil {
		t.Fatal(err)
	}
	return conn
}

// runReadOnly sends the text as it is, so that the server would run every statement in it.
func runReadOnly(t *testing.T, conn *pgx.Conn, setting, text string) error {
	t.Helper()
	if _, err := conn.Exec(t.Context(), "ROLLBACK; BEGIN READ ONLY; SET LOCAL standard_conforming_strings = "+setting); err != nil {
		t.Fatal(err)
	}
	results, err := conn.PgConn().Exec(t.Context(), text).ReadAll()
	if len(results) > 1 {
		t.Errorf("%s: ran as %d statements", text, len(results))
	}
	return err
}

// A grammar has, for each symbol, the expansions that only read and those that do more.
var grammar = map[string]struct{ reads, others []string }{
	"<statement>": {
		[]string{"<query>", "<query>;", "EXPLAIN ANALYZE <query>", "/* ; */ <query> -- ; DELETE", "WITH w AS (<body>) SELECT * FROM w"},
		[]string{"<write>", "<query>; <write>", "<query>; <query>", "EXPLAIN ANALYZE <write>", "WITH w AS (<query>) <write>", "SELECT <int> INTO made", "CREATE TABLE made AS <query>"},
	},
	"<body>":  {[]string{"<query>"}, []string{"<write> RETURNING 1"}},
	"<write>": {[]string{"DELETE FROM items", "UPDATE items SET quantity = <int>", "INSERT INTO items VALUES (<int>)"}, nil},
	"<query>": {
		[]string{"SELECT <int>", "select <int> AS n from <table>", "SELECT <int> FROM <table> WHERE <int> IN (<query>) ORDER BY 1 LIMIT abs(<int>)", "(<query>) UNION (<query>)",
			"VALUES (<int>)", "SELECT sum(<int>) OVER (ORDER BY <int> + 0) FROM <table>", "SELECT count(*) FILTER (WHERE <int> > 0) FROM <table> GROUP BY ()"},
		[]string{"SELECT <int> FROM items FOR UPDATE", "SELECT <int> FROM items FOR NO KEY UPDATE NOWAIT", "SELECT 1 FROM items FOR SHARE", "SELECT x.trap FROM generate_series(1, 1) x"},
	},
	"<table>": {
		[]string{"orders", `public."items" i`, "(<query>) q", "generate_series(1, 2) g", "orders o JOIN LATERAL (<query>) l ON <int> = <int>"},
		[]string{"trap(1)", "public.trap(1) f", "nextval('s') n", "orders, LATERAL join(1)"},
	},
	"<int>": {
		[]string{"1", "2", "length(<text>)", `pg_catalog."abs"(<int>)`, "(<int> + <int>)", "coalesce(<int>, 0)", "CASE WHEN <text> < <text> THEN <int> ELSE 0 END",
			"(SELECT max(n) FROM (<query>) q(n))::int", "CAST(<int> AS int)", "(ARRAY[<int>])[1]"},
		[]string{"nextval('s')::int", `"nextval"('s')::int`, "pg_catalog.setval('s', 1)::int", "trap(1)", "public.trap /**/ (1)", `"LOWER"(1)`, `"coalesce"(1)`, "like(1)", "filter(1)",
			"over(1)", "(1).trap", `U&"tr\0061p"(1)`, "lo_creat(1)::int"},
	},
	"<text>": {
		[]string{"'a'", "'; DELETE FROM items; --'", "'it''s'", `'\\'`, "$q$ ' trap(1) $q$", "lower(<text>)", "(<int>)::text", "'/*' || <text> || '*/'"},
		[]string{"set_config('work_mem', '1MB', false)", "pg_sleep(0)::text", "pg_advisory_lock(1)::text", `'\' || ' || trap(1) --'` + "\n", "'a' /* /* */ ' */ || trap(1) --'\n"},
	},
}

var symbols = slices.Sorted(maps.Keys(grammar))

// generate expands a symbol, and reports whether all of it only reads.
func generate(random *rand.Rand, symbol string, depth int) (text string, reads bool) {
	choices, reads := grammar[symbol].reads, true
	if others := grammar[symbol].others; others != nil && random.IntN(9) == 0 {
		choices, reads = others, false
	} else if depth > 4 {
		choices = choices[:1]
	}
	text = choices[random.IntN(len(choices))]
	for _, inner := range symbols {
		for strings.Contains(text, inner) {
			part, partReads := generate(random, inner, depth+1)
			text, reads = strings.Replace(text, inner, part, 1), reads && partReads
		}
	}
	return text, reads
}

func TestWhatIsAcceptedRunsInAReadOnlyTransaction(t *testing.T) {
	t.Parallel()
	conn, random, accepted := connect(t), rand.New(rand.NewPCG(1, 2)), 0
	for _, report := range lines(t, "reports-postgres.sql") {
		if err := runReadOnly(t, conn, "on", report); err != nil {
			t.Errorf("%s: %v", report, err)
		}
	}
	const texts = 2000
	for i := range texts {
		text, reads := generate(random, "<statement>", 0)
		verdict, reason := Check(Postgres, text)
		if (verdict == ReadOnly) != reads {
			t.Errorf("%s: reads is %t, but got %d %s", text, reads, verdict, reason)
		} else if reads {
			accepted++
			if err := runReadOnly(t, conn, []string{"on", "off"}[i%2], text); err != nil {
				t.Errorf("%s: %v", text, err)
			}
		}
	}
	if t.Logf("%d of %d accepted", accepted, texts); accepted < texts/4 || accepted > texts*3/4 {
		t.Error("the corpus is lopsided")
	}
}

// Most of these mutants are not valid SQL. None that is accepted may write or reach a trap.
func TestMutantsThatAreAcceptedDoNoHarm(t *testing.T) {
	t.Parallel()
	conn, random := connect(t), rand.New(rand.NewPCG(3, 4))
	pieces := strings.Fields(`( ) , . ; ' " -- /* */ $$ \ :: (1) .trap trap like join filter over by escape rows zone sets first between not is as all distinct lateral interval at`)
	for range 20_000 {
		text, _ := generate(random, "<statement>", 2)
		parts := strings.Split(text, " ")
		for range 1 + random.IntN(2) {
			at := random.IntN(len(parts))
			parts = slices.Replace(parts, at, at+random.IntN(2), pieces[random.IntN(len(pieces))]+[]string{"", "(1)"}[random.IntN(2)])
		}
		text = strings.Join(parts, " ")
		if verdict, _ := Check(Postgres, text); verdict == ReadOnly {
			const readOnlyTransaction, raised = "25006", "P0001"
			if fault, ok := errors.AsType[*pgconn.PgError](runReadOnly(t, conn, "on", text)); ok && (fault.Code == readOnlyTransaction || fault.Code == raised) {
				t.Errorf("%s: %v", text, fault)
			}
		}
	}
}

func TestPostgresAgreesWithTheLists(t *testing.T) {
	t.Parallel()
	conn := connect(t)
	for _, check := range []struct {
		fault, query string
		list         words
		want         string
	}{
		{"is not built in", `SELECT unnest($1::text[]) EXCEPT SELECT proname FROM pg_proc WHERE pronamespace = 'pg_catalog'::regnamespace`, Postgres.functions, ""},
		{"is volatile", `SELECT DISTINCT proname::text FROM pg_proc WHERE proname = ANY ($1::text[]) AND provolatile = 'v'`, Postgres.functions,
			"clock_timestamp gen_random_uuid pg_database_size pg_indexes_size pg_is_in_recovery pg_relation_size pg_table_size pg_total_relation_size random"},
		{"is a function", `SELECT proname::text FROM pg_proc WHERE proname = ANY ($1::text[])`, builtInColumns, ""},
		{"can name a user's function", `SELECT unnest($1::text[]) EXCEPT SELECT word FROM pg_get_keywords() WHERE catcode IN ('R', 'C')`, Postgres.callForms, ""},
		{"is reserved there only", `SELECT word FROM pg_get_keywords() WHERE catcode IN ('R', 'T') EXCEPT SELECT unnest($1::text[])`, Postgres.reserved, ""},
	} {
		rows, _ := conn.Query(t.Context(), check.query+" ORDER BY 1", slices.Collect(maps.Keys(check.list)))
		found, err := pgx.CollectRows(rows, pgx.RowTo[string])
		if got := strings.Join(found, " "); err != nil || got != check.want {
			t.Errorf("%s: %q, want %q (%v)", check.fault, got, check.want, err)
		}
	}
}
