package policy

import (
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// climbs reports whether a directory has . or .. in it. A name that is added to one must not lead out of it.
func climbs(directory string) bool {
	for segment := range strings.SplitSeq(directory, "/") {
		if segment == "." || segment == ".." {
			return true
		}
	}
	return false
}

// within answers at once for one directory that depends on the call, as a person's own folder does.
func (t *termCompiler) within(e ast.Expr, file, directories term) term {
	general := t.location(e, "within", compileWithin, file, directories)
	if directories.constant != nil {
		return strictly(file, directories, general)
	}
	return strictly(file, directories, func(in *input, a, b ref.Val) ref.Val {
		file, _ := textOf(a)
		folder, _ := textOf(b)
		if !strings.ContainsAny(folder, "*%") && !strings.Contains(file, "%") && in.work.spend(4*stepsPerValue+16*(len(file)+len(folder))) && !climbs(folder) {
			file, fileIsPlain := cleanPath(file)
			if folder, ok := cleanPath(folder); ok && fileIsPlain {
				return types.Bool(isInside(file, strings.TrimSuffix(folder, "/")))
			}
		}
		return general(in, a, b)
	})
}

// location compiles within or hostIn as the operator of that name. If the places depend on the call, each call compiles them.
func (t *termCompiler) location(e ast.Expr, name string, compile func(*compiler, field) test, value, places term) func(*input, ref.Val, ref.Val) ref.Val {
	prepare := func(places ref.Val, work *budget) (test, Problems) {
		var scratch compiler
		operand := &node{kind: kindArray}
		items := []ref.Val{places}
		if typeOf(places) == types.ListType {
			_, items = membersOf(places, someValue, work)
		}
		for _, item := range items {
			text, ok := textOf(item)
			if !ok || !work.spend(10*stepsPerValue+stepsPerURIByte/5*len(text)) {
				return nil, Problems{{Message: name + " takes text, or a list of texts"}}
			}
			if climbs(text) {
				return nil, Problems{{Message: "a directory cannot have . or .. in it"}}
			}
			operand.items = append(operand.items, &node{kind: kindString, text: text})
		}
		return compile(&scratch, field{node: operand, label: "the second argument of " + name}), scratch.problems
	}
	var prepared test
	if places.constant != nil {
		var problems Problems
		if prepared, problems = prepare(places.constant, new(newBudget(0))); problems != nil {
			t.reject(e, "%s", strings.Replace(problems[0].Message, "Each", "each", 1))
		}
	}
	subject := value.subject()
	return func(in *input, value, places ref.Val) ref.Val {
		text, ok := textOf(value)
		if !ok {
			return mistyped(subject, value, "text")
		}
		test := prepared
		if test == nil {
			var problems Problems
			if test, problems = prepare(places, &in.work); problems != nil {
				in.work.spend(stepsPerLibraryCall * 5 * len(problems))
				return doubtOf("the second argument of "+name, "is not a plain directory or host, or a list of them")
			}
		}
		if !in.work.spend(stepsPerMadeByte * len(text)) {
			return overrun
		}
		answer := test(appendString(nil, text), &in.work)
		if answer.doubt != "" {
			return doubtOf(subject, answer.doubt)
		}
		return types.Bool(answer.holds)
	}
}
