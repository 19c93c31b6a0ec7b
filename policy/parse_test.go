package policy_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/toolgate/toolgate/policy"
)

const (
	cleanJSON = `{"version":"1","default":"deny","tools":{"größe":{"limits":[{"counter":"n","window":"day","max":1e3}]},"b":{"limits":[{"counter":"n","window":"day","max":1e3}],"reason":"[x"}}}`
	cleanYAML = `# Shared limits
version: "1"
default: deny
tools:
  größe: &capped
    limits:
      - {counter: n, window: day, max: 1e3}
  b:
    limits: [{counter: n, window: day, max: 1e3}]
    reason: "[x"
    <<: *capped
`
)

func TestEveryWayOfSavingGivesTheSameDocument(t *testing.T) {
	t.Parallel()
	commented := "// note {\n" + strings.Replace(cleanJSON, `}]}`, "},/* ] */\n],}", 1) + " // end"
	for _, text := range []string{cleanJSON, commented, cleanYAML, "---\n" + cleanYAML} {
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		for _, source := range []string{text, "\uFEFF" + text, utf16, strings.ReplaceAll(text, "\n", "\r\n")} {
			if got := string(mustParse(t, source).JSON()); got != cleanJSON {
				t.Errorf("%q gave %s", source, got)
			}
		}
	}
}

func TestProblemsNameTheirPlaceAndCause(t *testing.T) {
	t.Parallel()
	const head = "version: 1\ndefault: deny\n"
	limit := func(fields string) string { return head + "tools:\n t:\n  limits:\n  - {counter: n, " + fields + "}" }
	condition := func(fields string) string { return head + "tools:\n t:\n  require:\n  - {" + fields + "}" }
	bomb := "a0: &a0 [x, x]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i+1, i+1, i, i)
	}
	for _, c := range [][2]string{
		{"", "1:1: The policy is empty"},
		{"[]", "1:1: A policy must be an object, such as {}, not a list."},
		{`{"version": "1"}`, `1:1: "default" is missing`},
		{`{"version": 2, "default": "deny"}`, `1:13: "version" must be "1", not 2.`},
		{`{"description": "é", "default": "dney"}`, `1:33: "default" must be allow or deny, not "dney". Did you mean "deny"?`},
		{"{\n\"é\": 1 \"b\"}", "2:8: This is not valid JSON"},
		{`{"default": "deny", "default": "allow"}`, `1:21: "default" appears twice`},
		{`{"hide": ["\ud800"]}`, "1:11: The string"},
		{head + "default: allow", `3:1: "default" appears twice, first on line 2`},
		{head + "hdie: []", `3:1: Unknown field "hdie": a policy takes version, default, $schema, description, tools, categories,`},
		{head + "hdie: []", `Did you mean "hide"?`},
		{head + "hide: x", `3:7: "hide" must be a list, not "x".`},
		{head + "hide: [*_all]", "put it in quotes"},
		{head + "hide: [caf\xe9]", "3:11: This is not UTF-8"},
		{head + "tools:\n  t:\n", `"t" must be an object, such as {}, not null.`},
		{head + "tools: {t: {mark: []}}", `Unknown field "mark"`},
		{head + "tools: {t: {redact: {results: [secret]}}}", `"secrets"`},
		{head + "tools: {t: {deny_if: [{path: marks.untrusted, op: exists}]}}", `"op": "contains"`},
		{head + "tools: {t: {action: approve}}", `"action" must be allow, deny or require_approval`},
		{head + "all_tools: {action: deny}", `Unknown field "action"`},
		{head + "categories: {reed: {}}", `Did you mean "read"?`},
		{head + "categories: {read: {}, READ: {}}", "appears twice"},
		{head + "hide_denied: yes", `must be true or false, not "yes"`},
		{head + "tools: {t: {require: [{conditions: []}]}}", `"conditions" is empty`},
		{condition("path: arg.a, op: exists"), `starts with args, grant.name, grant.agent, grant.owner, grant.labels or marks`},
		{condition("path: args.a.*, op: exists"), `not "args.a.*"`},
		{condition("path: grant.id, op: exists"), `not "grant.id"`},
		{condition("path: args.a, op: eq"), `"value" is missing`},
		{condition("path: args.a, op: eq, value: null"), "not null"},
		{condition("path: args.a, op: eq, value: {a: 1, a: 2}"), "appears twice"},
		{condition(`path: args.a, op: gt, value: "5"`), `must be a number, not "5"`},
		{condition("path: args.a, op: in, value: []"), "empty list"},
		{condition("path: args.a, op: regex, value: (?=a)"), "not a valid regex"},
		{condition("path: args.a, op: within, value: [data]"), "absolute directory"},
		{condition("path: args.a, op: host_in, value: ['https://a.test']"), "no scheme or port"},
		{condition("path: args.a, op: sql_read_only, value: sqlite"), "mysql"},
		{limit("max: 1, window: day, increment: 1, increment_from: args.a"), "not both"},
		{limit("max: 1, window: day, increment_from: 'args.a[*]'"), "no [*]"},
		{head + "---\n" + head, "second YAML document"},
		{limit("max: 1"), `"window" is missing`},
		{limit("max: 1, window: minutes"), `Did you mean "minute"?`},
		{limit("max: 1, window: 0.5"), "whole number of seconds"},
		{limit("max: -1, window: day"), "not -1."},
		{limit(`max: "5", window: day`), `not "5".`},
		{limit("max: 1e999999999, window: day"), `"max" must be a number`},
		{limit("max: 010, window: day"), "disagree on what 010 means"},
		{limit("max: 1, window: day, reset: daily"), `"reset" must be rolling or calendar`},
		{limit("max: 1, window: day, scope: gant"), `Did you mean "grant"?`},
		{`{"a":` + strings.Repeat("[", 1000), "more than 64 levels"},
		{strings.Repeat("- ", 1000), "more than 64 levels"},
		{bomb, "over 1 MiB"},
		{"version:\u00A01\ndefault: deny", "Line 1 holds a no-break space"},
		{head + "description: a" + strings.Repeat(`\`, 1<<19), "Written as JSON"},
		{strings.Repeat(" ", 1<<20+1), "the most allowed is 1 MiB"},
	} {
		_, err := policy.Parse([]byte(c[0]))
		if problems, ok := errors.AsType[policy.Problems](err); !ok || !strings.Contains(problems.Error(), c[1]) {
			t.Errorf("%.80q: got %v, want %s", c[0], err, c[1])
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(cleanJSON)
	f.Add(cleanYAML)
	f.Add(`{"version": 1, "default": "deny", "hide": ["\ufffd\u0000"]}`)
	f.Fuzz(func(t *testing.T, source string) {
		p, err := policy.Parse([]byte(source))
		if err != nil {
			return
		}
		if again := mustParse(t, string(p.JSON())); string(again.JSON()) != string(p.JSON()) {
			t.Errorf("%s came back as %s", p.JSON(), again.JSON())
		}
	})
}
