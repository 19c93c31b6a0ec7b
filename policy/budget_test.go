package policy_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/toolgate/toolgate/policy"
)

// numbered joins n copies of a text with commas. In each, # becomes its number.
func numbered(n int, text string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.ReplaceAll(text, "#", fmt.Sprint(i))
	}
	return strings.Join(parts, ",\n")
}

func withRule(field, conditions string) string {
	return `{"version":"1","default":"allow","tools":{"t":{"` + field + `":[` + conditions + `]}}}`
}

const unicodeCondition = `{"path":"args.s","op":"regex","value":"^[\\p{L}\\p{N} ]{1,255}$|^x#$"}`

func heapBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// It is not parallel, since it reads the size of the heap.
func TestBytesBoundsTheHeap(t *testing.T) {
	for name, source := range map[string]string{
		"unicode":     withRule("require", numbered(1000, unicodeCondition)),
		"regexes":     withRule("require", numbered(1000, `{"path":"args.s","op":"regex","value":"(?i)\\w[a-c]k#"}`)),
		"conditions":  withRule("require", numbered(2000, `{"path":"args.a.b.c.d.e.f.g.h.i","op":"exists"}`)),
		"numbers":     withRule("require", `{"path":"args.s","op":"in","value":[`+numbered(10000, "#")+`]}`),
		"objects":     withRule("require", `{"path":"args.s","op":"in","value":[`+numbered(5000, `{"a":[#]}`)+`]}`),
		"expressions": withRule("require", numbered(500, expr(`args.a.b.c.d == # || args.l.all(s, s.trim() in ["a", tool]) && within(args.p, "/data")`))),
		"long paths":  withRule("require", numbered(30, expr(strings.Repeat("args"+strings.Repeat(".a", 50)+"||", 18)+"#>1"))),
		"limits":      withRule("limits", numbered(2000, `{"counter":"#","max":1,"window":1}`)),
		"rules":       `{"version":"1","default":"allow","tools":{` + numbered(5000, `"#":{}`) + `}}`,
		"globs":       `{"version":"1","default":"allow","hide":[` + numbered(5000, `"#*A*B*C"`) + `]}`,
		"long name":   `{"version":"1","default":"allow","tools":{"` + strings.Repeat("~", 100_000) + `":{"require":[` + numbered(1000, `{"path":"args","op":"exists"}`) + `]}}}`,
	} {
		before := heapBytes()
		p, err := policy.ParseStrict([]byte(source))
		if err != nil {
			t.Fatal(name, err)
		}
		held, said := heapBytes()-before, p.Bytes()
		if t.Logf("%s: holds %d bytes, and says %d", name, held, said); held > said || said > 8*held || held > 16<<20 {
			t.Fail()
		}
		runtime.KeepAlive(source)
	}
}

// It is not parallel, since it reads the size of the heap.
func TestSchemasWithUnicodePatternsAreSmall(t *testing.T) {
	p, before := mustParse(t, `{"version":"1","default":"allow"}`), heapBytes()
	var tools []policy.Tool
	for i := range 50 {
		source := `{"properties":{` + numbered(5, fmt.Sprintf(`"p#":{"pattern":"^[\\p{L}\\p{N} ]{1,%d#}$"}`, 20+i)) + `}}`
		tools = append(tools, policy.Tool{Category: policy.CategoryExecute, Schema: policy.NewSchema([]byte(source))})
		for arguments, want := range map[string]policy.Verdict{`{"p4":"Zoë 2"}`: policy.Allow, `{"p4":"a;"}`: policy.Deny} {
			if got := p.Decide(policy.Call{Tool: "t", Known: tools[i], Arguments: []byte(arguments)}); got.Verdict != want {
				t.Fatal(arguments, got)
			}
		}
	}
	held := heapBytes() - before
	if t.Logf("they hold %d bytes", held); held > 8<<20 {
		t.Fail()
	}
	runtime.KeepAlive(tools)
}

func TestAPolicyThatCompilesTooLargeLoadsButIsNotSaved(t *testing.T) {
	t.Parallel()
	source := `{"version":"1","default":"deny","tools":{` +
		numbered(40, `"t#":{"require":[{"path":"args.s","op":"regex","value":"^#$|`+strings.Repeat("x{1000}", 80)+`"}]}`) + `}}`
	_, err := policy.ParseStrict([]byte(source))
	if problems, _ := errors.AsType[policy.Problems](err); len(problems) == 0 || problems[0].Line != 35 || !strings.Contains(problems[0].Message, "32 MiB") {
		t.Errorf("saving: %.300v", err)
	}
	p := mustParse(t, source)
	for arguments, want := range map[string]policy.Verdict{`{"s":"39"}`: policy.Allow, `{"s":"38"}`: policy.Deny} {
		if got := p.Decide(policy.Call{Tool: "t39", Arguments: []byte(arguments)}); got.Verdict != want || strings.Contains(got.Message, "limit") {
			t.Errorf("%s: %+v", arguments, got)
		}
	}
	if p.Bytes() > 40<<20 {
		t.Errorf("it holds %d bytes", p.Bytes())
	}
}

func TestASchemaThatCompilesTooLargeSaysWhatIsNotChecked(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]string{
		`{"properties":{` + numbered(6000, `"p#":{}`) + `}}`:                                          "over 6 MiB, so no part of it is checked",
		`{"required":["a"],"properties":{"a":{"pattern":"b` + strings.Repeat("x{1000}", 200) + `"}}}`: `The pattern "bx{1000}`,
	} {
		if got := strings.Join(policy.NewSchema([]byte(source)).Warnings(), ""); !strings.Contains(got, want) || !strings.Contains(got, "MiB") {
			t.Errorf("%.60s warns %q", source, got)
		}
	}
}

type workCase struct {
	name, policy, schema, arguments string
	// want is part of the denial, or empty for a call that is allowed.
	want string
}

func workCases() []workCase {
	const costly, slow = "limit on the work of one decision", "take too long"
	text := func(n int, unit string) string { return `{"s":"` + strings.Repeat(unit, n) + `"}` }
	list := func(n int, item string) string { return `{"s":[` + numbered(n, item) + `]}` }
	denyIf := func(n int, path, op, value string) string {
		return withRule("deny_if", numbered(n, `{"path":"`+path+`","op":"`+op+`","value":`+value+`}`))
	}
	open, property := withRule("require", ""), func(schema string) string { return `{"properties":{"s":` + schema + `}}` }
	return []workCase{
		{"five regexes on 4 MB", denyIf(5, "args.s", "regex", `"(?i)\\b(drop|truncate)\\s+table#"`), "", text(150_000, `select \"é\" from tables;\n`), ""},
		{"a long repeat", denyIf(1, "args.s", "regex", `"[A-Za-z0-9+/ ]{1000}="`), "", text(4000, "word "), ""},
		{"1,000 Unicode regexes", withRule("require", numbered(1000, unicodeCondition)), "", text(10, "Zoë 12 "), ""},
		{"10,000 rows", denyIf(5, "args.s[*].id", "lt", "0"), property(`{"items":{"required":["id"],"properties":{"id":{"type":"integer","minimum":0},"kind":{"enum":["a","b"]}}}}`), list(10_000, `{"id":#,"kind":"b","note":"some words"}`), ""},
		{"long repeats", denyIf(20, "args.s", "regex", `"[A-Za-z0-9+/ ]{1000}=#"`), "", text(4000, "word "), costly},
		{"many states", denyIf(1, "args.s", "regex", `"[1-4][0-9 ]{900}="`), "", `{"s":"` + strings.ReplaceAll(numbered(5000, "#"), ",\n", " ") + `"}`, costly},
		{"wildcards", denyIf(2000, "args.s[*].a", "eq", `"x"`), "", list(2000, `{"a":"#"}`), costly},
		{"in", denyIf(1, "args.s[*]", "in", "["+numbered(5000, "-1#")+"]"), "", list(5000, "#"), costly},
		{"tiny numbers", denyIf(100, "args.s", "contains", "1"), "", list(5000, "1#e-320"), costly},
		{"folders", denyIf(1, "args.s[*]", "within", "["+numbered(5000, `"/a#"`)+"]"), "", list(5000, `"/b#"`), costly},
		{"keys", denyIf(5000, "args.key", "eq", "1"), "", "{" + numbered(5000, `"key#":0`) + "}", costly},
		{"schema pattern", open, property(`{"items":{"not":{"pattern":"[a-z ]{1000}="}}}`), list(20, `"`+strings.Repeat("word ", 200)+`"`), slow},
		{"schema enum", open, property(`{"items":{"enum":[` + numbered(2000, "-1#") + `]}}`), list(2000, "#"), slow},
		{"schema types", open, property(`{"items":{"anyOf":[` + numbered(1000, `{"type":"null"}`) + `]}}`), list(2000, `"#"`), slow},
		{"unique", open, property(`{"uniqueItems":true}`), `{"s":[{"a":1,"b":[]},"1",1,{"b":[],"a":1.0}]}`, "items at 0 and 3 are equal"},
	}
}

func (c workCase) call() policy.Call {
	call := policy.Call{Tool: "t", Arguments: []byte(c.arguments)}
	if c.schema != "" {
		call.Known = policy.Tool{Category: policy.CategoryExecute, Schema: policy.NewSchema([]byte(c.schema))}
	}
	return call
}

func TestTheWorkOfADecisionIsBounded(t *testing.T) {
	t.Parallel()
	for _, c := range workCases() {
		if got := mustParse(t, c.policy).Decide(c.call()); (got.Verdict == policy.Allow) != (c.want == "") || !strings.Contains(got.Message, c.want) {
			t.Errorf("%s: %s %.400q, want %q", c.name, got.Verdict, got.Message, c.want)
		}
	}
	globs := "[" + numbered(1000, `"*a#*"`) + "]"
	p, name := mustParse(t, `{"version":"1","default":"allow","hide":`+globs+`,"prompts":{"deny":`+globs+`},"resources":{"deny":`+globs+`}}`), strings.Repeat("a", 50_000)
	for _, got := range []policy.Decision{p.Decide(policy.Call{Tool: name}), p.DecidePrompt(name), p.DecideResource(name)} {
		if got.Verdict != policy.Deny || !strings.Contains(got.Message, "is so long") {
			t.Errorf("a long name: %+v", got)
		}
	}
}

func TestWarningsGiveUpAndSaySo(t *testing.T) {
	t.Parallel()
	p := mustParse(t, `{"version":"1","default":"allow","tools":{"*a*":{"action":"deny"},`+numbered(12_000, `"a#":{}`)+`}}`)
	if got := p.Warnings(nil); len(got) > 10_001 || !strings.Contains(got[0].Message, "there may be more") {
		t.Errorf("%d warnings, the first %v", len(got), got[0])
	}
}

// BenchmarkCostlyDecision times the heaviest ordinary decisions, and those that reach the limit.
func BenchmarkCostlyDecision(b *testing.B) {
	for _, c := range workCases() {
		p, err := policy.Parse([]byte(c.policy))
		if err != nil {
			b.Fatal(err)
		}
		call := c.call()
		p.Decide(call)
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				p.Decide(call)
			}
		})
	}
}

func BenchmarkParseUnicodeRegexes(b *testing.B) {
	source := []byte(withRule("require", numbered(1000, unicodeCondition)))
	for b.Loop() {
		if _, err := policy.ParseStrict(source); err != nil {
			b.Fatal(err)
		}
	}
}

func TestYAMLThatIsCostlyToReadIsRefused(t *testing.T) {
	t.Parallel()
	const head = "version: 1\ndefault: allow\n"
	lines := func(n int, line string) string { return strings.ReplaceAll(numbered(n, line), ",\n", "\n") }
	for source, want := range map[string]string{
		head + "tools:\n" + lines(10_001, "  t#:\n    action: deny"):                      "20004:9: A YAML block may have up to 10000 keys",
		head + strings.Repeat("k", 100_000) + ": [" + strings.Repeat("1,", 10_000) + "1]": "under keys this long",
		head + "? " + strings.Repeat("k", 100_000) + "\n:\n" + lines(10_000, "- #"):       "under keys this long",
		lines(2000, "---\na: 1"): "a policy is one document",
		head + "all_tools:\n  require:\n" + lines(6000, "  - path: args.a#\n    op: exists") + "\nhide:\n" + lines(11_000, "- t#"): "<nil>",
	} {
		if _, err := policy.ParseStrict([]byte(source)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.60q: %.200v, want %q", source, err, want)
		}
	}
}
