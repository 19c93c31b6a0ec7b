package replay_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/internal/replay"
	"github.com/toolgate/toolgate/internal/risk"
	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
)

var (
	monday = time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)
	grants = []store.Access{{GrantID: uuid.UUID{1}, GrantName: "first"}, {GrantID: uuid.UUID{2}, GrantName: "second"}}
	tools  = []store.Tool{accepted("get_a", policy.CategoryRead), accepted("get/\"b\" //", policy.CategoryRead), accepted("put", policy.CategoryWrite),
		accepted("run", policy.CategoryExecute), accepted("drop", policy.CategoryDestructive)}
)

func accepted(name string, category policy.Category) store.Tool {
	definition := fmt.Appendf(nil, `{"name":%s,"inputSchema":{"type":"object"}}`, []byte(mcp.String(name)))
	return store.Tool{Name: name, Status: store.ToolAccepted, Category: category, Definition: definition, AcceptedDefinition: definition,
		Assessment: risk.Assessment{Name: name}.As(category)}
}

func logged(after time.Duration, tool, arguments string) store.PastCall {
	return store.PastCall{ID: uuid.New(), GrantID: grants[0].GrantID, At: monday.Add(after), Method: mcp.MethodCallTool, Tool: tool,
		Arguments: []byte(arguments), Decision: "allow", Code: "allowed", Outcome: store.OutcomeOK, Count: 1}
}

func feed(t *testing.T, add func(*store.PastCall) error, calls []store.PastCall) {
	t.Helper()
	for _, call := range calls {
		if err := add(&call); err != nil {
			t.Fatal(err)
		}
	}
}

func learn(t *testing.T, calls []store.PastCall) replay.Proposal {
	t.Helper()
	learner := replay.NewLearner(replay.Selection{}, tools)
	feed(t, learner.Add, calls)
	proposal, err := learner.Propose()
	if err != nil {
		t.Fatal(err)
	}
	return proposal
}

func run(t *testing.T, document string, calls ...store.PastCall) replay.Impact {
	t.Helper()
	draft, err := policy.Parse([]byte(document))
	if err != nil {
		t.Fatal(err)
	}
	r := replay.New(draft, nil, replay.Selection{Since: monday}, replay.Server{Tools: tools, Callers: grants})
	feed(t, r.Add, calls)
	return r.Report()
}

// Each kind of argument has usual values, and then some that a careless bound would deny.
var argumentKinds = [][2][]string{
	{{`1`, `250`, `0.5`, `0`}, {`-3`, `1e-400`, `"7"`, `-0.00001`, `123456789012345678901234567890`, `"[masked]"`}},
	{{`"red"`, `"green"`, `""`}, {`"[masked]"`, `7`, `"\u0000"`, `"a\"b"`}},
	{{`"/data/a/x"`, `"/data/a/y"`, `"/srv"`}, {`"/data/../etc"`, `"/"`, `"/database"`, `"data"`, `"/data/%2e"`, `"/a*/b"`, `"//srv//"`}},
	{{`"https://a.example/x"`, `"http://B.example:80"`}, {`"https://a.example@c.example"`, `"https://0x7f.1"`, `"https://a.example./"`, `"https://a.example/a b"`}},
	{{`true`}, {`false`, `"true"`}},
	{{`["a","b"]`, `["a"]`}, {`[]`, `[null]`, `"a"`, `[["a"]]`, `[1]`}},
	{{`{"k":1}`, `{"k":2}`}, {`{"K":1}`, `{"\u212a":1}`, `{}`, `[]`, `{"[masked] 1":1}`}},
	{{`[{"k":"a"},{"k":"b"}]`}, {`[{}]`, `[3]`, `[{"k":"a","K":"b"}]`}},
}

func TestALearnedPolicyDeniesNoneOfItsCalls(t *testing.T) {
	t.Parallel()
	operators := map[string]bool{}
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 2))
		pace, odd, quirk := pick(random, time.Second, time.Minute, time.Hour), pick(random, 4, 100, 1e6), random.IntN(99)
		var calls []store.PastCall
		for after := time.Duration(0); len(calls) < 400; after += time.Duration(random.Int64N(int64(pace))) {
			var members []string
			for i, kind := range argumentKinds {
				value := pick(random, kind[0]...)
				if random.IntN(int(odd)) == 0 {
					value = pick(random, kind[1][quirk%len(kind[1])], "null")
				}
				members = append(members, fmt.Sprintf(`"%s%d":%s`, []string{"v", "a.b "}[i%2], i, value))
			}
			call := logged(after, pick(random, tools...).Name, "{"+strings.Join(members[random.IntN(2):], ",")+"}")
			switch call.GrantID = pick(random, grants...).GrantID; random.IntN(4) {
			case 0:
				call.Method, call.Tool = "resources/read", fmt.Sprintf("file:///Docs/%d/%d%s", random.IntN(3), random.IntN(900), pick(random, "", "?a=/b", "#c"))
			case 1:
				if quirk < 30 {
					call.Method, call.Tool = "resources/read", fmt.Sprint("https://a.example/", len(calls))
				} else {
					call.Method, call.Tool = "prompts/get", pick(random, "review", "Review")
				}
			}
			calls = append(calls, call)
		}
		proposal := learn(t, calls)
		report := run(t, proposal.Source, calls...)
		if proposal.Calls != len(calls) || report.Calls != len(calls) || report.Unknown != 0 {
			t.Fatalf("seed %d: learned from %d calls. %s", seed, proposal.Calls, report.Summary)
		}
		for _, group := range report.Groups {
			if group.Rule != "/tools/run/limits/0" && (group.Rule != "/tools/drop" || group.Effect != "approval") {
				t.Fatalf("seed %d: %s by %s: %s\n%s", seed, group.Effect, group.Rule, group.Examples[0].Message, proposal.Source)
			}
		}
		for _, op := range gjson.GetBytes(proposal.Document, "tools.put.require.#.op").Array() {
			operators[op.Str] = true
		}
	}
	if len(operators) != 6 {
		t.Errorf("the bounds used only %v", operators)
	}
}

func TestWhatIsLearned(t *testing.T) {
	t.Parallel()
	var calls []store.PastCall
	for i := range 40 {
		calls = append(calls, logged(time.Duration(i)*time.Second, "put", fmt.Sprintf(
			`{"amount":%d,"issue_id":%d,"note":"n%d","path":"/srv/site/%d/index","state":"s%d","url":"https://a.example/%d"}`, i*3, i, i, i, i%2, i)))
	}
	denied := logged(time.Minute, "get_a", "{}")
	denied.Decision, denied.Count = "deny", 9
	proposal := learn(t, append(calls, denied, logged(time.Minute, "drop", `{"n":1}`), logged(time.Minute, "run", "{}"), logged(time.Minute, "unlisted", "{}")))

	const want = `{"drop":{"action":"require_approval","limits":[{"counter":"drop_calls","window":"minute","max":10}]},` +
		`"put":{"require":[{"path":"args.amount","op":"gte","value":0},{"path":"args.amount","op":"lte","value":500},` +
		`{"path":"args.path","op":"within","value":["/srv/site"]},{"path":"args.state","op":"in","value":["s0","s1"]},` +
		`{"path":"args.url","op":"host_in","value":["a.example"]}],"limits":[{"counter":"put_calls","window":"minute","max":100}]},` +
		`"run":{"limits":[{"counter":"run_rate","window":"minute","max":10,"scope":"grant"},{"counter":"run_calls","window":"minute","max":10}]}}`
	if got := gjson.GetBytes(proposal.Document, "tools|@ugly").Raw; got != want {
		t.Errorf("learned %s\nwant    %s", got, want)
	}
	if !strings.Contains(proposal.Source, `"run": { // 1 call. At most 10 calls a minute, as recommended`) {
		t.Errorf("the recommended limit is not stated in %s", proposal.Source)
	}
	if proposal.Calls != 42 || proposal.Refused != 9 || proposal.LeftOut != 1 || !strings.Contains(proposal.Source, `"put": { // 40 calls`) {
		t.Errorf("%d calls, %d refused and %d left out, in %s", proposal.Calls, proposal.Refused, proposal.LeftOut, proposal.Source)
	}
}

func TestTimePassesInAReplay(t *testing.T) {
	t.Parallel()
	slowFailure, slowRead, flood := logged(0, "get_a", "{}"), logged(0, "put", "{}"), logged(0, "get_a", "{}")
	slowFailure.Outcome, slowFailure.DurationMS, slowRead.DurationMS = store.OutcomeToolError, 5000, 5000
	flood.Decision, flood.Code, flood.Outcome, flood.Count = "deny", "denied", store.OutcomeRefused, 1000
	at := func(seconds int) store.PastCall { return logged(time.Duration(seconds)*time.Second, "get_a", "{}") }
	const oneAMinute = `"limits":[{"counter":"n","window":"minute","max":1,"refund_on_error":true}]`
	for name, c := range map[string]struct {
		rule  string
		calls []store.PastCall
		want  [4]int // denied, allowed, unchanged, unknown
	}{
		"a window lapses":                     {oneAMinute, []store.PastCall{at(0), at(59), at(62)}, [4]int{1, 0, 2, 0}},
		"calls before the period still count": {oneAMinute, []store.PastCall{at(-5), at(5)}, [4]int{1, 0, 0, 0}},
		"a refund comes at the call's end":    {oneAMinute, []store.PastCall{slowFailure, at(4), at(6)}, [4]int{1, 0, 2, 0}},
		"a mark lasts from the call's end":    {`"deny_if":[{"path":"marks","op":"contains","value":"m"}]`, []store.PastCall{slowRead, at(14), at(16)}, [4]int{1, 0, 2, 0}},
		"a masked key may be the path's":      {`"deny_if":[{"path":"args[\"ann@example.com\"]","op":"exists"}]`, []store.PastCall{logged(0, "get_a", `{"[masked] 1":1}`)}, [4]int{0, 0, 0, 1}},
		"each call of a flood is charged":     {oneAMinute, []store.PastCall{flood}, [4]int{0, 1, 999, 0}},
		"a flood has one call's arguments":    {`"deny_if":[{"path":"args.n","op":"exists"}]`, []store.PastCall{flood}, [4]int{0, 1, 0, 999}},
	} {
		r := run(t, `{"version":"1","default":"deny","tools":{"put":{"marks":[{"name":"m","ttl":10}]},"get_a":{`+c.rule+`}}}`, c.calls...)
		if got := [4]int{r.Denied, r.Allowed, r.Unchanged, r.Unknown}; got != c.want {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}

func TestAReplayReadsBackAsFarAsAMarkLasts(t *testing.T) {
	t.Parallel()
	// The path is spelt with an escape, as JSON allows.
	draft, err := policy.Parse([]byte(`{"version":"1","default":"allow","tools":{"get_a":{"marks":[{"name":"m","ttl":604800}]},
		"put":{"deny_if":[{"path":"\u006darks","op":"contains","value":"m"}]}}}`))
	if err != nil {
		t.Fatal(err)
	}
	if scan := replay.New(draft, nil, replay.Selection{Since: monday}, replay.Server{Tools: tools, Callers: grants}).Scan(); !scan.Since.Equal(monday.AddDate(0, 0, -7)) || !scan.Surroundings {
		t.Errorf("it reads %+v", scan)
	}
}

func TestAReplayKeepsOnlySoManyCounters(t *testing.T) {
	t.Parallel()
	draft, err := policy.Parse([]byte(`{"version":"1","default":"allow","all_tools":{"limits":[{"counter":"n","window":"minute","max":1,"scope":"session"}]}}`))
	if err != nil {
		t.Fatal(err)
	}
	for apart, want := range map[time.Duration]error{time.Microsecond: replay.ErrTooManyCounters, time.Second: nil} {
		r, call := replay.New(draft, nil, replay.Selection{Since: monday}, replay.Server{Tools: tools, Callers: grants}), logged(0, "get_a", "{}")
		var err error
		for n := 0; n < 101_000 && err == nil; n++ {
			call.At, call.Session = call.At.Add(apart), fmt.Sprint(n)
			err = r.Add(&call)
		}
		if !errors.Is(err, want) {
			t.Errorf("sessions %s apart: got %v, want %v", apart, err, want)
		}
	}
}
