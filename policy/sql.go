package policy

import (
	"slices"

	"github.com/toolgate/toolgate/internal/sqlread"
)

const (
	opSQLReadOnly = "sql_read_only"
	// This is the cost of a text in which every byte is a token.
	stepsPerSQLByte = 250
)

func compileSQLReadOnly(c *compiler, operand field) test {
	dialect := sqlread.Postgres
	if c.word(operand, "postgres", "mysql") == "mysql" {
		dialect = sqlread.MySQL
	}
	return onText(func(text []byte, work *budget) truth {
		if !work.spend(stepsPerSQLByte * (len(text) + 4)) {
			return tooCostly
		}
		verdict, reason := sqlread.Check(dialect, string(text))
		if verdict == sqlread.Unclear {
			return truth{doubt: reason}
		}
		return truth{holds: verdict == sqlread.ReadOnly, fault: reason}
	})
}

func (c *condition) readsSQL() bool { return c.op != nil && c.op.name == opSQLReadOnly }

// ReadsSQL reports whether the policy uses the operator sql_read_only.
func (p *Policy) ReadsSQL() bool {
	return slices.ContainsFunc(p.allRules(), func(r *rule) bool { return slices.ContainsFunc(r.conditions(), (*condition).readsSQL) })
}

// sqlTests warns of clauses that stop reads and let writes by.
func (w *warner) sqlTests(r *rule) {
	for _, each := range slices.Concat(r.denyIf, r.approveIf) {
		if len(each.conditions) == 1 && each.conditions[0].readsSQL() {
			w.warn(each.place, "This clause applies to queries that only read, and not to those that write. To allow only reads, put it in require.")
		}
	}
}
