package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

var (
	clauseShape    = shape{"a clause", []string{"conditions"}, []string{"on_deny"}}
	conditionShape = shape{"a condition", []string{"path", "op"}, []string{"value", "optional"}}
	// A condition that stands for a clause can carry the clause's message.
	bareShape = shape{"a condition", conditionShape.required, []string{"value", "optional", "on_deny"}}
)

const isMissing = "is missing"

// truth is a test's answer: yes, no, or a doubt.
type truth struct {
	holds bool
	// doubt completes a sentence that begins with the path.
	doubt string
	// fault may say, in the same way, why the answer is no.
	fault string
}

type condition struct {
	place
	path     *path
	op       *operator
	operand  *node
	test     test
	optional bool
	// bulk is roughly the work of comparing it with another condition.
	bulk int
	// unanchored is set for a regex that may match a part of a value.
	unanchored bool
	// expression is set in place of a test.
	expression *expression
}

type clause struct {
	place
	conditions []*condition
	onDeny     string
}

// holds evaluates the condition. As a requirement it needs every value to hold for certain, and
// otherwise just one that might. why says what was missing or doubtful, if that settled it.
func (c *condition) holds(in *input, required bool) (holds bool, why string) {
	if c.expression != nil {
		return c.expression.holds(in, required)
	}
	holds = required
	c.path.each(in, func(found finding) bool {
		answer := c.judge(found, required, &in.work)
		if answer.doubt != "" {
			holds, why = !required, c.path.text+" "+answer.doubt
		} else if holds = answer.holds; holds != required && found.value == nil {
			why = c.path.text + " " + isMissing
		} else if required && answer.fault != "" {
			why = c.path.text + " " + answer.fault
		}
		return holds == required
	})
	return holds, why
}

func (c *condition) judge(found finding, required bool, work *budget) truth {
	switch {
	case found.doubt != "":
		return truth{doubt: found.doubt}
	case found.value != nil:
		if answer := c.test(found.value, work); !work.spent() {
			return answer
		}
		return tooCostly
	case c.optional:
		return truth{holds: required}
	case c.op.doubtsMissing:
		return truth{doubt: isMissing}
	}
	return truth{holds: c.wantsAbsence()}
}

func (c *condition) wantsAbsence() bool { return c.op.name == opExists && c.operand.text == "false" }

func (c *clause) firstFailure(in *input) (failed *condition, why string) {
	for _, each := range c.conditions {
		if holds, why := each.holds(in, true); !holds {
			return each, why
		}
	}
	return nil, ""
}

func (c *clause) matches(in *input) (bool, string) { return allMatch(c.conditions, in) }

func allMatch(conditions []*condition, in *input) (matched bool, why string) {
	for _, each := range conditions {
		holds, because := each.holds(in, false)
		if !holds {
			return false, ""
		}
		why = cmp.Or(why, because)
	}
	return true, why
}

func (c *condition) String() string {
	switch {
	case c.expression != nil:
		return c.expression.String()
	case c.wantsAbsence():
		return c.path.text + " is absent"
	case c.op.name == opExists:
		return c.path.text + " is present"
	}
	return fmt.Sprintf("%s %s %.300s", c.path.text, c.op.phrase, c.operand.appendJSON(nil))
}

func (c *clause) String() string {
	parts := make([]string, len(c.conditions))
	for i, each := range c.conditions {
		parts[i] = each.String()
	}
	return strings.Join(parts, " and ")
}

func (c *compiler) clauses(f field) (clauses []*clause) {
	for _, item := range c.list(f) {
		made := &clause{place: item.place()}
		var fields map[string]field
		switch {
		case item.isExpression():
			fields = c.object(item, bareExpressionShape)
			made.conditions = []*condition{c.expression(item, fields["expr"])}
		case slices.ContainsFunc(item.members, func(m member) bool { return m.name == "path" || m.name == "op" }):
			fields = c.object(item, bareShape)
			made.conditions = []*condition{c.condition(item, fields)}
		default:
			fields = c.object(item, clauseShape)
			made.conditions = c.conditions(fields["conditions"])
		}
		made.onDeny = c.text(fields["on_deny"])
		clauses = append(clauses, made)
	}
	return clauses
}

func (c *compiler) conditions(f field) (conditions []*condition) {
	for _, item := range c.list(f) {
		if item.isExpression() {
			conditions = append(conditions, c.expression(item, c.object(item, expressionShape)["expr"]))
		} else {
			conditions = append(conditions, c.condition(item, c.object(item, conditionShape)))
		}
	}
	if f.present() && f.kind == kindArray && len(conditions) == 0 {
		c.report(f.position, f.pointer, "%s is empty: it needs at least one condition.", f.label)
	}
	return conditions
}

func (c *compiler) condition(f field, fields map[string]field) *condition {
	made := &condition{place: f.place(), path: c.path(fields["path"]), optional: c.flag(fields["optional"])}
	name := c.word(fields["op"], operatorNames...)
	at := slices.Index(operatorNames, name)
	if at < 0 {
		return made
	}
	made.op = &operators[at]
	operand := fields["value"]
	switch {
	case !operand.present() && name == opExists:
		operand.node = &node{kind: kindBool, text: "true"}
	case !operand.present():
		c.report(f.position, f.pointer.AppendToken("value"), `"value" is missing: the operator %s needs one.`, name)
		return made
	case operand.kind == kindNull:
		c.refuse(operand, "a value", ` To test for one that is missing or null, use "op": "exists".`)
		return made
	}
	if made.path.ignoresCase() {
		operand.node = lowerOperand(operand.node, name)
	}
	if made.operand = operand.node; made.path.isGroupList() {
		made.test = c.groupsTest(made.op, operand)
	} else {
		made.test = made.op.compile(c, operand)
	}
	made.bulk = 1 + (operand.compiledBytes(0)+len(made.path.text))/2048
	if name == opRegex {
		expression, err := c.regexes.Compile(operand.text)
		made.unanchored = err == nil && !expression.Anchored()
	}
	return made
}
