package sqlread

import "fmt"

// expression reads operands with operators between them. Precedence has no bearing on what is called.
func (p *parser) expression() {
	p.descend()
	for more := true; more; more = p.acceptOperator() {
		for p.accept("-", "+", "~", "!", "not") || !p.postgres && p.accept("binary") {
			continue
		}
		p.operand()
		for p.acceptSuffix() {
			continue
		}
	}
	p.ascend()
}

func (p *parser) acceptOperator() bool {
	if p.at(",", ")") {
		return false
	}
	if p.at("not") && p.next.kind == word && p.operators[p.next.text] {
		p.advance()
	}
	switch {
	case p.acceptPair("is", "distinct"):
		p.expect("from")
	case p.acceptPair("is", "not"): // acceptSuffix has taken its other uses
		p.require(p.acceptPair("distinct", "from"))
	case p.postgres && p.acceptPair("at", "time"):
		p.expect("zone")
	case p.postgres && (p.acceptPair("similar", "to") || p.acceptPair("between", "symmetric")):
	case !p.postgres && (p.acceptPair("member", "of") || p.acceptPair("sounds", "like")):
	case p.next.kind == text && p.accept("escape"):
	default:
		return p.acceptIn(p.operators)
	}
	return true
}

func (p *parser) acceptSuffix() bool {
	switch {
	case p.at(",", ")"):
		return false
	case p.accept("::"):
		p.typeName()
	case p.accept("collate"):
		p.qualifiedName()
	case p.accept("["):
		if !p.at(":") {
			p.expression()
		}
		if p.accept(":") && !p.at("]") {
			p.expression()
		}
		p.expect("]")
	case p.postgres && p.accept("."):
		if !p.accept("*") {
			p.checkField(p.token.text)
			p.label()
		}
	case p.postgres && p.accept("isnull", "notnull"):
	case p.at("is") && !p.distinctFollows():
		p.advance()
		p.accept("not")
		p.expect("null", "true", "false", "unknown")
	default:
		return false
	}
	return true
}

// distinctFollows tells IS NOT DISTINCT FROM from IS NOT NULL, which takes one more token of lookahead.
func (p *parser) distinctFollows() bool {
	ahead := p.lexer
	if ahead.next.is("not") {
		ahead.advance()
	}
	return ahead.next.is("distinct")
}

func (p *parser) operand() {
	switch {
	case p.acceptKind(number) || p.acceptKind(text) || p.acceptKind(parameter):
	case p.accept("("):
		p.queryOr(p.expression)
	case p.accept("case"):
		p.caseBranches()
	case p.postgres && p.accept("array"):
		if p.at("(") {
			p.subquery()
		} else {
			p.arrayElements()
		}
	case p.postgres && p.next.is("(") && p.accept("any", "some", "all"):
		p.advance()
		p.queryOr(p.expression)
	case p.next.is("(") && p.accept("exists", "any", "some", "all"):
		p.subquery()
	case !p.postgres && p.accept("interval"):
		p.expression()
		p.require(p.acceptIn(timeUnits))
	case p.next.is("(") && (p.token.kind == word || p.token.kind == quotedName):
		p.call()
	case p.acceptIn(constants) || p.postgres && p.accept("user", "session_user", "current_role", "current_schema", "current_catalog"):
	case p.postgres && (p.next.kind == text && p.atName() || p.at("timestamp", "time") && (p.next.is("with") || p.next.is("without"))):
		interval := p.at("interval")
		p.typeName()
		if p.require(p.acceptKind(text)); interval {
			p.acceptIn(timeUnits)
		}
	case !p.postgres && p.next.kind == text && p.acceptIn(mysqlLiteralPrefixes):
		p.advance()
	default:
		p.column()
	}
}

func (p *parser) caseBranches() {
	if !p.at("when") {
		p.expression()
	}
	for p.accept("when") {
		p.expression()
		p.expect("then")
		p.expression()
	}
	if p.accept("else") {
		p.expression()
	}
	p.expect("end")
}

func (p *parser) arrayElements() {
	p.descend()
	defer p.ascend()
	switch p.expect("["); {
	case p.at("["):
		p.list(p.arrayElements)
	case !p.at("]"):
		p.list(p.expression)
	}
	p.expect("]")
}

// column reads a column's name, which may turn out to be a function's with its schema.
func (p *parser) column() {
	last := p.name()
	for parts := 1; p.accept(".") && !p.accept("*"); parts++ {
		name := p.token.text
		switch {
		case p.next.is("(") && p.postgres && parts == 1 && last == "pg_catalog" && p.functions[name]:
			p.call()
			return
		case p.next.is("(") || !p.postgres && lowerASCII(name) == "nextval": // a sequence, in MariaDB's Oracle mode
			p.refuseCall(last + "." + name)
		case p.postgres:
			p.fields = append(p.fields, field{last, name})
		}
		p.label()
		last = name
	}
}

func (p *parser) refuseCall(name string) {
	p.stop(NotReadOnly, fmt.Sprintf("calls %.80q, which is not known to be harmless", name))
}

func (p *parser) call() {
	name, quoted := p.token.text, p.token.kind == quotedName
	switch {
	// In quotes, a word of the grammar such as coalesce names a user's function. In MySQL any may.
	case quoted && (!p.postgres || !p.functions[name]), !p.functions[name] && !p.callForms[name]:
		p.refuseCall(name)
	case !p.postgres && p.next.spaced && spaceSensitive[name]:
		p.stop(Unclear, "has a space after "+name+", which without IGNORE_SPACE makes it a stored function")
	}
	p.advance()
	p.expect("(")
	p.arguments(name)
	p.expect(")")
	if !p.postgres && name == "match" {
		p.expect("against")
		p.expect("(")
		p.require(p.acceptKind(text) || p.acceptKind(parameter))
		for p.acceptIn(searchModifiers) {
			continue
		}
		p.expect(")")
	}
	if p.acceptPair("within", "group") {
		p.expect("(")
		p.orderBy()
		p.expect(")")
	}
	if p.postgres && p.acceptPair("filter", "(") {
		p.expect("where")
		p.expression()
		p.expect(")")
	}
	if p.accept("over") {
		if p.at("(") {
			p.window()
		} else {
			p.name()
		}
	}
}

func (p *parser) arguments(function string) {
	if p.at(")") || p.accept("*") {
		return
	}
	if p.accept("distinct", "all", "both", "leading", "trailing") {
		p.accept("from")
	}
	p.expression()
	switch {
	case function == "cast":
		p.expect("as")
		p.typeName()
	case function == "convert" && !p.postgres:
		p.expect(",", "using")
		p.typeName()
	default:
		for p.accept(",", "from", "for", "placing") {
			p.expression()
		}
		if p.orderBy(); !p.postgres && p.accept("separator") {
			p.require(p.acceptKind(text))
		}
	}
}

func (p *parser) typeName() {
	if !p.acceptPair("double", "precision") && !p.acceptPair("character", "varying") && !p.accept("binary") {
		p.qualifiedName()
	}
	if p.at("(") {
		p.parenthesised(func() { p.require(p.acceptKind(number)) })
	}
	if p.acceptPair("with", "time") || p.acceptPair("without", "time") {
		p.expect("zone")
	}
	for p.acceptPair("[", "]") {
		continue
	}
	if !p.postgres {
		p.accept("integer", "int")
		if p.acceptPair("character", "set") {
			p.label()
		}
	}
}
