package policy_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/toolgate/toolgate/policy"
)

func expr(source string) string {
	quoted, _ := json.Marshal(source)
	return `{"expr":` + string(quoted) + `}`
}

// inBothPlaces requires a condition of the tool r, and denies d if it holds.
func inBothPlaces(t *testing.T, condition string) *policy.Policy {
	t.Helper()
	return mustParse(t, `{"version":"1","default":"deny","tools":{"r":{"require":[`+condition+`]},"d":{"deny_if":[`+condition+`]}}}`)
}

const holds, fails, undecidable = "holds", "fails", "undecidable"

func answerOf(p *policy.Policy, call policy.Call) string {
	call.Tool = "r"
	passes := p.Decide(call).Code == policy.CodeAllowed
	call.Tool = "d"
	denied := p.Decide(call).Code == policy.CodeDenyIfMatched
	return map[[2]bool]string{{true, true}: holds, {false, false}: fails, {false, true}: undecidable, {true, false}: "waived"}[[2]bool{passes, denied}]
}

var annsCall = policy.Call{
	Server: "Files", Marks: []string{"untrusted"}, Signals: []string{"sends"}, Known: policy.Tool{Category: policy.CategoryRead},
	Grant: policy.Grant{Name: "ci", Agent: "bot", Owner: "Ann.K@acme.example", Groups: []string{"staff", "On-Call"}, Labels: map[string]string{"team": "red"}},
	Now:   time.Date(2026, time.July, 5, 22, 30, 0, 0, time.UTC),
}

func TestWhatExpressionsAnswer(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{`args.n != 500`, `{"n":"500"}`, undecidable},
		{`!(args.n in [500])`, `{"n":"500"}`, undecidable},
		{`args.a != args.b`, `{"a":[{"n":1}],"b":[{"n":"1"}]}`, undecidable},
		{`args.a == args.b`, `{"a":{"m":null,"n":1},"b":{"n":1.0,"m":null}}`, holds},
		{`args.a == {"n": 1}`, `{"a":{"N":1}}`, undecidable},
		{`args.a == {"n": 1}`, `{"a":{"m":1}}`, fails},
		{`"force" in args`, `{"Force":1}`, undecidable},
		{`"force" in args.o`, `{"o":{"Force":1}}`, undecidable},
		{`args[args.k] == 1`, `{"k":"a","a":1,"A":2}`, undecidable},
		{`args.exists(k, k == "force")`, `{"Force":1}`, undecidable},
		{`args.all(k, k in ["a", "b"])`, `{"a":1}`, holds},
		{`args.l.exists(e, has(e.force))`, `{"l":[{},{"FORCE":1}]}`, undecidable},
		{`has(args.a.b)`, `{}`, fails},
		{`has(args.a.b)`, `{"a":"text"}`, undecidable},
		{`has(args.a)`, `{"a":null}`, fails},
		{`args.a != null`, `{"a":5}`, holds},
		{`args.a != null`, `{"a":null}`, undecidable},
		{`args.a == 1 || args.b == 1`, `{"b":1}`, holds},
		{`args.a == 1 && args.b == 1`, `{"b":2}`, fails},
		{`args.a == 1 ? true : true`, `{}`, undecidable},
		{`args.force`, `{"force":"true"}`, undecidable},
		{`!args.force`, `{"force":0}`, undecidable},
		{`100 < args.n`, `{"n":100.5}`, holds},
		{`type(args.n) == int && type(args.m) == double && type(args.l) == list`, `{"n":1e2,"m":1e19,"l":[]}`, holds},
		{`args.price * args.count <= 10`, `{"price":2.5,"count":4}`, holds},
		{`args.n + 0 > 100`, `{"n":100.00000000000000000001}`, undecidable},
		{`args.n + 1 > 0`, `{"n":9223372036854775807}`, undecidable},
		{`args.n + 1 > 0`, `{"n":"1"}`, undecidable},
		{`1 / args.n != 7`, `{"n":0}`, undecidable},
		{`double(args.s) != 1.0`, `{"s":"NaN"}`, undecidable},
		{`int(args.s) == 12`, `{"s":"12"}`, holds},
		{`args.l.all(n, n < 3)`, `{"l":[]}`, holds},
		{`args.l.all(n, n < 3)`, `{"l":["1",5]}`, fails},
		{`args.l.all(n, n < 3)`, `{"l":[1,null]}`, undecidable},
		{`args.l.all(n, n < 3)`, `{"l":"12"}`, undecidable},
		{`args.l.exists_one(n, n == 1)`, `{"l":[1,"1"]}`, undecidable},
		{`args.l.filter(n, n > 1).map(n, n * 2) + [1] == [4, 6, 1]`, `{"l":[1,2,3]}`, holds},
		{`args.l.map(a, args.l.map(b, a * b)) == [[1, 2], [2, 4]]`, `{"l":[1,2]}`, holds},
		{`args.l.exists(user, user.email == "x") && args.l.all(args, args.email == "x")`, `{"l":[{"email":"x"}]}`, holds},
		{`size(args.l) == 2 && args.s.size() == 3 && size(args) == 2 && args.l[size(args.l) - 1] == 7`, `{"l":[6,7],"s":"Zoë"}`, holds},
		{`args.l[2] == 1`, `{"l":[1]}`, undecidable},
		{`{"a": 1, "b": 2}[args.k] == 2`, `{"k":"b"}`, holds},
		{`args.s.trim().lowerAscii().replace("-", "_").split("_").join("/") == "a/b"`, `{"s":" A-B "}`, holds},
		{`"%s:%d".format([args.s, args.n]) == "a:1" && strings.quote(args.s).indexOf("a") == 1`, `{"s":"a","n":1}`, holds},
		{`args.s.matches(args.re)`, `{"s":"abc","re":"^a.c$"}`, holds},
		{`args.s.matches(args.re)`, `{"s":"abc","re":"("}`, undecidable},
		{`texts(args) == ["a", "b", "prod"]`, `{"a":[1,{"b":"pr\u006fd"}]}`, holds},
		{`texts([args.a, {"k": tool}]).size() == 3`, `{"a":"x"}`, holds},
		{`within(args.p, "/home/" + args.who)`, `{"p":"/etc/passwd","who":".."}`, undecidable},
		{`within(args.p, "/home/" + args.who)`, `{"p":"/home/ann/%2e%2e/bob","who":"ann"}`, undecidable},
		{`within(args.p, "/home/" + args.who)`, `{"p":"/home/ann/../bob","who":"ann"}`, fails},
		{`within(args.p, args.dirs)`, `{"p":"/b/c","dirs":["/a","/b"]}`, holds},
		{`hostIn(args.u, [user.email.split("@")[1]])`, `{"u":"https://ACME.example/x"}`, holds},
		{`tool in ["r", "d"] && category == "read" && "sends" in signals && marks == ["untrusted"]`, `{}`, holds},
		{`tool in ["R", "D"]`, `{}`, undecidable},
		{`server == "FILES" && "on-call" in user.groups && "Staff" in user.groups && user.email.endsWith("@Acme.example") && user.email.matches("^ANN")`, `{}`, holds},
		{`args.to == user.email`, `{"to":"ann.\u212a@acme.example"}`, fails},
		{`grant.name + grant.agent + grant.labels.team == "cibotred" && !has(grant.labels.site) && has(user.email)`, `{}`, holds},
		{`grant.labels.site != "x"`, `{}`, undecidable},
		{`now.getHours("Europe/Paris") == 0 && now.getDayOfWeek("Europe/Paris") == 1 && now.getMinutes("-03:15") == 15 && now.getHours() == 22`, `{}`, holds},
		{`now.getHours(args.zone) == 7`, `{"zone":"Asia/Tokyo"}`, holds},
		{`now.getHours(args.zone) >= 0`, `{"zone":"Local"}`, undecidable},
		{`timestamp(args.at) < now + duration("1h")`, `{"at":"2026-07-06T01:00:00+02:00"}`, holds},
	} {
		call := annsCall
		call.Arguments = []byte(c[1])
		if got := answerOf(inBothPlaces(t, expr(c[0])), call); got != c[2] {
			t.Errorf("%s with %s: %s, want %s", c[0], c[1], got, c[2])
		}
	}
	for source, want := range map[string]string{
		`user.email != "a"`: undecidable, `server != "a"`: undecidable, `category != "read"`: undecidable, `size(signals) == 0`: undecidable,
		`now.getHours() >= 0`: undecidable, `has(user.email)`: fails, `size(user.groups) + size(marks) + size(grant.labels) == 0`: holds,
	} {
		if got := answerOf(inBothPlaces(t, expr(source)), policy.Call{}); got != want {
			t.Errorf("%s of a bare call: %s, want %s", source, got, want)
		}
	}
}

func TestAnExpressionAgreesWithThePlainCondition(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(22, 1))
	choose := func(from ...string) string { return from[random.IntN(len(from))] }
	number := func() string {
		return choose("0", "1", "-1", "100", "1e2", "100.0", "0.1", "99.5", "9007199254740992", "9007199254740993", "1e19")
	}
	text := func() string {
		return choose(`""`, `"a"`, `"A"`, `"ab"`, `"100"`, `"true"`, `"/data/x"`, `"/data/../etc"`, `"/data/%2e"`, `"https://A.example/"`, `"http://0x7f.1/"`)
	}
	var value func(depth int, odd bool) string
	value = func(depth int, odd bool) string {
		switch kind := random.IntN(5 + 2*depth); {
		case kind < 2:
			return number()
		case kind < 4:
			return text()
		case kind == 4 && odd:
			return choose("true", "100.00000000000000000001", "0.10000000000000000001", "1e401", "1e400", "1e-400", "-0", "[null]", "[]", `{"K":1}`)
		case kind == 4:
			return choose("true", "false")
		case kind%2 == 0:
			return `{"k":` + value(depth-1, odd) + `}`
		}
		return "[" + value(depth-1, odd) + choose("", ","+value(0, odd)) + "]"
	}
	anything := func() string { return value(1, false) }
	list := func() string { return "[" + anything() + "," + anything() + "]" }
	tests := []struct {
		op, form string
		operand  func() string
	}{
		{"eq", "%s == %s", anything}, {"neq", "%s != %s", anything}, {"in", "%s in %s", list}, {"not_in", "!(%s in %s)", list},
		{"lt", "%s < %s", number}, {"lte", "%s <= %s", number}, {"gt", "%s > %s", number}, {"gte", "%[2]s <= %[1]s", number},
		{"starts_with", "%s.startsWith(%s)", text}, {"ends_with", "%s.endsWith(%s)", text}, {"regex", "%s.matches(%s)", text},
		{"contains", "type(%s) == string ? %[1]s.contains(%s) : type(%[1]s) == list ? %[2]s in %[1]s : %[1]s.contains(%[2]s)", text},
		{"exists", "has(%s) == %s", func() string { return choose("true", "false") }},
		{"within", "within(%s, %s)", func() string { return choose(`"/data"`, `["/etc","/"]`) }},
		{"host_in", "hostIn(%s, %s)", func() string { return choose(`["a.example"]`, `["*.example"]`) }},
	}
	seen := map[string]int{}
	for range 600 {
		test := tests[random.IntN(len(tests))]
		operand, at := test.operand(), [][2]string{{"args.v", `{%q:%s}`}, {"args.o.v", `{"o":{%q:%s}}`}, {"args.l[1].v", `{"l":[0,{%q:%s}]}`}}[random.IntN(3)]
		source := fmt.Sprintf(test.form, at[0], operand)
		plain, written := inBothPlaces(t, fmt.Sprintf(`{"path":%q,"op":%q,"value":%s}`, at[0], test.op, operand)), inBothPlaces(t, expr(source))
		for range 40 {
			call := policy.Call{Arguments: fmt.Appendf(nil, at[1], choose("v", "v", "v", "v", "v", "V"), choose(operand, value(0, true), value(1, true), value(2, true)))}
			want, got := answerOf(plain, call), answerOf(written, call)
			if seen[want]++; got != want {
				t.Fatalf("%s with %s: %s, but the plain condition: %s", source, call.Arguments, got, want)
			}
		}
	}
	if min(seen[holds], seen[fails], seen[undecidable]) < 2000 {
		t.Errorf("the cases are lopsided: %v", seen)
	}
}

func TestAFaultyExpressionIsRefused(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]string{
		"true &&\n  arg.n < 5":             `does not compile, at its line 2, column 3: 'arg' is not a known variable or function. Did you mean "args"?`,
		`args.n <`:                         "does not compile, at its line 1, column 9",
		` `:                                "does not compile: it is empty",
		`user.email == 5`:                  "does not compile",
		`user.name == "a"`:                 "read as user.email",
		`size(grant) == 1`:                 "read as user.email",
		`user.email`:                       "cannot be a boolean, at its line 1, column 1: it gives a value of type string",
		`args.a + args.b`:                  "cannot be a boolean",
		`args.s.matches("(?=a)")`:          "not a valid regex",
		`now.getHours("Paris") > 9`:        `"Paris" is not a time zone`,
		`now > timestamp("tomorrow")`:      "not a timestamp",
		`within(args.p, "data")`:           "absolute directory",
		`hostIn(args.u, ["https://a.b"])`:  "host name",
		strings.Repeat("(", 200) + "true":  "does not compile",
		strings.Repeat("true&&", 400) + "": "may have 2048",
		`args.s.matches("` + strings.Repeat("x{1000}", 280) + `") && args.s.matches("((a{100}){100}){100}")`: "regex",
	} {
		_, err := policy.Parse([]byte(withRule("require", "\n "+expr(source))))
		problems, _ := errors.AsType[policy.Problems](err)
		if len(problems) != 1 || problems[0].Line != 2 || problems[0].Column != 10 || problems[0].Pointer != "/tools/t/require/0/expr" || !strings.Contains(problems[0].Message, want) {
			t.Errorf("%.60s: %v, want %q", source, err, want)
		}
	}
	if _, err := policy.Parse([]byte(withRule("require", numbered(40, expr(`tool == "#`+strings.Repeat("x", 2000)+`"`))))); err == nil || !strings.Contains(err.Error(), "in all") {
		t.Errorf("a policy of too many expressions: %.200v", err)
	}
}

// costlyExpressions would each take minutes or gigabytes.
var costlyExpressions = map[string]string{
	"loops":     `args.l.all(a, args.l.all(b, args.l.all(c, a + b + c >= 0))) || true`,
	"literals":  strings.Repeat(`[1,2,3,4,5,6,7,8,9].all(a, `, 12) + "true" + strings.Repeat(")", 12),
	"doubling":  `[args.s]` + strings.Repeat(`.map(s, s + s)`, 40) + `.size() > 0`,
	"types":     `texts([1]` + strings.Repeat(`.map(x, {"a": x, "b": [x]})`, 50) + `) == []`,
	"keys":      `size([1]` + strings.Repeat(`.map(x, {x: x})`, 50) + `) > 0 && args.l.all(a, args.l.all(b, args.l.all(c, true)))`,
	"equality":  `[[1]` + strings.Repeat(`.map(x, [x, x])`, 50) + `].all(t, t == t)`,
	"replace":   `args.s.replace("", args.s).size() > 0`,
	"join":      `args.s.split("").join(args.s).size() > 0`,
	"search":    `args.s.indexOf(args.s.substring(25000) + "b") < 0`,
	"format":    `args.l.all(a, "%s".format([args.l]) != "")`,
	"regex":     `args.l.all(a, args.s.matches("^(a|b)*$"))`,
	"compiling": `args.l.all(a, !"b".matches("\\pL{500}" + string(a)))`,
	"zones":     `args.l.all(a, now.getHours("No/Zone" + string(a)) > 0)`,
	"errors":    `args.l.all(a, args.l.all(b, int(tool) > 0))`,
	"folders":   `args.l.all(a, args.l.all(b, within("/a", tool)))`,
}

var largeCall = policy.Call{Tool: "t", Now: annsCall.Now, Arguments: []byte(`{"s":"` + strings.Repeat("a", 50_000) + `","l":[` + numbered(3000, "#") + `]}`)}

func TestAnExpressionThatOverrunsIsUndecidable(t *testing.T) {
	t.Parallel()
	for name, source := range costlyExpressions {
		if got := mustParse(t, withRule("require", expr(source))).Decide(largeCall); got.Code != policy.CodeRequireFailed || !strings.Contains(got.Message, "limit on the work") {
			t.Errorf("%s: %+v", name, got)
		}
	}
	ordinary := mustParse(t, withRule("require", expr(`args.l.map(n, n + 1).all(n, n > 0) && !texts(args).exists(s, s.lowerAscii().contains("prod"))`)))
	if got := ordinary.Decide(largeCall); got.Code != policy.CodeAllowed {
		t.Errorf("one pass over large arguments: %+v", got)
	}
}

func TestADenialNamesTheExpressionAndQuotesNoArgument(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]string{
		"args.key\n  == 500":        "t is denied when `args.key == 500` holds. The expression cannot be decided, because args.key is text, not a number.",
		`args.other > 1`:            "because args.other is missing.",
		`timestamp(args.key) < now`: "because timestamp fails on args.key.",
	} {
		got := mustParse(t, withRule("deny_if", expr(source))).Decide(policy.Call{Tool: "t", Arguments: []byte(`{"key":"hunter2"}`)})
		if !strings.HasSuffix(got.Message, want) || strings.Contains(got.Message, "hunter2") {
			t.Errorf("%s: %s", source, got.Message)
		}
	}
}

func TestWhatWalksConditionsSeesIntoExpressions(t *testing.T) {
	t.Parallel()
	p := mustParse(t, withRule("require", expr(`args.amont < 5 && args.note != "${user}" && (!has(args.tag) || args.tag.matches("x")) && grant.agent != grant.labels.team`+
		` && user.email != "" && "Staf" in user.groups && user.groups.exists(g, g in ["ops"]) && !("m" in marks)`)))
	tool := policy.Tool{Name: "t", Schema: policy.NewSchema([]byte(`{"properties":{"amount":{},"note":{},"tag":{}}}`))}
	warnings := policy.Problems(p.WarningsFor([]policy.Tool{tool}, policy.Audience{Groups: []string{"staff", "ops"}, Members: true, Unverified: true}))
	wanted := []string{
		`no argument args.amont. Did you mean "amount"?`, "args.note is optional", "${user} is compared as plain text", `"x" is not anchored`,
		"can choose grant.agent", "without grant.labels.team", "unverified", `slug "staf"`,
	}
	if len(warnings) != len(wanted) || slices.ContainsFunc(wanted, func(text string) bool { return !strings.Contains(warnings.Error(), text) }) {
		t.Errorf("the warnings are:\n%v", warnings)
	}
	if !p.ReadsMarks(tool) || !p.HasExpressions() || fmt.Sprint(p.Groups(), p.MemberChosenPaths()) != "[ops staf] [grant.agent grant.labels.team]" {
		t.Error(p.ReadsMarks(tool), p.Groups(), p.MemberChosenPaths())
	}

	earlier := mustParse(t, withRule("deny_if", expr(`has(args.a) && args.b.exists(n, n > 1)`)))
	var inspected []string
	for path, value := range earlier.Inspected(policy.Call{Tool: "t", Arguments: []byte(`{"a":1,"b":[2],"c":3}`)}) {
		inspected = append(inspected, path+"="+string(value))
	}
	if fmt.Sprint(inspected) != "[args.a= args.b=[2]]" || earlier.ReadsAnyMarks() {
		t.Errorf("it inspects %v", inspected)
	}
	if same := mustParse(t, string(earlier.JSON())).Loosenings(earlier, nil); len(same) > 0 {
		t.Errorf("nothing changed, but: %v", same)
	}
	changed := mustParse(t, withRule("deny_if", expr(`has(args.a) && args.b.exists(n, n > 2)`))).Loosenings(earlier, nil)
	if len(changed) != 1 || !strings.Contains(changed[0].Message, "n > 1") {
		t.Errorf("the expression changed, but: %v", changed)
	}
}

// BenchmarkExpression times a whole decision that one expression allows.
func BenchmarkExpression(b *testing.B) {
	call := annsCall
	call.Tool, call.Arguments = "t", []byte(`{"env":"live","amount":99.5,"path":"/home/ann.k/notes.txt","force":false}`)
	for _, c := range [][2]string{
		{"this_or_that", `args.env == "test" || args.amount <= 100`},
		{"own_folder", `within(args.path, "/home/" + user.email.split("@")[0])`},
		{"hours", `now.getHours("Asia/Tokyo") >= 7 && now.getHours("Asia/Tokyo") < 18`},
		{"no_mention", `!texts(args).exists(s, s.contains("db.prod"))`},
	} {
		b.Run(c[0], func(b *testing.B) { benchmarkRequirement(b, c[1], call, policy.Allow) })
	}
}

// BenchmarkCostlyExpression shows whether steps are weighed well: each case uses up some 44 million.
func BenchmarkCostlyExpression(b *testing.B) {
	for name, source := range costlyExpressions {
		b.Run(name, func(b *testing.B) { benchmarkRequirement(b, source, largeCall, policy.Deny) })
	}
}

func benchmarkRequirement(b *testing.B, source string, call policy.Call, want policy.Verdict) {
	p, err := policy.Parse([]byte(withRule("require", expr(source))))
	if err != nil {
		b.Fatal(err)
	}
	b.ReportAllocs()
	for b.Loop() {
		if decision := p.Decide(call); decision.Verdict != want {
			b.Fatal(decision)
		}
	}
}

// BenchmarkParseExpressions loads policies that have as much of one kind of expression as they may.
func BenchmarkParseExpressions(b *testing.B) {
	for name, part := range map[string]string{"equalities": "1==1&&", "lists": "[]==[]&&", "macros": "[].all(a,a)&&", "sums": "args.a+args.a<1&&"} {
		source := []byte(withRule("require", numbered(32, expr(strings.Repeat(part, 2040/len(part))+"#>1"))))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := policy.Parse(source); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestNoJumbleOfCELPanics(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(22, 2))
	leaves := strings.Fields(`args args.s args.n args.l args.o args.big tool user user.email user.groups grant.labels now marks x .args int null true 1 2u 0.5 "a" "%s" b"a" [] {}`)
	forms := strings.Fields(`#==# #!=# #<# (#)in(#) #&&# #||# !# -# #+# #*# #%# #[#] #.k has(#.k) #?#:# [#,#] {#:#} #.all(x,#) #.map(x,#) #.filter(x,#) #.exists_one(x,#)
		size(#) type(#) dyn(#) int(#) string(#) bytes(#) timestamp(#) duration(#) texts(#) within(#,#) hostIn(#,#) matches(#,#) #.contains(#) #.getHours(#) #.getHours()
		#.split(#) #.join() #.join(#) #.format(#) #.substring(#) #.charAt(#) #.indexOf(#,#) #.replace(#,#,#) #.reverse() strings.quote(#)`)
	var jumble func(depth int) string
	jumble = func(depth int) string {
		if depth == 0 || random.IntN(4) == 0 {
			return leaves[random.IntN(len(leaves))]
		}
		parts := strings.Split(forms[random.IntN(len(forms))], "#")
		for i := range len(parts) - 1 {
			parts[i] += "dyn(" + jumble(depth-1) + ")"
		}
		return strings.Join(parts, "")
	}
	call, compiled := annsCall, 0
	call.Tool, call.Arguments = "t", []byte(`{"s":"a","n":1,"l":["a",null,1e401,[1]],"o":{"k":null,"a":{}},"big":1e400}`)
	for range 5000 {
		source := "type(" + jumble(1+random.IntN(3)) + ") == int"
		if p, err := policy.Parse([]byte(withRule("require", expr(source)))); err == nil {
			compiled++
			if p.Warnings(nil); strings.Contains(p.Decide(call).Message, "because it fails") {
				t.Errorf("%s panics", source)
			}
		}
	}
	if compiled < 2500 {
		t.Errorf("only %d compiled", compiled)
	}
}
