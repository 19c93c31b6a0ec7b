package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	celop "cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// evaluator gives a value, which may be a doubt. Once the budget is spent, the value means nothing.
type evaluator func(*input) ref.Val

// term is a compiled part of an expression, with what is known of it before any call.
type term struct {
	eval evaluator
	// constant is its value, if that is the same for every call.
	constant ref.Val
	// name is how messages speak of it, if it has one.
	name string
	// path leads to it, if it is a part of the call that a path can name.
	path *path
	// find is eval for what may be missing, and then gives nil.
	find evaluator
	// caseless is set for an address, a slug or a list of slugs, and group for the last two if they are the caller's groups.
	caseless, group bool
}

func (t term) subject() string { return cmp.Or(t.name, someValue) }

// termCompiler turns one checked expression into terms.
type termCompiler struct {
	*compiler
	source field
	tree   *ast.AST
	made   *expression
	// locals are the macros' variables in scope. Their values are at the same places in [input.locals].
	locals  []term
	refused bool
}

// value compiles a part whose value is used, and notes what it reads.
func (t *termCompiler) value(e ast.Expr) term { return t.noted(t.term(e), false) }

func (t *termCompiler) noted(made term, presence bool) term {
	if made.path != nil {
		t.expressions.bytes += 3*len(made.path.text) + 64*len(made.path.steps)
	}
	if made.path != nil && !slices.ContainsFunc(t.made.reads, func(r reading) bool { return r.text == made.path.text && r.presence == presence }) {
		t.made.reads = append(t.made.reads, reading{made.path, presence})
	}
	return made
}

func (t *termCompiler) values(all []ast.Expr) []term {
	terms := make([]term, len(all))
	for i, e := range all {
		terms[i] = t.value(e)
	}
	return terms
}

func (t *termCompiler) term(e ast.Expr) term {
	t.expressions.bytes += bytesPerTerm
	switch e.Kind() {
	case ast.LiteralKind:
		if text, ok := e.AsLiteral().(types.String); ok {
			t.made.texts.items = append(t.made.texts.items, &node{kind: kindString, text: string(text)})
		}
		return constantTerm(e.AsLiteral())
	case ast.IdentKind:
		return t.identifier(e, e.AsIdent())
	case ast.SelectKind:
		return t.selection(e)
	case ast.ListKind:
		return listTerm(t.values(e.AsList().Elements()))
	case ast.MapKind:
		return t.mapTerm(e)
	case ast.ComprehensionKind:
		return t.loop(e.AsComprehension())
	case ast.CallKind:
		if call := e.AsCall(); call.FunctionName() == celop.Index {
			return t.member(t.term(call.Args()[0]), t.value(call.Args()[1]))
		}
		return t.call(e)
	}
	return t.reject(e, "messages cannot be made here")
}

func constantTerm(value ref.Val) term {
	return term{constant: value, eval: func(*input) ref.Val { return value }}
}

// found completes a term that may be missing.
func found(made term, find evaluator) term {
	missing := doubtOf(made.subject(), isMissing)
	made.find, made.eval = find, func(in *input) ref.Val {
		if !in.work.spend(stepsPerTerm) {
			return overrun
		}
		if value := find(in); value != nil {
			return value
		}
		return missing
	}
	return made
}

// localAt returns the place of the innermost macro variable with a name, or -1.
func (t *termCompiler) localAt(name string) int {
	for at, local := range slices.Backward(t.locals) {
		if local.name == name {
			return at
		}
	}
	return -1
}

func (t *termCompiler) identifier(e ast.Expr, name string) term {
	if at := t.localAt(name); at >= 0 {
		made := t.locals[at]
		made.eval = func(in *input) ref.Val { return in.locals[at] }
		return made
	}
	name = strings.TrimPrefix(name, ".")
	variable, known := celVariables[name]
	if !known {
		if value, ok := sharedCEL().types.FindIdent(name); ok {
			return constantTerm(value)
		}
	}
	if variable.read == nil {
		return t.reject(e, "the caller is read as user.email, user.groups, grant.name, grant.agent or grant.labels")
	}
	t.made.variables = sortedSet(append(t.made.variables, name))
	made := term{name: name, path: &path{text: name, root: variable.root}, group: variable.root == rootGroups}
	made.caseless = made.path.ignoresCase()
	switch variable.root {
	case rootExpression:
		made.path = nil
	case rootLabel:
		made.path.steps = []step{{}}
	}
	return found(made, variable.read)
}

func (t *termCompiler) selection(e ast.Expr) term {
	operand, key := e.AsSelect().Operand(), e.AsSelect().FieldName()
	var made term
	if name := operand.AsIdent(); (name == "user" || name == "grant") && t.localAt(name) < 0 {
		made = t.identifier(e, name+"."+key)
	} else {
		made = t.member(t.term(operand), constantTerm(types.String(key)))
	}
	if e.AsSelect().IsTestOnly() {
		return t.presence(made)
	}
	return made
}

func (t *termCompiler) presence(of term) term {
	find := t.noted(of, true).find
	return term{eval: func(in *input) ref.Val {
		if !in.work.spend(stepsPerTerm) {
			return overrun
		}
		return isPresent(find(in))
	}}
}

// member compiles a.b or a[b]. What a path can name is read as a plain condition reads it.
func (t *termCompiler) member(container, key term) term {
	var made term
	next, spelt := stepOf(key.constant)
	if spelt != "" && container.name != "" && len(container.name) < 200 {
		made.name = container.name + spelt
	}
	switch at := container.path; {
	case at == nil || made.name == "":
	case at.root == rootArguments && (len(at.steps) > 0 || next.index == byKey):
		made.path = &path{text: made.name, steps: append(slices.Clip(at.steps), next)}
		t.expressions.bytes -= bytesPerTerm // the container's term is not kept
		return found(made, func(in *input) (value ref.Val) {
			made.path.each(in, func(found finding) bool {
				value = fromFinding(found, made.name, &in.work)
				return false
			})
			return value
		})
	case at.text == "grant.labels" && next.index == byKey:
		made.path = &path{text: made.name, root: rootLabel, steps: []step{next}}
	}
	if made.path == nil {
		t.noted(container, false)
	}
	made.caseless, made.group = container.caseless, container.group
	subject := made.subject()
	t.expressions.bytes += 3 * len(subject)
	return found(made, strictly(container, key, func(in *input, container, key ref.Val) ref.Val { return memberOf(container, key, subject, &in.work) }).eval)
}

// stepOf returns the step that a constant key or index stands for, and its spelling if it is one.
func stepOf(key ref.Val) (next step, spelt string) {
	switch key := key.(type) {
	case types.Int:
		if key >= 0 && key < 1e9 {
			return step{index: int(key)}, fmt.Sprintf("[%d]", key)
		}
	case types.String:
		if spelt = "." + string(key); stepSyntax.FindString(spelt) != spelt {
			spelt = "[" + string(appendString(nil, string(key))) + "]"
		}
		return step{key: string(key), index: byKey}, spelt
	}
	return step{}, ""
}

// strictly applies a function to two values, unless one is in doubt.
func strictly(left, right term, apply func(in *input, a, b ref.Val) ref.Val) term {
	first, second := left.eval, right.eval
	return term{eval: func(in *input) ref.Val {
		a := first(in)
		if isDoubt(a) {
			return a
		}
		b := second(in)
		if isDoubt(b) {
			return b
		}
		if !in.work.spend(stepsPerTerm) {
			return overrun
		}
		return apply(in, a, b)
	}}
}

// strictlyAll is [strictly] for any number of values.
func strictlyAll(terms []term, apply func(in *input, values []ref.Val) ref.Val) term {
	return term{eval: func(in *input) ref.Val {
		if !in.work.spend(stepsPerTerm * (2 + len(terms))) {
			return overrun
		}
		values := make([]ref.Val, len(terms))
		for i := range terms {
			if values[i] = terms[i].eval(in); isDoubt(values[i]) {
				return values[i]
			}
		}
		return apply(in, values)
	}}
}

func listTerm(elements []term) term {
	items := make([]ref.Val, len(elements))
	for i, element := range elements {
		if items[i] = element.constant; items[i] == nil {
			return strictlyAll(elements, func(_ *input, items []ref.Val) ref.Val { return celList{items: items} })
		}
	}
	return constantTerm(celList{items: items})
}

func (t *termCompiler) mapTerm(e ast.Expr) term {
	var keys, values []term
	for _, entry := range e.AsMap().Entries() {
		keys, values = append(keys, t.value(entry.AsMapEntry().Key())), append(values, t.value(entry.AsMapEntry().Value()))
	}
	count := len(keys)
	return strictlyAll(append(keys, values...), func(in *input, all []ref.Val) ref.Val {
		for i, key := range all[:count] {
			if kind := typeOf(key); kind != types.StringType && kind != types.IntType && kind != types.UintType && kind != types.BoolType {
				return doubtOf("a key", "is not text, a whole number, true or false")
			}
			if isAmong(key, celList{items: all[:i]}, true, someValue, &in.work) == types.True {
				return doubtOf("a key", "appears twice")
			}
		}
		return celMap{keys: all[:count], values: all[count:]}
	})
}

// loop compiles what the macros all, exists, exists_one, map and filter expand to.
func (t *termCompiler) loop(e ast.ComprehensionExpr) term {
	over, start, at := t.value(e.IterRange()), t.value(e.AccuInit()).eval, len(t.locals)
	t.locals = append(t.locals, term{name: e.AccuVar()}, term{name: e.IterVar(), caseless: over.caseless, group: over.group})
	goesOn, step, result := t.value(e.LoopCondition()).eval, t.value(e.LoopStep()).eval, t.value(e.Result()).eval
	t.locals = t.locals[:at]
	subject, container := over.subject(), over.eval
	return term{eval: func(in *input) ref.Val {
		value := container(in)
		keys, items := membersOf(value, "an element", &in.work)
		if kind := typeOf(value); kind == types.MapType {
			items = keys
		} else if kind != types.ListType {
			return mistyped(subject, value, "a list")
		}
		sofar := start(in)
		in.locals = append(in.locals[:at], sofar, nil)
		for _, item := range items {
			if in.locals[at+1] = item; !in.work.spend(stepsPerTerm) || goesOn(in) == types.False {
				break
			}
			sofar = step(in)
			in.locals[at] = sofar
		}
		return result(in)
	}}
}
