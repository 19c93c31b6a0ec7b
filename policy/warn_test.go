package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/toolgate/toolgate/policy"
)

func TestWarnings(t *testing.T) {
	t.Parallel()
	schema := policy.NewSchema([]byte(`{"properties":{"amount":{},"note":{},"items":{"items":{"properties":{"id":{}},"required":["id"]}}},"required":["amount","items"]}`))
	tools := []policy.Tool{{Name: "get", Category: policy.CategoryRead, Schema: schema}, {Name: "drop", Category: policy.CategoryDestructive}}
	require := func(conditions ...string) string {
		return "tools: {get: {require: [{path: args." + strings.Join(conditions, "}, {path: args.") + "}]}}"
	}
	const perSession = "tools: {get: {rate_limit: {max: 1, window: 60}}}"
	for document, want := range map[string]string{
		"tools: {get: {}}": "",
		"tools: {gte: {}}": `no tool that matches "gte". Did you mean "get"?`,
		"hide: [x*]":       `no tool that matches "x*"`,

		require("amuont, op: exists"):                     "no argument args.amuont. Did you mean \"amount\"?",
		require("items.0.id, op: exists"):                 "",
		require("note, op: neq, value: x"):                "args.note is optional",
		require("note, op: eq, value: x, optional: true"): "",

		require("amount, op: regex, value: 'a+'"):      "not anchored",
		require("amount, op: regex, value: '^a|b$'"):   "not anchored",
		require("amount, op: regex, value: '^(a|b)$'"): "",

		require("amount, op: gt, value: 5", "amount, op: lte, value: 5"):     "can never pass",
		require("amount, op: gte, value: 5", "amount, op: lte, value: 5"):    "",
		require("amount, op: gt, value: 5", "amount, op: lt, value: 5.001"):  "",
		require("amount, op: in, value: [a, b]", "amount, op: eq, value: c"): "can never pass",

		"tools: {get: {limits: [{counter: n, window: day, max: 0}]}}":              "No call can ever pass",
		"tools: {get: {action: deny, deny_if: [{path: args.amount, op: exists}]}}": "never apply",
		"tools: {get: {}}\nhide: [g*]":                                             "never applies",
		"tools: {g*: {action: deny}, ge*: {}}":                                     "never applies",
		"tools: {g*: {action: deny}, get: {}}":                                     `overrides the glob "g*"`,
		"tools: {get: {}}\ncategories: {read: {action: deny}}":                     "overrides the category read",
		"tools: {'*': {}}": "drop (destructive) is left open",
		"tools: {'*': {}}\ncategories: {destructive: {action: require_approval}}": "",
		perSession: "reconnecting starts a new count",
		perSession + "\nall_tools: {limits: [{counter: n, window: day, max: 9, scope: agent}]}": "",
	} {
		warnings := mustParse(t, "version: 1\ndefault: deny\n"+document).Warnings(tools)
		if want == "" && len(warnings) > 0 || want != "" && (len(warnings) != 1 || warnings[0].Line < 3 || !strings.Contains(fmt.Sprint(warnings), want)) {
			t.Errorf("%s warns %v, want %q", document, warnings, want)
		}
	}
}
