package policy_test

import (
	"strings"
	"testing"

	"github.com/toolgate/toolgate/policy"
)

const readOnlySQL = `{"path":"args.q","op":"sql_read_only","value":"postgres"}`

func TestARefusedQueryIsToldWhy(t *testing.T) {
	t.Parallel()
	p := mustParse(t, withRule("require", readOnlySQL))
	for query, want := range map[string]string{
		"SELECT pg_sleep(1)": `t requires that args.q is read-only SQL for "postgres". args.q calls "pg_sleep", which is not known to be harmless.`,
		"DELETE FROM t":      "args.q has the statement DELETE.",
		"SELECT 1 2":         "args.q cannot be parsed as a query at byte 10.",
		"SELECT " + strings.Repeat("1,", 150_000) + "1": "limit on the work of one decision",
	} {
		if got := p.Decide(policy.Call{Tool: "t", Arguments: []byte(`{"q":"` + query + `"}`)}); got.Code != policy.CodeRequireFailed || !strings.Contains(got.Message, want) {
			t.Errorf("%.40s: %+v", query, got)
		}
	}
	if !p.ReadsSQL() || mustParse(t, withRule("require", "")).ReadsSQL() {
		t.Error("ReadsSQL is wrong")
	}
}

func TestDenyingReadsIsWarnedOf(t *testing.T) {
	t.Parallel()
	for field, want := range map[string]int{"require": 0, "deny_if": 1, "approve_if": 1} {
		if got := mustParse(t, withRule(field, readOnlySQL)).Warnings(nil); len(got) != want {
			t.Errorf("%s: %v", field, got)
		}
	}
}
