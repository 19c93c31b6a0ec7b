package policy

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"cel.dev/cel-go/common/types"
)

const (
	maxExpressionLength = 2048
	// maxExpressionText bounds the time that a policy takes to load.
	maxExpressionText = 64 << 10

	bytesPerTerm = 400
)

var (
	expressionShape     = shape{"an expression", []string{"expr"}, nil}
	bareExpressionShape = shape{"an expression", []string{"expr"}, []string{"on_deny"}}

	expressionOperator = operator{name: "expr"}
)

// expression is a condition written in CEL.
type expression struct {
	// shown is the source on one line.
	shown string
	eval  evaluator
	reads []reading
	// variables are all that it names, including those that have no path.
	variables []string
	// texts are its literal strings, and groups those that it compares with user.groups.
	texts  *node
	groups []string
	// unanchored is a literal regex that may match a part of a value.
	unanchored string
}

// reading is a value of the call that a condition looks at.
type reading struct {
	*path
	// presence is set where it only matters whether there is one.
	presence bool
}

func (c *condition) readings() []reading {
	if c.expression != nil {
		return c.expression.reads
	}
	return []reading{{c.path, c.op != nil && c.op.name == opExists}}
}

func (c *condition) reads(root root) bool {
	return slices.ContainsFunc(c.readings(), func(r reading) bool { return r.root == root })
}

// HasExpressions reports whether any condition is an expression.
func (p *Policy) HasExpressions() bool {
	return slices.ContainsFunc(p.allRules(), func(r *rule) bool {
		return slices.ContainsFunc(r.conditions(), func(c *condition) bool { return c.expression != nil })
	})
}

func (f field) isExpression() bool {
	return slices.ContainsFunc(f.members, func(m member) bool { return m.name == "expr" })
}

// expressionSet compiles a policy's expressions, each once.
type expressionSet struct {
	compiled      map[string]*expression
	length, bytes int
}

// expression compiles a condition whose path is its source, so that two are compared as other conditions are.
func (c *compiler) expression(f, source field) *condition {
	made := &condition{place: f.place(), path: &path{root: rootExpression}, op: &expressionOperator, expression: &expression{}}
	if !c.is(source, kindString, "an expression in CEL, as text") {
		return made
	}
	set, length := &c.expressions, utf8.RuneCountInString(source.text)
	if set.compiled[source.text] == nil {
		if length > maxExpressionLength {
			c.report(source.position, source.pointer, "The expression is too long: it has %d characters, and may have %d. Split it into several conditions.", length, maxExpressionLength)
			return made
		}
		if set.length += length; set.length > maxExpressionText {
			c.report(source.position, source.pointer, "The expressions are too long: a policy may have %d characters of them in all.", maxExpressionText)
			return made
		}
		if set.compiled == nil {
			set.compiled = map[string]*expression{}
		}
		set.compiled[source.text] = c.compileExpression(source)
	}
	if compiled := set.compiled[source.text]; compiled != nil {
		made.expression, made.operand, made.path.text = compiled, compiled.texts, source.text
		made.bulk = 1 + length/256
	}
	return made
}

// holds evaluates the expression as [condition.holds] does.
func (e *expression) holds(in *input, required bool) (holds bool, why string) {
	defer func() {
		if recover() != nil { // CEL's own interpreter guards its functions likewise
			holds, why = !required, undecidable("it fails")
		}
	}()
	in.locals = in.locals[:0]
	answer := asBool(e.eval(in), "its result")
	if in.work.spent() {
		return !required, "The expression " + isTooCostly
	}
	if doubt, ok := answer.(celDoubt); ok {
		return !required, undecidable(doubt.why)
	}
	return answer == types.True, ""
}

func undecidable(why string) string { return "The expression cannot be decided, because " + why }

func (e *expression) String() string {
	if utf8.RuneCountInString(e.shown) > 300 {
		return fmt.Sprintf("`%.300s…` holds", e.shown)
	}
	return "`" + e.shown + "` holds"
}

func onOneLine(source string) string {
	lines := strings.Split(strings.TrimSpace(source), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return strings.Join(lines, " ")
}

// expressionArguments checks what an expression reads against the tools' schemas.
func (w *warner) expressionArguments(c *condition, tools []Tool) {
	for _, r := range c.expression.reads {
		optional := w.argument(c.place, r.path, tools)
		guarded := slices.ContainsFunc(c.expression.reads, func(other reading) bool {
			return other.presence && other.root == rootArguments && len(other.steps) <= len(r.steps) && slices.Equal(other.steps, r.steps[:len(other.steps)])
		})
		if w.work.spend(stepsPerValue*len(c.expression.reads)) && optional != "" && !guarded {
			w.warn(c.place, "%s is optional in the schema of %s. Leaving it out counts against the call, unless the expression tests for it with has().", r.text, optional)
		}
	}
}
