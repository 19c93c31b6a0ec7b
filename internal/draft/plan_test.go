package draft

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/policy"
)

func init() {
	_ = flag.Set("rapid.seed", "4")
	_ = flag.Set("rapid.checks", "2000")
	_ = flag.Set("rapid.nofailfile", "true")
}

const tenAMinute = `{"limits":[{"counter":"own","window":"minute","max":10,"scope":"grant"}]}`

var (
	toolNames  = []string{"run_job", "Run_Job", "run/x~", "get_job", ".."}
	categories = []policy.Category{"read", "execute", "destructive"}
	jobSchema  = policy.NewSchema([]byte(`{"type":"object","required":["n"]}`))
	ruleParts  = [][]string{
		{`"action":"allow"`, `"action":"Require_Approval"`, `"action":"require_approval"`, `"action":"deny"`},
		{`"validate_arguments":true`, `"validate_arguments":false`},
		{`"require":[{"path":"args.n","op":"lt","value":9e0}]`, `"require":[{"path":"args.n","op":"gt","value":1}]`},
		{`"deny_if":[{"path":"args.n","op":"eq","value":2}]`, `"deny_if":[{"path":"args.n","op":"eq","value":3}]`},
		{`"approve_if":[{"path":"args.n","op":"eq","value":4}]`, `"approve_if":[{"path":"args.n","op":"eq","value":5}]`},
		{`"approval":{"wait":5}`, `"approval":{"by_owner":false,"wait":90}`, `"approval":{"expires":60}`},
		{`"rate_limit":{"max":3,"window":60}`, `"rate_limit":{"max":2,"window":60}`, `"rate_limit":{"max":9,"window":"hour"}`},
		{`"limits":[{"counter":"own","window":"minute","max":4}]`, `"limits":[{"counter":"sum","window":"day","max":50,"increment_from":"args.n"}]`},
		{`"marks":[{"name":"a"}]`, `"marks":[{"name":"a","ttl":7200}]`, `"marks":[{"name":"b"}]`},
		{`"redact":{"results":["PII"]}`, `"redact":{"results":["secrets"],"arguments":["pii"]}`},
	}
)

func drawRule(t *rapid.T, parts [][]string) string {
	var fields []string
	for _, choices := range parts {
		if rapid.Bool().Draw(t, "has") {
			fields = append(fields, rapid.SampledFrom(choices).Draw(t, "field"))
		}
	}
	return "{" + strings.Join(rapid.Permutation(fields).Draw(t, "order"), ",") + "}"
}

func drawRules(t *rapid.T, keys ...string) string {
	var rules []string
	for _, key := range keys {
		if rapid.IntRange(0, 2).Draw(t, key) == 0 {
			rules = append(rules, fmt.Sprintf("%q:%s", key, drawRule(t, ruleParts)))
		}
	}
	return "{" + strings.Join(rules, ",") + "}"
}

func subjectFor(tool policy.Tool, rule string) Subject {
	return Subject{Known: tool, Assessed: "execute", Recommended: json.RawMessage(rule)}
}

// permitsMore reports whether the second decision lets through anything that the first does not.
func permitsMore(was, now policy.Decision) bool {
	switch {
	case now.Verdict == policy.Deny:
		return false
	case was.Verdict == policy.Deny:
		return true
	case was.Redact.Arguments&^now.Redact.Arguments != 0 || was.Redact.Results&^now.Redact.Results != 0:
		return true
	case slices.ContainsFunc(was.Marks, func(old policy.Mark) bool {
		return !slices.ContainsFunc(now.Marks, func(m policy.Mark) bool { return m.Name == old.Name && m.TTL >= old.TTL })
	}):
		return true
	case was.Verdict == policy.Approval && (now.Verdict == policy.Allow || now.Terms.Expires > was.Terms.Expires || now.Terms.ByOwner && !was.Terms.ByOwner):
		return true
	}
	return slices.ContainsFunc(was.Charges, func(old policy.Charge) bool {
		return !slices.ContainsFunc(now.Charges, func(c policy.Charge) bool {
			return c.Counter == old.Counter && c.Scope == old.Scope && c.Window == old.Window && c.Max <= old.Max && c.Cost >= old.Cost
		})
	})
}

func TestARuleLoosensNothingWithoutSayingSo(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		document := fmt.Sprintf(`{"version":1,"default":%q,"hide":%s,"tools":%s,"categories":%s,"all_tools":%s}`,
			rapid.SampledFrom([]string{"allow", "deny"}).Draw(t, "default"), rapid.SampledFrom([]string{`[]`, `["x"]`, `["get*"]`}).Draw(t, "hide"),
			drawRules(t, "run*", "*_job", "*", "run_job", ".."), drawRules(t, "read", "Execute", "destructive"), drawRule(t, ruleParts[1:]))
		var tools []policy.Tool
		for _, name := range toolNames {
			tool := policy.Tool{Name: name, Schema: jobSchema, Review: rapid.SampledFrom([]policy.Review{0, 0, 0, 1, 2}).Draw(t, "review")}
			if tool.Review == policy.ReviewNone {
				tool.Category = rapid.SampledFrom(categories).Draw(t, "category")
			}
			tools = append(tools, tool)
		}
		target := rapid.SampledFrom(tools).Draw(t, "target")
		rule := rapid.SampledFrom([]string{`{}`, tenAMinute, `{"action":"require_approval"}`, `{"action":"deny"}`}).Draw(t, "rule")
		subject := subjectFor(target, rule)
		subject.Catalogue = tools

		plan, err := PlanRule(json.RawMessage(document), "", subject)
		if err != nil {
			t.Fatal(err)
		}
		before, _ := policy.Parse([]byte(document))
		after, _ := policy.Parse(plan.Document)
		if again, err := PlanRule(plan.Document, "", subject); err != nil || again.Changed {
			t.Fatalf("a second time: %v\n%s", err, again.Diff)
		}
		for _, tool := range tools {
			governed, _ := before.Governing(tool)
			for _, arguments := range []string{`{}`, `{"n":0}`, `{"n":2}`, `{"n":3}`, `{"n":4}`, `{"n":5}`, `{"n":6}`, `{"n":20}`} {
				call := policy.Call{Tool: tool.Name, Arguments: []byte(arguments), Known: tool}
				was, now := before.Decide(call), after.Decide(call)
				announced := tool == target && governed.Verdict == policy.Deny && len(plan.Loosens) > 0
				if permitsMore(was, now) && (!announced || was.Code == policy.CodeDenied || was.Code == policy.CodeHidden) {
					t.Fatalf("%s %s went from %+v to %+v\n%s", tool.Name, arguments, was, now, plan.Diff)
				}
				if tool != target {
					if was.Verdict != now.Verdict && !strings.Contains(strings.Join(plan.Notes, ""), tool.Name) {
						t.Fatalf("%s changed without a word\n%s", tool.Name, plan.Diff)
					}
					continue
				}
				says := func(words string) bool { return strings.Contains(plan.After, words) }
				untrue := says("call is denied") && now.Verdict != policy.Deny || says("Every call needs") && now.Verdict == policy.Allow ||
					now.Verdict == policy.Approval && !says("approval") || len(now.Charges) > 0 != says("limit") && now.Verdict != policy.Deny ||
					says("input schema") && arguments == `{}` && now.Verdict != policy.Deny
				ignored := rule == tenAMinute && len(now.Charges) == 0 && now.Verdict != policy.Deny ||
					strings.Contains(rule, "action") && now.Verdict == policy.Allow || strings.Contains(rule, "deny") && after.Lists(tool)
				if untrue || ignored {
					t.Fatalf("%s with %q, yet %s got %+v", rule, plan.After, arguments, now)
				}
			}
		}
	})
}

func TestARuleLeavesTheRestAsItWasWritten(t *testing.T) {
	t.Parallel()
	for source, kept := range map[string]string{
		"{\n// ours\n\"version\": 1, \"tools\": {\"z\": {\"rate_limit\": {\"window\": 6e1, \"max\": 1.0}}}, \"default\": \"deny\"}": "// ours",
		"# ours\nversion: 1\ntools: {z: {rate_limit: {window: 6e1, max: 1.0}}}\ndefault: deny":                                      "# ours",
	} {
		parsed, _ := policy.Parse([]byte(source))
		plan, err := PlanRule(parsed.JSON(), source, subjectFor(policy.Tool{Name: "a/~b"}, tenAMinute))
		if err != nil {
			t.Fatal(err)
		}
		const want = `{"version":1,"tools":{"z":{"rate_limit":{"window":6e1,"max":1.0}},"a/~b":` + tenAMinute + `},"default":"deny"}`
		if saved, err := policy.Parse(plan.Source); err != nil || string(saved.JSON()) != want || !strings.Contains(string(plan.Source), kept) {
			t.Errorf("%v: %s %q", err, plan.Source, plan.Notes)
		}
		if plan.After != "Calls are allowed. The limit is 10 calls a minute per grant." || len(plan.Loosens) != 1 {
			t.Errorf("%q, %q", plan.After, plan.Loosens)
		}
	}
}

func TestARuleKeepsTheApproversOfThoseThatItCopies(t *testing.T) {
	t.Parallel()
	const document = `{"version":1,"default":"deny","tools":{
		"p*":{"action":"require_approval","approval":{"groups":["finance","legal"]}},"*y":{"approval":%s}}}`
	for terms, want := range map[string]string{`{"wait":1}`: `"groups":["finance","legal"]`, `{"groups":["Legal"]}`: `"groups":["legal"]`, `{"groups":["sales"]}`: "none in common"} {
		plan, err := PlanRule(fmt.Appendf(nil, document, terms), "", subjectFor(policy.Tool{Name: "pay"}, tenAMinute))
		if got := fmt.Sprint(string(children(mcp.Value(plan.Document)).Object(Tools).Get("pay")), err); !strings.Contains(got, want) {
			t.Errorf("with %s, got %s", terms, got)
		}
	}
}
