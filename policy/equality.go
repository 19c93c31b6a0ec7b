package policy

import (
	"bytes"
	"cmp"

	"github.com/go-json-experiment/json/jsontext"
)

func compileEquals(c *compiler, operand field) test { return c.equality(operand, operand.node) }

// equality returns a test for being want, which is part or all of the operand.
func (c *compiler) equality(operand field, want *node) test {
	var same test
	switch want.kind {
	case kindNumber:
		n, ok := want.number()
		if !ok {
			c.refuse(field{want, operand.label, operand.pointer}, "a number of up to 400 digits, with an exponent within ±400", "")
		}
		return func(value jsontext.Value) truth {
			return compareNumber(value, n, func(order int) bool { return order == 0 })
		}
	case kindString:
		return onText(func(text []byte) truth { return truth{holds: string(text) == want.text} })
	case kindArray:
		same = c.listEquality(operand, want)
	case kindObject:
		same = c.objectEquality(operand, want)
	default:
		same = func(value jsontext.Value) truth { return truth{holds: string(value) == want.text} }
	}
	return func(value jsontext.Value) truth {
		if kindOf(value) != want.kind {
			return truth{doubt: wrongType(value, kindNames[want.kind])}
		}
		return same(value)
	}
}

func (c *compiler) listEquality(operand field, want *node) test {
	tests := make([]test, len(want.items))
	for i, item := range want.items {
		tests[i] = c.equality(operand, item)
	}
	return func(value jsontext.Value) truth {
		elements := split(value)
		answer := truth{holds: len(elements) == len(tests)}
		for i := 0; answer.holds && i < len(tests); i++ {
			answer = answer.and(tests[i](elements[i].value))
		}
		return answer
	}
}

func (c *compiler) objectEquality(operand field, want *node) test {
	wanted := c.entries(field{want, operand.label, operand.pointer}, "an object")
	tests := make([]test, len(wanted))
	for i, m := range wanted {
		tests[i] = c.equality(operand, m.value)
	}
	return func(value jsontext.Value) truth {
		members := split(value)
		answer := truth{holds: len(members) == len(tests)}
		for i := 0; answer.holds && i < len(tests); i++ {
			if found := lookUp(members, wanted[i].name); found.value == nil {
				answer = answer.and(truth{doubt: found.doubt})
			} else {
				answer = answer.and(tests[i](found.value))
			}
		}
		return answer
	}
}

// and joins the answers for two parts of a value. One certain difference outweighs any doubt.
func (t truth) and(next truth) truth {
	if next.doubt == "" && !next.holds {
		return truth{}
	}
	return truth{holds: true, doubt: cmp.Or(t.doubt, next.doubt)}
}

// or joins the answers for two alternatives. One certain match outweighs any doubt.
func (t truth) or(next truth) truth {
	if t.certain() || next.certain() {
		return truth{holds: true}
	}
	return truth{doubt: cmp.Or(t.doubt, next.doubt)}
}

func (t truth) certain() bool { return t.holds && t.doubt == "" }

func compileIn(c *compiler, operand field) test {
	texts, others := map[string]bool{}, map[kind][]test{}
	for _, item := range c.values(operand) {
		switch item.kind {
		case kindNull:
			c.refuse(item, "a value", "")
		case kindString:
			texts[item.text] = true
		default:
			others[item.kind] = append(others[item.kind], c.equality(item, item.node))
		}
	}
	return func(value jsontext.Value) (answer truth) {
		kind := kindOf(value)
		if kind == kindString && len(texts) > 0 {
			return truth{holds: texts[string(unquote(value))]}
		}
		if len(others[kind]) == 0 {
			return truth{doubt: "is " + kindNames[kind] + ", unlike any listed value"}
		}
		for _, equals := range others[kind] {
			answer = answer.or(equals(value))
		}
		return answer
	}
}

// values reads a list that must not be empty.
func (c *compiler) values(f field) []field {
	if f.kind == kindArray && len(f.items) == 0 {
		c.report(f.position, f.pointer, "%s is an empty list: it needs at least one entry.", f.label)
	}
	return c.list(f)
}

func compileContains(c *compiler, operand field) test {
	equals, part := compileEquals(c, operand), []byte(operand.text)
	return func(value jsontext.Value) (answer truth) {
		if value.Kind() == '"' && operand.kind == kindString {
			return truth{holds: bytes.Contains(unquote(value), part)}
		}
		if value.Kind() != '[' {
			return truth{doubt: wrongType(value, "a list")}
		}
		for _, element := range split(value) {
			if element.value.Kind() != 'n' {
				answer = answer.or(equals(element.value))
			}
		}
		if answer.doubt != "" {
			answer.doubt = "has an element that " + answer.doubt
		}
		return answer
	}
}
