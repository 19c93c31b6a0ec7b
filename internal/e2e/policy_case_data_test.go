package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/toolgate/toolgate/policy"
)

// policyCase is a policy with calls and their codes, or with a word from the error that refuses it.
type policyCase struct {
	Name, Invalid string
	Policy        json.RawMessage
	Tools         []json.RawMessage
	Calls         []expectedCall
}

type expectedCall struct {
	Call caseCall
	Want policy.Code
}

type caseCall struct {
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	At        time.Time       `json:"at,omitzero"`
	Grant     string          `json:"grant,omitempty"`
	Session   string          `json:"session,omitempty"`
	Owner     string          `json:"owner,omitempty"`
	Groups    []string        `json:"groups,omitempty"`
}

func readData[T any](t *testing.T, path string) (items []T) {
	t.Helper()
	document := must(policy.ReadDocument(must(os.ReadFile(path))(t)))(t)
	if err := json.Unmarshal(document.JSON(), &items); err != nil || len(items) == 0 {
		t.Fatalf("%s has no cases: %v", path, err)
	}
	return items
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

type conditionCase struct {
	Condition                         json.RawMessage
	Holds, Fails, Undecidable, Waived []json.RawMessage
}

// expand puts the condition in each place where one can stand.
func (c conditionCase) expand() policyCase {
	expanded := policyCase{Name: string(c.Condition), Policy: fmt.Appendf(nil, `{"version": 1, "default": "deny", "tools": {
		"require": {"require": [%[1]s]}, "deny_if": {"deny_if": [%[1]s]}, "approve_if": {"approve_if": [%[1]s]},
		"when": {"limits": [{"counter": "c", "window": "day", "max": 0, "when": [%[1]s]}]}}}`, c.Condition)}
	add := func(all []json.RawMessage, passesRequire, triggers bool) {
		for _, arguments := range all {
			expect := func(tool string, refused bool, code policy.Code) {
				if !refused {
					code = policy.CodeAllowed
				}
				expanded.Calls = append(expanded.Calls, expectedCall{caseCall{Tool: tool, Arguments: arguments}, code})
			}
			expect("require", !passesRequire, "require_failed")
			expect("deny_if", triggers, "deny_if_matched")
			expect("approve_if", triggers, "approval_pending")
			expect("when", triggers, "rate_limited")
		}
	}
	add(c.Holds, true, true)
	add(c.Fails, false, false)
	add(c.Undecidable, false, true)
	add(c.Waived, true, false)
	return expanded
}

// policyCases returns the project's cases, or those in the file that TOOLGATE_TEST_POLICY_CASES names.
func policyCases(t *testing.T) []policyCase {
	if path := os.Getenv("TOOLGATE_TEST_POLICY_CASES"); path != "" {
		return readData[policyCase](t, path)
	}
	cases := append(readData[policyCase](t, "testdata/policies.yaml"), readData[policyCase](t, "testdata/expressions.yaml")...)
	for _, c := range readData[conditionCase](t, "testdata/conditions.yaml") {
		cases = append(cases, c.expand())
	}
	return cases
}
