package replay

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/google/uuid"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/toolgate/toolgate/internal/judge"
	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
)

const (
	maxExamples     = 3
	maxExampleBytes = 2000
	maxGroups       = 500
	effectUnknown   = "unknown"
)

// Impact is what a draft would have changed. Every call is in exactly one of the six counts.
type Impact struct {
	Summary   string    `json:"summary"`
	Since     time.Time `json:"since"`
	Until     time.Time `json:"until"`
	Calls     int       `json:"calls"`
	Denied    int       `json:"denied" doc:"Calls that were not denied, and would have been"`
	Held      int       `json:"held" doc:"Calls that needed no approval or were denied, and would have needed it"`
	Allowed   int       `json:"allowed" doc:"Calls that were denied or needed approval, and would have passed"`
	Unchanged int       `json:"unchanged"`
	Unknown   int       `json:"unknown" doc:"Calls of which the log lacks something that the draft looks at"`
	Skipped   int       `json:"skipped" doc:"Calls that a pause, an outage or a pending review stopped"`
	Groups    []Group   `json:"groups" doc:"The changed calls by rule, and the unknown ones by cause. At most 500"`
	List      *Listed   `json:"list,omitempty" doc:"The page that the request asked for"`
}

// Group is the calls that one rule would have changed in one way, or that are unknown for one cause.
type Group struct {
	Effect   string    `json:"effect" enum:"deny,approval,allow,unknown"`
	Code     string    `json:"code" doc:"The draft's decision code, or why the calls are unknown"`
	Rule     string    `json:"rule" doc:"JSON pointer into the draft, or a guardrail's name and a pointer into that"`
	Calls    int       `json:"calls"`
	Examples []Example `json:"examples"`
}

// Example is one call of a group.
type Example struct {
	DecisionID uuid.UUID       `json:"decision_id"`
	At         time.Time       `json:"at"`
	Agent      string          `json:"agent"`
	Tool       string          `json:"tool"`
	Arguments  json.RawMessage `json:"arguments" doc:"As the log has them or, if they are long, a string with their beginning"`
	Was        string          `json:"was" doc:"The logged decision code"`
	Message    string          `json:"message" doc:"What the agent would have been told, or why that is unknown"`
}

var english = message.NewPrinter(language.BritishEnglish)

// Calls spells a number of calls, as in "52,310 calls".
func Calls(n int) string {
	if n == 1 {
		return "1 call"
	}
	return Number(n) + " calls"
}

// Number groups a number's digits.
func Number(n int) string { return english.Sprintf("%d", n) }

type groupKey struct{ effect, code, rule string }

type reporter struct {
	Impact
	groups map[groupKey]*Group
	lister *lister
	// draft is set if a guardrail is being replayed.
	draft *judge.Guardrail
}

func newReporter(selection Selection) *reporter {
	return &reporter{Impact: Impact{Since: selection.Since, Until: selection.Until}, groups: map[groupKey]*Group{}}
}

// count adds to one of the report's counts, unless the call is from before the period.
func (r *reporter) count(call *store.PastCall, into *int, n int) bool {
	if call.At.Before(r.Since) {
		return false
	}
	r.Calls, *into = r.Calls+n, *into+n
	return true
}

func (r *reporter) skip(call *store.PastCall) { r.count(call, &r.Skipped, call.Count) }

func (r *reporter) unknown(call *store.PastCall, caller *judge.Caller, doubt Doubt, n int) {
	if r.count(call, &r.Unknown, n) {
		r.group(groupKey{effectUnknown, string(doubt), ""}, call, caller, doubtMessages[doubt], n)
	}
}

func (r *reporter) add(call *store.PastCall, caller *judge.Caller, verdict judge.Verdict, n int) {
	into := &r.Allowed
	switch verdict.Verdict {
	case loggedVerdict(call):
		r.count(call, &r.Unchanged, n)
		return
	case policy.Deny:
		into = &r.Denied
	case policy.Approval:
		into = &r.Held
	}
	rule := verdict.QualifiedRule()
	if r.draft != nil {
		if rule = ""; verdict.Guardrail != nil {
			rule = verdict.Rule
		}
	}
	if r.count(call, into, n) {
		r.group(groupKey{string(verdict.Verdict), string(verdict.Code), rule}, call, caller, verdict.Message, n)
	}
}

func (r *reporter) group(key groupKey, call *store.PastCall, caller *judge.Caller, message string, n int) {
	r.lister.add(key, call, n, func() Example { return newExample(call, caller, message) })
	group := r.groups[key]
	if group == nil {
		if len(r.groups) == maxGroups {
			return
		}
		group = &Group{Effect: key.effect, Code: key.code, Rule: key.rule}
		r.groups[key] = group
	}
	group.Calls += n
	// One rule, such as the default, may cover many tools. Another tool says more than a repeat.
	if len(group.Examples) == maxExamples {
		last := group.Examples[maxExamples-1].Tool
		switch {
		case slices.ContainsFunc(group.Examples, func(e Example) bool { return e.Tool == call.Tool }):
			return
		case last == group.Examples[0].Tool || last == group.Examples[1].Tool:
			group.Examples = group.Examples[:maxExamples-1]
		case group.Examples[0].Tool == group.Examples[1].Tool:
			group.Examples = slices.Delete(group.Examples, 1, 2)
		default:
			return
		}
	} else if len(group.Examples) > 0 && group.Examples[len(group.Examples)-1].DecisionID == call.ID {
		return
	}
	group.Examples = append(group.Examples, newExample(call, caller, message))
}

func newExample(call *store.PastCall, caller *judge.Caller, message string) Example {
	arguments := bytes.Clone(call.Arguments)
	if len(arguments) > maxExampleBytes {
		arguments = mcp.String(store.CleanText(cmp.Or(mcp.Text(arguments), string(arguments)), maxExampleBytes))
	}
	return Example{call.ID, call.At.UTC(), caller.AgentName, call.Tool, arguments, call.Code, store.CleanText(message, maxExampleBytes)}
}

var effectOrder = []string{string(policy.Deny), string(policy.Approval), string(policy.Allow), effectUnknown}

func (r *reporter) finish() Impact {
	report := r.Impact
	report.Groups, report.List = []Group{}, r.lister.finish(r.Since, r.Until)
	for _, group := range r.groups {
		report.Groups = append(report.Groups, *group)
	}
	slices.SortFunc(report.Groups, func(a, b Group) int {
		return cmp.Or(cmp.Compare(slices.Index(effectOrder, a.Effect), slices.Index(effectOrder, b.Effect)),
			cmp.Compare(b.Calls, a.Calls), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Code, b.Code))
	})
	report.Summary = report.summarise()
	return report
}

func (r Impact) summarise() string {
	if r.Calls == 0 {
		return "The log has no such calls to replay."
	}
	summary := "Would have denied " + Number(r.Denied) + " of " + Calls(r.Calls) + "."
	if r.Denied+r.Held+r.Allowed+r.Unknown == 0 {
		summary = "Would have changed nothing in " + Calls(r.Calls) + "."
	}
	for _, part := range []struct {
		calls int
		says  string
	}{
		{r.Held, " would have needed approval."},
		{r.Allowed, " that did not simply pass would have been allowed."},
		{r.Unknown, " cannot be judged from the log."},
		{r.Skipped, " met a pause, an outage or a pending review."},
	} {
		if part.calls > 0 {
			summary += " " + Calls(part.calls) + part.says
		}
	}
	return summary
}

// Progress says how far a pass over the log has come.
type Progress struct {
	Read  int `json:"read" doc:"Calls read so far"`
	Total int `json:"total" doc:"An estimate"`
}

func (p Progress) String() string { return "Read " + Number(p.Read) + " of about " + Calls(p.Total) }
