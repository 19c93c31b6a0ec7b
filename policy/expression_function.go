package policy

import (
	"cmp"
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // Expressions name time zones, and the host may have none.

	"cel.dev/cel-go/common/ast"
	celop "cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/toolgate/toolgate/internal/regex"
)

const (
	stepsPerLibraryCall = 300
	stepsPerZone        = 100_000
)

var textTests = map[string]func(text, part string) bool{
	overloads.Contains: strings.Contains, overloads.StartsWith: strings.HasPrefix, overloads.EndsWith: strings.HasSuffix,
}

func (t *termCompiler) function(e ast.Expr, name string, args []term) term {
	switch {
	case textTests[name] != nil:
		return textTest(name, args[0], args[1])
	case name == overloads.Matches:
		return t.matches(e, args[0], args[1])
	case name == "within":
		return t.within(e, args[0], args[1])
	case name == "hostIn":
		return strictly(args[0], args[1], t.location(e, name, compileHostIn, args[0], args[1]))
	case name == "texts":
		return strictlyAll(args, func(in *input, values []ref.Val) ref.Val {
			return celList{items: appendTexts(nil, values[0], &in.work)}
		})
	case name == overloads.TypeConvertType:
		return strictlyAll(args, func(_ *input, values []ref.Val) ref.Val { return typeOf(values[0]).(ref.Val) })
	case name == overloads.Size:
		return sizeOf(args[0])
	case strings.HasPrefix(name, "get") && len(args) == 2:
		return t.inZone(e, name, args[0], args[1])
	case sharedCEL().functions[name] == nil:
		return t.reject(e, "%s cannot be called here", name)
	}
	made := strictlyAll(args, libraryCall(name, args))
	if (name == overloads.TypeConvertTimestamp || name == overloads.TypeConvertDuration) && args[0].constant != nil {
		value := made.eval(&input{work: newBudget(0)})
		if isDoubt(value) {
			return t.reject(e, `this is not a %s. Write timestamp("2026-01-31T09:00:00Z") or duration("1h30m")`, name)
		}
		return constantTerm(value)
	}
	return made
}

// libraryCall calls one of CEL's own functions, once its work has been paid for.
func libraryCall(name string, args []term) func(*input, []ref.Val) ref.Val {
	function, calculates := sharedCEL().functions[name], slices.Contains(arithmetic, name)
	symbol, _ := celop.FindReverse(name)
	// CEL's own message may quote an argument.
	failure := doubtOf(cmp.Or(symbol, strings.Trim(name, "_")), "fails on "+subjectOfAny(args))
	return func(in *input, values []ref.Val) (result ref.Val) {
		for i := range values {
			if values[i] = toCEL(values[i], args[i].subject(), &in.work); isDoubt(values[i]) {
				return values[i]
			}
		}
		if calculates && len(values) == 2 {
			values[0], values[1] = widened(values[0], values[1]), widened(values[1], values[0])
		}
		switch {
		case !in.work.spend(stepsPerLibraryCall + furtherSteps(name, values)):
			return overrun
		case function.OperandTrait != 0 && !values[0].Type().HasTrait(function.OperandTrait):
			return failure
		case len(values) == 1 && function.Unary != nil:
			result = function.Unary(values[0])
		case len(values) == 2 && function.Binary != nil:
			result = function.Binary(values[0], values[1])
		default:
			result = function.Function(values...)
		}
		if types.IsError(result) {
			in.work.spend(5 * stepsPerLibraryCall)
			return failure
		}
		if list, ok := result.(traits.Lister); ok {
			items := make([]ref.Val, list.Size().(types.Int))
			for i := range items {
				items[i] = list.Get(types.Int(i))
			}
			return celList{items: items}
		}
		return result
	}
}

func subjectOfAny(args []term) string {
	for _, arg := range args {
		if arg.name != "" && arg.name[0] != '@' {
			return arg.name
		}
	}
	return someValue
}

// widened makes an int a double beside a double. Whether an argument is one or the other depends on its value.
func widened(value, beside ref.Val) ref.Val {
	if whole, ok := value.(types.Int); ok && beside.Type() == types.DoubleType {
		return types.Double(whole)
	}
	return value
}

// furtherSteps is the work of a function beyond reading its arguments once.
func furtherSteps(name string, values []ref.Val) int {
	var texts [3]string
	for i := range min(len(values), len(texts)) {
		texts[i], _ = textOf(values[i])
	}
	switch name {
	case "indexOf", "lastIndexOf":
		return len(texts[0]) * len(texts[1])
	case "replace":
		return strings.Count(texts[0], texts[1]) * (stepsPerValue + stepsPerMadeByte*len(texts[2]))
	case "split":
		return strings.Count(texts[0], texts[1]) * 4 * stepsPerValue
	case "join":
		if list, ok := values[0].(traits.Lister); ok {
			return int(list.Size().(types.Int)) * stepsPerMadeByte * len(texts[1])
		}
	case "format":
		return strings.Count(texts[0], "%") * stepsPerFormatted
	case overloads.TypeConvertDouble:
		return floatSteps([]byte(texts[0]))
	case overloads.TypeConvertTimestamp, overloads.TypeConvertDuration:
		return 2 * stepsPerValue * len(texts[0])
	}
	return 0
}

func sizeOf(of term) term {
	args := []term{of}
	ofText := libraryCall(overloads.Size, args)
	return strictlyAll(args, func(in *input, values []ref.Val) ref.Val {
		if kind := typeOf(values[0]); kind != types.ListType && kind != types.MapType {
			return ofText(in, values)
		}
		_, members := membersOf(values[0], someValue, &in.work)
		return types.Int(len(members))
	})
}

// onTexts applies a function to two values that must both be text.
func onTexts(left, right term, apply func(in *input, a, b ref.Val) ref.Val) term {
	first, second := left.subject(), right.subject()
	return strictly(left, right, func(in *input, a, b ref.Val) ref.Val {
		switch {
		case typeOf(a) != types.StringType:
			return mistyped(first, a, "text")
		case typeOf(b) != types.StringType:
			return mistyped(second, b, "text")
		}
		return apply(in, a, b)
	})
}

func textTest(name string, text, part term) term {
	holds, searches, subject := textTests[name], name == overloads.Contains, text.subject()
	return onTexts(text, part, func(in *input, a, b ref.Val) ref.Val {
		return compareTexts(a, b, func(text, part string) bool {
			steps := min(len(text), len(part)) / 8
			if searches {
				steps += len(text)
			}
			return in.work.spend(steps) && holds(text, part)
		}, subject, &in.work)
	})
}

func (t *termCompiler) matches(e ast.Expr, text, pattern term) term {
	flags := ""
	if text.caseless {
		flags = "(?i)"
	}
	var compiled *regex.Regex
	if source, ok := textOf(pattern.constant); ok {
		var err error
		compiled, err = t.regexes.Compile(flags + source)
		if fault, ok := errors.AsType[*syntax.Error](err); ok {
			return t.reject(e, "%.100q is not a valid regex: %s. The syntax is RE2, with no lookaround", source, fault.Code)
		} else if err != nil {
			return t.reject(e, "the regex %.100q is too large. Compiled, a policy's regexes may take %d MiB in all", source, maxRegexBytes>>20)
		}
		if !compiled.Anchored() {
			t.made.unanchored = source
		}
	}
	return onTexts(text, pattern, func(in *input, a, b ref.Val) ref.Val {
		text, _ := textOf(a)
		source, _ := textOf(b)
		expression := compiled
		if expression == nil {
			if expression = regex.CompileWithin(flags+source, &in.work.steps); expression == nil {
				return doubtOf("a regex", "is not valid, or is too large")
			}
		}
		return types.Bool(in.work.spend(len(text)) && expression.Match([]byte(text), &in.work.steps))
	})
}

// inZone compiles getHours and its like. CEL would read the zone's file on each call.
func (t *termCompiler) inZone(e ast.Expr, name string, moment, zone term) term {
	var fixed *time.Location
	if text, ok := textOf(zone.constant); ok {
		if fixed = zoneNamed(text); fixed == nil {
			return t.reject(e, `%.100q is not a time zone. Write one such as "Europe/Paris", "UTC" or "+05:30"`, text)
		}
	}
	inUTC, subject := libraryCall(name, []term{moment}), moment.subject()
	return strictly(moment, zone, func(in *input, value, zone ref.Val) ref.Val {
		at, ok := value.(types.Timestamp)
		if !ok {
			return mistyped(subject, value, "a timestamp")
		}
		location := fixed
		if text, _ := textOf(zone); location == nil && in.work.spend(stepsPerZone) {
			location = zoneNamed(text)
		}
		if location == nil {
			return doubtOf("a time zone", "is not known")
		}
		in.work.spend(stepsPerLibraryCall)
		_, offset := at.In(location).Zone()
		return inUTC(in, []ref.Val{types.Timestamp{Time: at.Time.Add(time.Duration(offset) * time.Second).UTC()}})
	})
}

var (
	// zoneSyntax allows each zone one spelling, so that zones holds some hundreds at most.
	zoneSyntax = regexp.MustCompile(`^[A-Z][\w+-]*(/[A-Z][\w+-]*){0,2}$`)
	zones      sync.Map
)

// zoneNamed returns nil for a name that is not a zone's, or that means another on each node.
func zoneNamed(name string) *time.Location {
	if len(name) > 64 || name == "Local" {
		return nil
	}
	if known, ok := zones.Load(name); ok {
		return known.(*time.Location)
	}
	if !zoneSyntax.MatchString(name) {
		if name != "" && name[0] != '-' && name[0] != '+' {
			name = "+" + name
		}
		at, err := time.ParseInLocation("-07:00", name, time.UTC)
		if err != nil {
			return nil
		}
		return at.Location()
	}
	location, err := time.LoadLocation(name)
	if err != nil {
		return nil
	}
	zones.Store(name, location)
	return location
}
