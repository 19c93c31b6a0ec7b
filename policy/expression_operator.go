package policy

import (
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	celop "cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

var (
	arithmetic = []string{celop.Add, celop.Subtract, celop.Multiply, celop.Divide, celop.Modulo, celop.Negate}
	orderings  = map[string]func(order int) bool{
		celop.Less:          func(order int) bool { return order < 0 },
		celop.LessEquals:    func(order int) bool { return order <= 0 },
		celop.Greater:       func(order int) bool { return order > 0 },
		celop.GreaterEquals: func(order int) bool { return order >= 0 },
	}
)

func (t *termCompiler) call(e ast.Expr) term {
	call := e.AsCall()
	name, operands := call.FunctionName(), call.Args()
	if call.IsMemberFunction() {
		operands = append([]ast.Expr{call.Target()}, operands...)
	}
	if name == celop.In {
		return t.among(t.value(operands[0]), t.term(operands[1]), operands[1].Kind() == ast.ListKind)
	}
	args := t.values(operands)
	if t.refused {
		return term{}
	}
	switch name {
	case overloads.TypeConvertDyn:
		args[0].path = nil // it has been noted
		return args[0]
	case celop.LogicalAnd:
		return logical(args, types.False)
	case celop.LogicalOr:
		return logical(args, types.True)
	case celop.LogicalNot:
		return negation(args[0])
	case celop.NotStrictlyFalse:
		return args[0] // a loop goes on after a doubt
	case celop.Conditional:
		return choice(args[0], args[1].eval, args[2].eval)
	case celop.Equals:
		return t.equals(args[0], args[1])
	case celop.NotEquals:
		return negation(t.equals(args[0], args[1]))
	case celop.Add:
		return addition(args[0], args[1])
	}
	if accepts := orderings[name]; accepts != nil {
		if args[0].constant != nil {
			return comparison(args[1], args[0], func(order int) bool { return accepts(-order) })
		}
		return comparison(args[0], args[1], accepts)
	}
	return t.function(e, name, args)
}

// logical compiles && and ||, where one operand that settles the answer outweighs any doubt.
func logical(operands []term, settling types.Bool) term {
	return term{eval: func(in *input) ref.Val {
		if !in.work.spend(stepsPerTerm) {
			return overrun
		}
		var answer ref.Val = !settling
		for i := range operands {
			value := asBool(operands[i].eval(in), operands[i].subject())
			if value == settling {
				return value
			}
			if !isDoubt(answer) {
				answer = value
			}
		}
		return answer
	}}
}

func negation(operand term) term {
	return choice(operand, constantTerm(types.False).eval, constantTerm(types.True).eval)
}

func choice(condition term, then, otherwise evaluator) term {
	test, subject := condition.eval, condition.subject()
	return term{eval: func(in *input) ref.Val {
		switch value := asBool(test(in), subject); {
		case !in.work.spend(stepsPerTerm):
			return overrun
		case value == types.True:
			return then(in)
		case value == types.False:
			return otherwise(in)
		default:
			return value
		}
	}}
}

func (t *termCompiler) equals(left, right term) term {
	if left.constant != nil {
		left, right = right, left
	}
	t.noteGroups(left, right)
	subject, withNull := left.subject(), right.constant == types.NullValue
	return strictly(left, right, func(in *input, a, b ref.Val) ref.Val {
		if withNull {
			return types.Bool(a == types.NullValue)
		}
		return equalValues(a, b, subject, &in.work)
	})
}

func comparison(left, right term, accepts func(order int) bool) term {
	subject := left.subject()
	return strictly(left, right, func(in *input, a, b ref.Val) ref.Val { return orderValues(a, b, accepts, subject, &in.work) })
}

func (t *termCompiler) among(value, container term, spelt bool) term {
	if container.name == "args" && container.path != nil && value.constant != nil {
		return t.presence(t.member(container, value))
	}
	t.noteGroups(value, t.noted(container, false))
	t.noteGroups(container, value)
	subject := container.subject()
	if spelt {
		subject = value.subject()
	}
	return strictly(value, container, func(in *input, value, container ref.Val) ref.Val {
		return isAmong(value, container, spelt, subject, &in.work)
	})
}

// noteGroups records the slugs that the caller's groups are compared with.
func (t *termCompiler) noteGroups(groups, other term) {
	if !groups.group {
		return
	}
	listed, _ := other.constant.(celList)
	for _, value := range append([]ref.Val{other.constant}, listed.items...) {
		if slug, ok := textOf(value); ok {
			t.made.groups = append(t.made.groups, strings.ToLower(slug))
		}
	}
}

func addition(left, right term) term {
	// Only a macro can name its result so far, and it never looks at an earlier one.
	accumulates := strings.HasPrefix(left.name, "@")
	add := libraryCall(celop.Add, []term{left, right})
	return strictly(left, right, func(in *input, a, b ref.Val) ref.Val {
		if typeOf(a) != types.ListType || typeOf(b) != types.ListType {
			return add(in, []ref.Val{a, b})
		}
		_, items := membersOf(a, "an element", &in.work)
		_, more := membersOf(b, "an element", &in.work)
		if !accumulates {
			in.work.spend(stepsPerValue * len(items))
			items = slices.Clip(items)
		}
		if !in.work.spend(2 * stepsPerValue * (1 + len(more))) {
			return overrun
		}
		return celList{items: append(items, more...)}
	})
}
