package policy_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/toolgate/toolgate/policy"
)

func TestConditionsOnWhoCalls(t *testing.T) {
	ann := policy.Grant{Owner: "Ann@acme.example", Groups: []string{"temps", "staff", "2024"}}
	// Each answer is for Ann, and then for an agent that nobody owns: yes, no or undecidable.
	for condition, want := range map[string]string{
		`user.email, op: eq, value: ANN@acme.example`:         "yn",
		`user.email, op: neq, value: ann@ACME.example`:        "n?",
		`user.email, op: in, value: [ann@Acme.example]`:       "yn",
		`user.email, op: ends_with, value: "@ACME.example"`:   "yn",
		`user.email, op: regex, value: '^[A-Z]+@acme\.\S+$'`:  "yn",
		`user.email, op: exists`:                              "yn",
		`user.groups, op: contains, value: Temps`:             "yn",
		`user.groups, op: contains, value: temp`:              "nn",
		`user.groups, op: contains, value: 2024`:              "?n",
		`user.groups, op: in, value: [legal, staff]`:          "yn",
		`user.groups, op: in, value: [legal, 2024]`:           "??",
		`user.groups, op: not_in, value: [legal, staff]`:      "ny",
		`user.groups, op: not_in, value: [legal]`:             "yy",
		`user.groups, op: eq, value: [temps, "2024", Staff]`:  "yn",
		`user.groups, op: eq, value: []`:                      "ny",
		`user.groups, op: neq, value: staff`:                  "??",
		`user.groups, op: starts_with, value: sta`:            "??",
		`"user.groups[*]", op: regex, value: '^[a-z0-9]+$'`:   "yn",
		`"user.groups[*]", op: not_in, value: [legal, sales]`: "y?",
		`server, op: in, value: [GitHub]`:                     "yy",
		`server, op: eq, value: git`:                          "nn",
	} {
		got := ""
		for _, grant := range []policy.Grant{ann, {}} {
			passes := func(list string) bool {
				p := mustParse(t, fmt.Sprintf("version: 1\ndefault: deny\ntools: {t: {%s: [{path: %s}]}}", list, condition))
				return p.Decide(policy.Call{Tool: "t", Grant: grant, Server: "github"}).Verdict == policy.Allow
			}
			got += map[[2]bool]string{{true, false}: "y", {false, true}: "n", {false, false}: "?"}[[2]bool{passes("require"), passes("deny_if")}]
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", condition, got, want)
		}
	}
}

const approvedByGroups = `version: 1
default: deny
tools:
  "p*": {approve_if: [{path: args.sum, op: gt, value: 10}], approval: {groups: [legal, Finance]}}
  "*y": {approve_if: [{path: args.abroad, op: exists}], approval: {groups: [export]}}
all_tools: {approval: {groups: [staff]}}
`

func TestEachRuleThatAsksNamesItsApprovers(t *testing.T) {
	p := mustParse(t, approvedByGroups)
	for arguments, want := range map[string]string{
		`{"sum":1}`:             "[]",
		`{"sum":11}`:            "[[finance legal] [staff]]",
		`{"sum":1,"abroad":1}`:  "[[export] [staff]]",
		`{"sum":"","abroad":1}`: "[[export] [finance legal] [staff]]",
	} {
		if got := fmt.Sprint(p.Decide(policy.Call{Tool: "pay", Arguments: []byte(arguments)}).Approvers); got != want {
			t.Errorf("%s needs %s, want %s", arguments, got, want)
		}
	}
	for change, loosens := range map[[2]string]bool{
		{"legal, ", ""}: false, {"legal, ", "sales, "}: true, {"{groups: [export]}", "{}"}: true,
		{"all_tools: {", "all_tools: {approve_if: [{path: args.x, op: exists}], "}: true,
	} {
		next := mustParse(t, strings.Replace(approvedByGroups, change[0], change[1], 1))
		if got := next.Loosenings(p, []policy.Tool{{Name: "pay"}}); len(got) > 0 != loosens {
			t.Errorf("%q loosens %v", change, got)
		}
	}
}

func TestWarningsAboutPeople(t *testing.T) {
	p := mustParse(t, `version: 1
default: deny
resources: {deny: ["file:///${user}/*"]}
all_tools:
  approval: {groups: [legal]}
  deny_if:
    - {path: args.path, op: within, value: ["/home/${user}"]}
    - {path: user.groups, op: neq, value: staff}
    - {path: user.groups, op: in, value: [staff, temsp]}
    - {path: user.groups, op: contains, value: 2024}
    - {path: grant.agent, op: eq, value: bot}
    - {path: grant.labels.team, op: eq, value: ops}
    - {path: user.email, op: eq, value: ann@acme.example}`)
	groups := []string{"staff", "temps"}
	for want, warnings := range map[string][]policy.Problem{
		"[3 7 8 10]":              p.Warnings(nil),
		"[3 5 7 8 9 10]":          p.WarningsFor(nil, policy.Audience{Groups: groups}),
		"[3 5 7 8 9 10 11 12 13]": p.WarningsFor(nil, policy.Audience{Groups: groups, Members: true, Unverified: true}),
	} {
		var lines []int
		for _, warning := range warnings {
			lines = append(lines, warning.Line)
		}
		if fmt.Sprint(lines) != want {
			t.Errorf("want warnings on lines %s, got %v", want, warnings)
		}
	}
	if !slices.Equal(p.Groups(), []string{"legal", "staff", "temsp"}) || !slices.Equal(p.MemberChosenPaths(), []string{"grant.agent", "grant.labels.team"}) {
		t.Errorf("it names %v, and members choose %v", p.Groups(), p.MemberChosenPaths())
	}
}
