package policy_test

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/toolgate/toolgate/policy"
)

// The command line can still choose another seed, or more checks.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "2000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func oneOf[T any](values ...T) *rapid.Generator[T] { return rapid.SampledFrom(values) }

func joined(parts ...*rapid.Generator[string]) *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) (text string) {
		for _, part := range parts {
			text += part.Draw(t, "part")
		}
		return text
	})
}

// The pools are small, so that policies and calls often meet.
var (
	anyOperand = oneOf[json.Number]("0", "1", "2", "1e1", "0.3", "-1", "9007199254740992")
	anyNumber  = rapid.OneOf(anyOperand, oneOf[json.Number]("1.0", "10", "0.00001", "0.29999999999999999999", "1.00000000000000000001",
		"9007199254740993", "1e400", "1e401", "1e-400", "1e-401", json.Number(strings.Repeat("7", 401))))
	anyWord   = oneOf("a", "b", "ab", "A", "1", "true")
	anyScalar = rapid.OneOf(anyOperand.AsAny(), anyWord.AsAny(), rapid.Bool().AsAny())
	segment   = oneOf("", "/a", "/ab", "/..", "/.", "/", "/%2E", `\a`, "/b")
	anyFile   = joined(oneOf("/a", "/b", "a", "/"), segment, segment, segment)
	anyURL    = joined(oneOf("https://", "HTTP://", "https://", "ftp://", ""), oneOf("", "", "a.test@", "u:p@"),
		oneOf("a.test", "A.Test", "x.a.test", "xa.test", "b.test", "192.0.2.1", "192.0.2.01", "0xc0.1", "7", "[2001:db8::1]", "ä.test", "%61.test"),
		oneOf("", "."), oneOf("", ":80"), oneOf("", "/", "/@a.test", "?@a.test", "#@b.test", `\@a.test`, "/ x"))
	anyLeaf = rapid.OneOf(anyNumber.AsAny(), anyScalar, anyFile.AsAny(), anyURL.AsAny(), rapid.Just[any](nil))
)

func anyObject(depth int) *rapid.Generator[map[string]any] {
	value := anyLeaf
	if depth > 0 {
		inner := rapid.OneOf(anyLeaf, anyObject(depth-1).AsAny())
		value = rapid.OneOf(anyLeaf, inner, rapid.SliceOfN(inner, 0, 3).AsAny())
	}
	return rapid.Custom(func(t *rapid.T) map[string]any {
		object := map[string]any{}
		for _, key := range oneOf([]string{"x", "y"}, []string{"x"}, []string{"x", "y"}, []string{"y"}, nil, []string{"x", "Y"}, []string{"x", "X"}).Draw(t, "keys") {
			object[key] = value.Draw(t, key)
		}
		return object
	})
}

var anyCondition = rapid.Custom(func(t *rapid.T) refCondition {
	c := refCondition{
		Path: oneOf("args.x", "args.y", "args.x", "args.x.y", "args.x[*]", "args.x[1]", "args.y[*].x").Draw(t, "path"),
		Op: oneOf("eq", "neq", "in", "not_in", "lt", "lte", "gt", "gte", "contains", "starts_with", "ends_with", "regex",
			"exists", "within", "host_in").Draw(t, "op"),
	}
	operand := anyWord.AsAny()
	switch c.Op {
	case "eq", "neq":
		operand = anyScalar
	case "in", "not_in":
		operand = rapid.SliceOfN(anyScalar, 1, 3).AsAny()
	case "lt", "lte", "gt", "gte":
		operand = anyOperand.AsAny()
	case "exists":
		operand = rapid.Bool().AsAny()
	case "within":
		operand = rapid.SliceOfN(oneOf("/a", "/a/b/", "/b", "/"), 1, 2).AsAny()
	case "host_in":
		operand = rapid.SliceOfN(oneOf("a.test", "*.a.test", "192.0.2.1"), 1, 2).AsAny()
	}
	c.Value = operand.Draw(t, "value")
	c.Optional = c.Op != "exists" && rapid.Bool().Draw(t, "optional")
	return c
})

var anyLimit = rapid.Custom(func(t *rapid.T) refLimit {
	return refLimit{
		Counter: oneOf("m", "n").Draw(t, "counter"), Window: "day", Max: rapid.Int64Range(0, 20).Draw(t, "max"),
		From: oneOf("", "", "args.x", "args.y[0]").Draw(t, "from"), When: rapid.SliceOfN(anyCondition, 0, 1).Draw(t, "when"),
	}
})

var anyRule = rapid.Custom(func(t *rapid.T) (rule refRule) {
	if rule.Action = oneOf("", "allow", "", "require_approval", "deny").Draw(t, "action"); rule.Action == "deny" {
		return rule
	}
	clauses := rapid.SliceOfN(rapid.Map(rapid.SliceOfN(anyCondition, 1, 2), func(c []refCondition) refClause { return refClause{c} }), 1, 2)
	for _, place := range []*[]refClause{&rule.Require, &rule.DenyIf, &rule.ApproveIf} {
		if oneOf(false, false, false, true).Draw(t, "has clauses") {
			*place = clauses.Draw(t, "clauses")
		}
	}
	rule.Limits = rapid.SliceOfN(anyLimit, 0, 2).Draw(t, "limits")
	return rule
})

func agree(t *rapid.T, reference refPolicy, tools *rapid.Generator[string]) {
	document, _ := json.Marshal(reference)
	compiled, err := policy.Parse(document)
	if err != nil {
		t.Fatalf("%s: %v", document, err)
	}
	for range 8 {
		tool, category := tools.Draw(t, "tool"), oneOf("read", "write", "").Draw(t, "category")
		arguments := anyObject(1).Draw(t, "arguments")
		text, _ := json.Marshal(arguments)
		got := compiled.Decide(policy.Call{Tool: tool, Arguments: text, Known: policy.Tool{Name: tool, Category: policy.Category(category)}})
		charges := map[string]refCharge{}
		for _, charge := range got.Charges {
			charges[charge.Counter] = refCharge{int64(min(charge.Cost, charge.Max+1)), int64(charge.Max)}
		}
		// A call that awaits approval carries the charges that it would make.
		code, want := reference.decide(tool, category, arguments)
		if string(got.Code) != code || (got.Verdict != policy.Approval && !maps.Equal(charges, want)) {
			t.Fatalf("%s\n%q (%s) %s\nengine: %s %v %s\nreference: %s %v", document, tool, category, text, got.Code, charges, got.Message, code, want)
		}
	}
}

func TestConditionsAgreeWithTheReference(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		clauses := []refClause{{[]refCondition{anyCondition.Draw(t, "condition")}}}
		agree(t, refPolicy{Version: 1, Default: "deny", Tools: map[string]refRule{"r": {Require: clauses}, "d": {DenyIf: clauses}}}, oneOf("r", "d"))
	})
}

func TestPoliciesAgreeWithTheReference(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		reference := refPolicy{
			Version: 1, Default: oneOf("allow", "deny").Draw(t, "default"),
			Hide:       oneOf(nil, nil, []string{"ba"}, []string{"*B"}).Draw(t, "hide"),
			Tools:      rapid.MapOfN(oneOf("a", "ab", "AB", "a*", "*b", "*", "a*b*", "B*"), anyRule, 0, 3).Draw(t, "tools"),
			Categories: rapid.MapOfN(oneOf("read", "write"), anyRule, 0, 1).Draw(t, "categories"),
			AllTools:   anyRule.Draw(t, "all_tools"),
		}
		reference.AllTools.Action = ""
		agree(t, reference, oneOf("a", "ab", "b", "ba", "abb", "AB", "Ab", " a", "c"))
	})
}
