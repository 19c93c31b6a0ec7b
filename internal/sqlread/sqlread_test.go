package sqlread

import (
	"os"
	"strings"
	"testing"
)

func lines(t testing.TB, file string) []string {
	t.Helper()
	content, err := os.ReadFile("testdata/" + file)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(content)), "\n")
}

var dialects = map[string]*Dialect{"postgres": Postgres, "mysql": MySQL}

func TestOrdinaryReportsAreAccepted(t *testing.T) {
	t.Parallel()
	for name, dialect := range dialects {
		queries, accepted := lines(t, "reports-"+name+".sql"), 0
		for _, query := range queries {
			if verdict, reason := Check(dialect, query); verdict == ReadOnly {
				accepted++
			} else {
				t.Logf("%s\n\t%s", query, reason)
			}
		}
		if t.Logf("%s: %d of %d", name, accepted, len(queries)); accepted*100 < len(queries)*95 {
			t.Fail()
		}
	}
}

func TestVerdicts(t *testing.T) {
	t.Parallel()
	both, postgres, mysql := []*Dialect{Postgres, MySQL}, []*Dialect{Postgres}, []*Dialect{MySQL}
	for _, group := range []struct {
		dialects []*Dialect
		want     Verdict
		texts    []string
	}{
		{both, ReadOnly, []string{
			"SELECT 'drop table x; --' -- ; delete\r\n;", `SELECT 'a\\', 'it''s', '\d'`, "SELECT/**/1", "TABLE t", "EXPLAIN ANALYZE SELECT 1", "EXPLAIN (SELECT 1)",
			"SELECT ((SELECT 1) UNION (SELECT 2) LIMIT 1), ((SELECT 1) + 1)", "SELECT t.update, größe FROM t WHERE a IS NOT NULL AND b<-1.5e-3",
		}},
		{postgres, ReadOnly, []string{
			`SELECT pg_catalog.lower(a), "lower"(a), $1, $x$ '; $$ $x$, E'\n'`, "SELECT a IS NOT DISTINCT FROM b, a[1:2], 1 AS into", "SELECT session_user, user",
			"SELECT g.n FROM pg_catalog.generate_series(1, 2) g(n)", "SELECT g.g FROM generate_series(1, 2) g(g)",
		}},
		{mysql, ReadOnly, []string{"SELECT `a;``b`, ? # ; x", "SELECT MATCH (a) AGAINST ('x' IN BOOLEAN MODE) FROM t", "SHOW TABLES WHERE a = 1"}},
		{both, NotReadOnly, []string{
			"DELETE FROM t", "SET a = 1", "CALL f()", "SELECT 1; SELECT 2", "EXPLAIN ANALYZE DELETE FROM t", "EXPLAIN UPDATE t SET a = 1",
			"WITH a AS (DELETE FROM t RETURNING *) SELECT * FROM a", "WITH a AS (SELECT 1) UPDATE t SET a = 1", "SELECT 1 INTO t", "SELECT * FROM t INTO OUTFILE 'x'",
			"SELECT * FROM t FOR UPDATE", "SELECT * FROM (SELECT * FROM t FOR SHARE) a", "SELECT f(1)", "SELECT f /**/ (1)", "SELECT public.lower(a)", "SELECT * FROM f()",
			"SELECT * FROM s.f()", "SELECT lower(f(1))", "SELECT 1 ORDER BY f()", "SELECT 1 LIMIT f()", "SELECT sum(a) OVER (ORDER BY f())", "SELECT filter(1)", "SELECT rollup(1)",
			"SELECT NEXT VALUE FOR s", "SELECT ran\u212a()",
		}},
		{postgres, NotReadOnly, []string{
			"SELECT nextval('s')", "SELECT pg_catalog.set_config('a', 'b', false)", `SELECT "pg_sleep"(1)`, `SELECT "LOWER"(a)`, `SELECT "coalesce"(a)`, "SELECT like(1)",
			"SELECT a.pg_catalog.lower(b)", "SELECT query_to_xml('delete from t', true, true, '')", "SELECT * FROM trim('x')", "EXPLAIN (ANALYZE) INSERT INTO t VALUES (1)",
			"SELECT 1 # f(1)", "SELECT a BETWEEN SYMMETRIC like(1) AND 2", "SELECT * FROM LATERAL join(1)", "SELECT $$a$$; DROP TABLE t",
		}},
		{mysql, NotReadOnly, []string{
			"SELECT sleep(1)", "SELECT get_lock('a', 1)", "SELECT load_file('x')", "SELECT `count`(a)", "SELECT * FROM t LOCK IN SHARE MODE", "SELECT s.NEXTVAL",
			"SHOW TABLES WHERE f()", "SELECT sql_no_cache escape(1)", "SELECT last_insert_id(1)",
		}},
		{both, Unclear, []string{
			"", ";", "-- a", "hello", "SELECT", "SELECT (1", "SELECT 1)", "SELECT 'a", "SELECT 1 /*", `SELECT 'a\'; DROP TABLE t; --'`, `SELECT 'é\\'`, `SELECT "a\""`,
			"SELECT 1 /* /* */ */", "SELECT 1 /* /*/", "SELECT 1 /*! , f() */", "SELECT 1 /*M! , f() */", "SELECT /*+ SET_VAR(a=1) */ 1", "SELECT 1 -- a\r, f()",
			"SELECT 1\x00", "SELECT '\xff'", "SELECT\u00a01", "SELECT 1into t", "SELECT 1.e(1)", `SELECT U&"\0061"(1)`, `SELECT 1 \g`,
			"SELECT " + strings.Repeat("(", 1000) + "1" + strings.Repeat(")", 1000),
		}},
		{postgres, Unclear, []string{
			"SELECT (1).pg_sleep", "SELECT x.pg_sleep FROM unnest(ARRAY[1]) x", "SELECT unnest.pg_sleep FROM unnest(ARRAY[1])", `SELECT x.pg_sleep FROM unnest(ARRAY[1]) "x"("PG_SLEEP")`,
			"SELECT (SELECT x.pg_sleep FROM unnest(ARRAY[1]) x) FROM unnest(ARRAY[1]) x(pg_sleep)", "SELECT u.pg_read_file FROM current_user u", "SELECT " + strings.Repeat("a", 64),
			"SELECT 1 <+> 2", "SELECT 1 OPERATOR(s.+) 2", "SELECT $a$ x $b$", "SELECT * FROM t TABLESAMPLE f(1)", "SELECT `a`",
		}},
		{mysql, Unclear, []string{"SELECT @a := 1", "SELECT 1--1", "SELECT count (a)", `SELECT "f"(1)`, "SELECT any(1)", "SELECT $$a$$", "SELECT {fn f()}", "SELECT 1 FROM t PROCEDURE ANALYSE()"}},
	} {
		for _, dialect := range group.dialects {
			for _, text := range group.texts {
				if got, reason := Check(dialect, text); got != group.want || (reason == "") != (got == ReadOnly) {
					t.Errorf("postgres=%t, %.100q: got %d (%s), want %d", dialect.postgres, text, got, reason, group.want)
				}
			}
		}
	}
}

// BenchmarkCheck has a typical query, and the texts with the most work for each byte.
func BenchmarkCheck(b *testing.B) {
	texts := map[string]string{"report": lines(b, "reports-postgres.sql")[3]}
	for _, unit := range []string{"1,", "A,", "A+", "1*", "A.B,", "(A),", "A IS NOT NULL,", "(TABLE A),", "(SELECT*FROM unnest(1)A(B)),"} {
		texts[unit] = "SELECT " + strings.Repeat(unit, 20_000) + "1"
	}
	for name, text := range texts {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if verdict, reason := Check(Postgres, text); verdict != ReadOnly {
					b.Fatal(reason)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(text)), "ns/byte")
		})
	}
}
