package sqlread

import (
	"fmt"
	"maps"
	"strings"
)

func (p *parser) joinedTables() {
	p.descend()
	defer p.ascend()
	for p.table(); ; {
		switch {
		case p.accept("on"):
			p.expression()
		case p.accept("using"):
			p.names()
		case p.acceptJoin():
			p.table()
		default:
			return
		}
	}
}

func (p *parser) acceptJoin() bool {
	natural := p.accept("natural")
	if p.accept("inner", "cross", "left", "right", "full") || natural {
		p.accept("outer")
		p.expect("join")
		return true
	}
	return p.accept("join") || !p.postgres && p.accept("straight_join")
}

func (p *parser) table() {
	_ = p.accept("lateral") || p.postgres && p.accept("only")
	if p.postgres && p.next.is(".") && p.accept("pg_catalog") {
		p.advance()
	}
	switch {
	case p.accept("("):
		p.queryOr(p.joinedTables)
	case p.next.is("("):
		p.tableFunction()
		return
	default:
		if p.qualifiedName(); p.at("(") {
			p.stop(NotReadOnly, "calls a function that is not known to be harmless")
		}
	}
	p.alias()
	if p.postgres && p.accept("tablesample") {
		p.expect("system", "bernoulli")
		if p.parenthesised(p.expression); p.accept("repeatable") {
			p.parenthesised(p.expression)
		}
	}
	for !p.postgres && p.accept("use", "force", "ignore") {
		p.expect("index", "key")
		p.parenthesised(p.label)
	}
}

// queryOr reads on from an opening parenthesis, which holds a query or a list of items. An item that
// opens another may itself turn out to be the first term of a query.
func (p *parser) queryOr(item func()) {
	if p.atQuery() {
		p.query()
	} else {
		nested := p.at("(")
		if p.list(item); nested {
			p.queryTail()
		}
	}
	p.expect(")")
}

// alias reads a table's alias, if it has one, and the names that it gives to columns.
func (p *parser) alias() (name string, columns []string) {
	if !p.accept("as") && !p.atName() {
		return "", nil
	}
	if name = p.name(); p.at("(") {
		p.parenthesised(func() {
			if columns = append(columns, p.name()); p.atName() {
				p.typeName()
			}
		})
	}
	return name, columns
}

func (p *parser) tableFunction() {
	function := p.token.text
	if !p.acceptIn(p.tableFunctions) {
		p.refuseCall(function)
		return
	}
	p.parenthesised(p.expression)
	p.acceptPair("with", "ordinality")
	name, columns := p.alias()
	if name == "" {
		name = function
	}
	known := words{}
	for _, column := range columns {
		known[column] = true
	}
	// Scopes are not tracked, so a name that is used twice has only the columns that both uses give it.
	name = strings.ToLower(name)
	if earlier, used := p.functionColumns[name]; used {
		maps.DeleteFunc(known, func(column string, _ bool) bool { return !earlier[column] })
	} else if p.functionColumns == nil {
		p.functionColumns = map[string]map[string]bool{}
	}
	p.functionColumns[name] = known
}

// field is a column with the name of its table before it.
type field struct{ table, column string }

// checkFields looks for calls in disguise. Postgres reads x.f as f(x) if x has no such column, and a
// function in FROM can make x a number or text: x.pg_sleep sleeps.
func (p *parser) checkFields() {
	if p.functionColumns == nil {
		return
	}
	for _, f := range p.fields {
		if columns, isFunction := p.functionColumns[strings.ToLower(f.table)]; isFunction && !columns[f.column] {
			p.checkField(f.column)
		}
	}
}

func (p *parser) checkField(name string) {
	if !builtInColumns[name] && !p.functions[name] {
		p.stop(Unclear, fmt.Sprintf("has .%.63s where it could be a column or a call of a function", name))
	}
}
