package judge

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomDocument(random *rand.Rand) []byte {
	condition := func() string {
		return pick(random, `{"path": "args.n", "op": "gt", "value": 5}`, `{"path": "args.to", "op": "contains", "value": "@"}`,
			`{"path": "args.to", "op": "contains", "value": "REDACTED"}`, `{"path": "marks", "op": "contains", "value": "seen"}`, `{"path": "args.to", "op": "exists", "value": true}`)
	}
	rule := func(actions ...string) string {
		parts := []string{pick(random, append(actions, marking)...)}
		for _, part := range []string{`"require": [%s]`, `"deny_if": [%s]`, `"approve_if": [%s]`} {
			if random.IntN(5) == 0 {
				parts = append(parts, fmt.Sprintf(part, condition()))
			}
		}
		if random.IntN(3) == 0 {
			parts = append(parts, `"redact": {"arguments": ["`+pick(random, "pii", "secrets")+`"]}`)
		}
		if random.IntN(4) == 0 {
			parts = append(parts, fmt.Sprintf(`"limits": [{"counter": "n", "window": "hour", "max": %d, "increment_from": "args.n"}]`, 1+random.IntN(9)))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return fmt.Appendf(nil, `{"version": "1", "default": %q, "hide": [%q], "all_tools": %s, "tools": {"a": %s, "b*": %s}}`,
		pick(random, "allow", "allow", "deny"), pick(random, "c", "x", "y"), rule(), rule(allow, allow, approval), rule(allow, allow, approval))
}

func TestAddingAGuardrailLetsNothingMoreThrough(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(22, 1))
	strictness := map[policy.Verdict]int{policy.Allow: 0, policy.Approval: 1, policy.Deny: 2}
	seen := map[[2]policy.Verdict]int{}
	for range 600 {
		documents := [][]byte{randomDocument(random)}
		own, err := policy.Parse(documents[0])
		var rows []store.Guardrail
		for range 1 + random.IntN(3) {
			documents = append(documents, randomDocument(random))
			rows = append(rows, store.Guardrail{ID: uuid.New(), Document: documents[len(documents)-1]})
		}
		all, guardrailErr := ParseGuardrails(rows)
		if err != nil || guardrailErr != nil {
			t.Fatal(err, guardrailErr)
		}
		added := random.IntN(len(all))
		fewer := append(append(Guardrails{}, all[:added]...), all[added+1:]...)
		for range 10 {
			call := Call{Subject: mcp.SubjectTool, Method: mcp.MethodCallTool, Name: pick(random, "a", "b1", "c")}
			call.Arguments = mcp.Value(fmt.Sprintf(`{"n": %s, "to": %q}`, pick(random, "1", "3", "8", `"8"`), pick(random, "ann", "ann@example.com", "ghp_"+strings.Repeat("a1B2", 9))))
			marked := random.IntN(2) == 0
			passes := func(guardrails Guardrails, approved bool) bool {
				caller, state := &Caller{Access: ImaginaryGrant("grant")}, newState()
				if caller.Policies, state.approves = guardrails.Stack(own, caller.Access), approved; marked {
					state.marks = []string{"seen"}
				}
				return caller.Judge(call, state).Allowed()
			}
			// A held call meets its limits only once it is approved.
			judge := func(guardrails Guardrails) policy.Verdict {
				switch {
				case passes(guardrails, false):
					return policy.Allow
				case passes(guardrails, true):
					return policy.Approval
				}
				return policy.Deny
			}
			before, after := judge(fewer), judge(all)
			if seen[[2]policy.Verdict{before, after}]++; strictness[after] < strictness[before] {
				t.Fatalf("%s %s went from %s to %s when guardrail %d was added to %s", call.Name, call.Arguments, before, after, added, documents)
			}
		}
	}
	if len(seen) != 6 {
		t.Errorf("not every way of tightening was tried: %v", seen)
	}
}
