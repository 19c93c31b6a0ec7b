package policy_test

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/toolgate/toolgate/policy"
)

// everyField is cut into small documents, so that a mutation is seldom masked by another fault.
var everyField = []string{
	`"$schema": "s", "description": "d", "hide": ["a*"], "hide_denied": true, "on_outage": "Allow"`,
	`"resources": {"allow": ["file:///a/*"], "deny": ["b"]}, "prompts": {"allow": ["p"]}`,
	`"categories": {"read": {}}, "all_tools": {"reason": "r", "rate_limit": {"max": 1, "window": 60}}`,
	`"tools": {"t*": {"action": "require_approval", "validate_arguments": true, "approval": {"wait": 45, "expires": 3600, "by_owner": true}}}`,
	`"tools": {"t": {"require": [{"conditions": [{"path": "args.a[*].b", "op": "lte", "value": 5, "optional": true}], "on_deny": "m"}]}}`,
	`"tools": {"t": {"deny_if": [{"path": "grant.labels.team", "op": "in", "value": ["a"]}], "approve_if": [{"path": "args.a", "op": "exists"}]}}`,
	`"tools": {"t": {"require": [{"path": "args.p", "op": "within", "value": ["/data"]}, {"path": "args.u", "op": "host_in", "value": ["example.com"]}]}}`,
	`"tools": {"t": {"require": [{"path": "args.q", "op": "sql_read_only", "value": "MySQL"}]}}`,
	`"tools": {"t": {"marks": [{"name": "m", "ttl": 60, "when": [{"path": "marks[*]", "op": "eq", "value": "n"}]}]}}`,
	`"tools": {"t": {"require": [{"expr": "args.a", "on_deny": "m"}], "deny_if": [{"conditions": [{"expr": "args.b"}]}]}}`,
	`"tools": {"t": {"redact": {"results": ["secrets", "PII"], "arguments": []}}}`,
	`"tools": {"t": {"require": [{"path": "args[\"a.b\"]", "op": "regex", "value": "^a$"}]}}`,
	`"tools": {"t": {"limits": [{"counter": "c", "max": 2.5, "window": "day", "reset": "calendar", "scope": "global", "increment": 2, "on_deny": "m"}]}}`,
	`"tools": {"t": {"limits": [{"counter": "c", "max": 9, "window": 90, "increment_from": "args.n", "refund_on_error": true,
		"when": [{"path": "args.k", "op": "eq", "value": "x"}]}]}}`,
}

func withHeader(fields string) string { return `{"version": "1", "default": "deny", ` + fields + `}` }

func decodeJSON(t *testing.T, text string) any {
	t.Helper()
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return value
}

func editorSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("urn:policy", decodeJSON(t, string(policy.JSONSchema()))); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("urn:policy")
}

func TestSchemaAndParserOnKnownDocuments(t *testing.T) {
	t.Parallel()
	schema := editorSchema(t)
	check := func(fields string, wantSchema, wantParser bool) {
		t.Helper()
		document := withHeader(fields)
		_, parseErr := policy.Parse([]byte(document))
		if schemaErr := schema.Validate(decodeJSON(t, document)); (schemaErr == nil) != wantSchema || (parseErr == nil) != wantParser {
			t.Errorf("%s\nschema: %v\nparser: %v", document, schemaErr, parseErr)
		}
	}
	for _, fields := range everyField {
		check(fields, true, true)
	}
	for _, fields := range []string{
		`"tool": {}`, `"all_tools": {"action": "allow"}`, `"categories": {"risky": {}}`,
		`"tools": {"t": {"marks": [{"name": "m", "ttl": 0}]}}`, `"tools": {"t": {"redact": {"results": ["names"]}}}`,
		`"tools": {"t": {"require": [{"conditions": []}]}}`,
		`"tools": {"t": {"require": [{"path": "args.a", "op": "eq", "value": null}]}}`,
		`"tools": {"t": {"require": [{"path": "args.a", "op": "gt", "value": "1"}]}}`,
		`"tools": {"t": {"limits": [{"counter": "c", "max": 1, "window": 1, "increment": 1, "increment_from": "args.n"}]}}`,
		`"tools": {"t": {"limits": [{"counter": "c", "max": 1, "window": 1, "increment_from": "args.n[*]"}]}}`,
	} {
		check(fields, false, false)
	}
	// Only the parser can see these.
	check(`"default": "allow"`, true, false)
	check(`"tools": {"t": {"require": [{"path": "args.a", "op": "regex", "value": "("}]}}`, true, false)
}

// objectsIn returns every object in a decoded document, in a fixed order.
func objectsIn(value any) (objects []map[string]any) {
	switch value := value.(type) {
	case map[string]any:
		objects = append(objects, value)
		for _, key := range slices.Sorted(maps.Keys(value)) {
			objects = append(objects, objectsIn(value[key])...)
		}
	case []any:
		for _, item := range value {
			objects = append(objects, objectsIn(item)...)
		}
	}
	return objects
}

func TestSchemaAndParserAgreeOnMutations(t *testing.T) {
	t.Parallel()
	schema, random := editorSchema(t), rand.New(rand.NewPCG(3, 7))
	keys := []string{"marks", "redact", "Action", "other", " "}
	for _, object := range objectsIn(decodeJSON(t, "["+withHeader(strings.Join(everyField, "}, {"))+"]")) {
		keys = append(keys, slices.Sorted(maps.Keys(object))...)
	}
	values := strings.Fields(`null true false 0 1 -1 1.5 60 1e9 1e12 "" "1" "x" "/x" [] {} ["x"] ["/x"] [""] [1] [null] [{}] {"x":1}
		"allow" "DENY" "require_approval" "Week" "weeks" "rolling" "session" "owner" "eq" "NEQ" "not_in" "gt" "contains" "ends_with" "exists"
		"within" "host_in" "args" "args." "args.a[0]" "args.a[*]" "args.a[]x]" "grant.owner" "grant.labels" "grant.id" "marks"`)
	accepted, faults := 0, 0
	const rounds = 10_000
	for range rounds {
		document := decodeJSON(t, withHeader(everyField[random.IntN(len(everyField))]))
		objects := objectsIn(document)
		object, choices := objects[random.IntN(len(objects))], keys
		if len(object) > 0 && random.IntN(4) > 0 {
			choices = slices.Sorted(maps.Keys(object))
		}
		key := choices[random.IntN(len(choices))]
		if object[key] = decodeJSON(t, values[random.IntN(len(values))]); random.IntN(12) == 0 {
			delete(object, key)
		}
		text, err := json.Marshal(document)
		if err != nil {
			t.Fatal(err)
		}
		_, parseErr := policy.Parse(text)
		if parseErr != nil && strings.Contains(parseErr.Error(), "at its line") {
			continue // a schema cannot read CEL
		}
		if schemaErr := schema.Validate(document); (schemaErr == nil) != (parseErr == nil) {
			t.Errorf("%s\nschema: %v\nparser: %v", text, schemaErr, parseErr)
			if faults++; faults == 20 {
				t.FailNow()
			}
		} else if parseErr == nil {
			accepted++
		}
	}
	if accepted < rounds/10 || accepted > rounds*9/10 {
		t.Errorf("%d of %d mutations were valid, which tests one side too little", accepted, rounds)
	}
}

func TestSchemaDescribesEveryField(t *testing.T) {
	t.Parallel()
	for _, object := range objectsIn(decodeJSON(t, string(policy.JSONSchema()))) {
		if object["additionalProperties"] != false {
			continue
		}
		for name, field := range object["properties"].(map[string]any) {
			if field.(map[string]any)["description"] == nil {
				t.Errorf("%s has no description", name)
			}
		}
	}
}
