package policy

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/checker"
	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/functions"
	celop "cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/ext"
	"cel.dev/cel-go/parser"
)

const maxExpressionDepth = 64

// celLanguage is what expressions take from CEL: its syntax, its types and its functions. They are not
// run by its interpreter, where != and in turn an error into an answer, and work is counted once it is done.
type celLanguage struct {
	parser    *parser.Parser
	checker   *checker.Env
	types     types.Provider
	functions map[string]*functions.Overload
	names     []string
}

var sharedCEL = sync.OnceValue(func() *celLanguage {
	text, texts := cel.StringType, cel.ListType(cel.StringType)
	location := func(name string) cel.EnvOption {
		return cel.Function(name, cel.Overload(name+"_one", []*cel.Type{text, text}, cel.BoolType), cel.Overload(name+"_any", []*cel.Type{text, texts}, cel.BoolType))
	}
	options := []cel.EnvOption{
		ext.Strings(ext.StringsVersion(5), ext.StringsMaxPrecision(100)), location("within"), location("hostIn"),
		cel.Function("texts", cel.Overload("texts", []*cel.Type{cel.DynType}, texts)),
	}
	l := &celLanguage{functions: map[string]*functions.Overload{}}
	for name, v := range celVariables {
		options, l.names = append(options, cel.Variable(name, v.kind)), append(l.names, name)
	}
	slices.Sort(l.names)
	env := builtIn(cel.NewEnv(options...))
	l.types = env.CELTypeProvider()
	l.parser = builtIn(parser.NewParser(parser.Macros(parser.AllMacros...), parser.EnablePrattParser(true), parser.EnableHiddenAccumulatorName(true),
		parser.MaxRecursionDepth(maxExpressionDepth), parser.EnableIdentEscapeSyntax(true)))
	l.checker = builtIn(checker.NewEnv(env.Container, l.types, checker.CrossTypeNumericComparisons(true)))
	builtIn(0, l.checker.AddIdents(env.Variables()...))
	for name, function := range env.Functions() {
		if function.IsDeclarationDisabled() {
			continue
		}
		builtIn(0, l.checker.AddFunctions(function))
		for _, binding := range builtIn(function.Bindings()) {
			if binding.Operator == name {
				l.functions[name] = binding
			}
		}
	}
	return l
})

// builtIn is for errors that no policy can cause.
func builtIn[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// compileExpression returns nil if it reports a problem.
func (c *compiler) compileExpression(source field) *expression {
	if strings.TrimSpace(source.text) == "" {
		c.report(source.position, source.pointer, "The expression does not compile: it is empty.")
		return nil
	}
	text := common.NewTextSource(source.text)
	tree, faults := sharedCEL().parser.Parse(text)
	if len(faults.GetErrors()) == 0 {
		untypeRanges(tree)
		tree, faults = checker.Check(tree, text, sharedCEL().checker)
	}
	t := &termCompiler{compiler: c, source: source, tree: tree, made: &expression{shown: onOneLine(source.text), texts: &node{kind: kindArray}}}
	if all := faults.GetErrors(); len(all) > 0 {
		t.refuseAt(all[0].Location, "does not compile", plainFault(all[0].Message))
		return nil
	}
	if gives := t.otherThanBoolean(tree.Expr()); gives != "" {
		t.refuseAt(common.NewLocation(1, 0), "cannot be a boolean", "it gives "+gives+". Compare that with something")
		return nil
	}
	if t.made.eval = t.value(tree.Expr()).eval; t.refused {
		return nil
	}
	return t.made
}

// untypeRanges makes each macro's variable dyn. Otherwise a chain of map(x, {x: x}) doubles the size of
// its type at each link, and checking it never ends.
func untypeRanges(tree *ast.AST) {
	factory, id := ast.NewExprFactory(), ast.MaxID(tree)
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() != ast.ComprehensionKind {
			return
		}
		id++
		loop := e.AsComprehension()
		e.SetKindCase(factory.NewComprehension(e.ID(), factory.NewCall(id, overloads.TypeConvertDyn, loop.IterRange()),
			loop.IterVar(), loop.AccuVar(), loop.AccuInit(), loop.LoopCondition(), loop.LoopStep(), loop.Result()))
	}))
}

func plainFault(message string) string {
	message = strings.TrimSuffix(message, " (in container '')")
	if name, ok := strings.CutPrefix(message, "undeclared reference to "); ok {
		return fmt.Sprintf("%.100s is not a known variable or function.%s", name, didYouMean(strings.Trim(name, "'"), sharedCEL().names))
	}
	return fmt.Sprintf("%.300s", message)
}

// otherThanBoolean says what an expression gives, if that is never true or false.
func (t *termCompiler) otherThanBoolean(e ast.Expr) string {
	switch kind := t.tree.GetType(e.ID()); {
	case kind.Kind() == types.BoolKind:
		return ""
	case kind.Kind() != types.DynKind:
		return fmt.Sprintf("a value of type %.100s", kind)
	case e.Kind() != ast.CallKind:
		return ""
	}
	call := e.AsCall()
	switch name := call.FunctionName(); {
	case slices.Contains(arithmetic, name):
		return "the result of arithmetic"
	case name == celop.Conditional && t.otherThanBoolean(call.Args()[1]) != "":
		return t.otherThanBoolean(call.Args()[2])
	}
	return ""
}

// refuseAt reports an expression's first fault.
func (t *termCompiler) refuseAt(at common.Location, verdict, fault string) {
	if t.refused {
		return
	}
	t.refused = true
	t.report(t.source.position, t.source.pointer, "The expression %s, at its line %d, column %d: %s",
		verdict, max(at.Line(), 1), max(at.Column(), 0)+1, strings.TrimSuffix(fault, ".")+fullStop(fault))
}

func fullStop(sentence string) string {
	if strings.HasSuffix(sentence, "?") {
		return ""
	}
	return "."
}

func (t *termCompiler) reject(e ast.Expr, format string, args ...any) term {
	t.refuseAt(t.tree.SourceInfo().GetStartLocation(e.ID()), "does not compile", fmt.Sprintf(format, args...))
	return term{}
}
