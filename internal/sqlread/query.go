package sqlread

import "strings"

func (p *parser) statement() {
	switch {
	case p.accept("show"):
		p.show()
	case p.accept("explain") || !p.postgres && p.accept("describe", "desc"):
		p.explain()
	default:
		p.query()
	}
}

func (p *parser) show() {
	if p.postgres {
		p.label()
	} else {
		p.require(p.acceptIn(shownByMySQL))
	}
	for !p.at("where", "into", "for") && (p.acceptKind(word) || p.acceptKind(quotedName) || p.acceptKind(text) || p.accept(".")) {
		continue
	}
	if p.accept("where") {
		p.expression()
	}
}

func (p *parser) explain() {
	if p.postgres && p.at("(") && p.next.kind == word && explainOptions[p.next.text] {
		p.parenthesised(func() {
			p.require(p.acceptIn(explainOptions))
			p.acceptKind(word)
		})
	}
	p.accept("analyze", "analyse")
	p.accept("verbose")
	if p.acceptPair("format", "=") {
		p.label()
	}
	if !p.postgres && p.atName() && !otherStatements[p.token.text] {
		p.qualifiedName()
		return
	}
	p.query()
}

func (p *parser) atQuery() bool { return p.at("select", "with", "values", "table") }

func (p *parser) query() {
	p.descend()
	defer p.ascend()
	if p.accept("with") {
		p.accept("recursive")
		p.list(p.commonTable)
	}
	p.queryTerm()
	p.queryTail()
}

func (p *parser) subquery() {
	p.expect("(")
	p.query()
	p.expect(")")
}

func (p *parser) commonTable() {
	if p.name(); p.at("(") {
		p.names()
	}
	p.expect("as")
	_ = p.accept("materialized") || p.acceptPair("not", "materialized")
	p.subquery()
}

func (p *parser) queryTerm() {
	switch {
	case p.accept("select"):
		p.selection()
	case p.accept("values"):
		p.list(func() {
			p.accept("row")
			p.parenthesised(p.expression)
		})
	case p.accept("table"):
		p.qualifiedName()
	case p.at("("):
		p.subquery()
	case p.token.kind == word && otherStatements[p.token.text]:
		p.stop(NotReadOnly, "has the statement "+strings.ToUpper(p.token.text))
	default:
		p.unexpected()
	}
}

// queryTail reads what may follow a query's first term. It leaves out INTO and the locking clauses.
func (p *parser) queryTail() {
	for p.accept("union", "intersect", "except") {
		p.accept("all", "distinct")
		p.queryTerm()
	}
	p.orderBy()
	for {
		switch {
		case p.acceptPair("limit", "all"):
		case p.accept("limit"):
			p.list(p.expression)
		case p.accept("offset"):
			p.expression()
			p.accept("row", "rows")
		case p.accept("fetch"):
			p.expect("first", "next")
			_ = p.acceptKind(number) || p.acceptKind(parameter)
			p.expect("row", "rows")
			p.require(p.accept("only") || p.acceptPair("with", "ties"))
		default:
			return
		}
	}
}

func (p *parser) orderBy() {
	if p.acceptPair("order", "by") {
		p.list(func() {
			p.expression()
			p.accept("asc", "desc")
			_ = p.acceptPair("nulls", "first") || p.acceptPair("nulls", "last")
		})
	}
}

func (p *parser) selection() {
	if p.acceptPair("distinct", "on") {
		p.parenthesised(p.expression)
	}
	for p.acceptIn(p.selectOptions) {
		continue
	}
	p.list(p.selectItem)
	if p.accept("from") {
		p.list(p.joinedTables)
	}
	if p.accept("where") {
		p.expression()
	}
	if p.acceptPair("group", "by") {
		p.list(p.groupingItem)
		p.acceptPair("with", "rollup")
	}
	if p.accept("having") {
		p.expression()
	}
	if p.accept("window") {
		p.list(func() {
			p.name()
			p.expect("as")
			p.window()
		})
	}
}

func (p *parser) selectItem() {
	if p.accept("*") {
		return
	}
	p.expression()
	named := p.accept("as")
	switch {
	case !p.postgres && p.acceptKind(text):
	case named && p.postgres:
		p.label()
	case named || p.atName():
		p.name()
	}
}

func (p *parser) groupingItem() {
	p.descend()
	defer p.ascend()
	switch {
	case p.acceptPair("(", ")"):
	case p.postgres && p.acceptPair("grouping", "sets"):
		p.parenthesised(p.groupingItem)
	case p.postgres && p.next.is("(") && p.accept("rollup", "cube"):
		p.parenthesised(p.expression)
	default:
		p.expression()
	}
}

func (p *parser) window() {
	p.expect("(")
	if p.atName() && !p.at("partition", "rows", "range", "groups") {
		p.name()
	}
	if p.acceptPair("partition", "by") {
		p.list(p.expression)
	}
	p.orderBy()
	if p.accept("rows", "range", "groups") {
		if p.accept("between") {
			p.frameBound()
			p.expect("and")
		}
		p.frameBound()
		if p.accept("exclude") {
			p.require(p.accept("group", "ties") || p.acceptPair("current", "row") || p.acceptPair("no", "others"))
		}
	}
	p.expect(")")
}

func (p *parser) frameBound() {
	if !p.acceptPair("current", "row") {
		p.expression()
		p.expect("preceding", "following")
	}
}
