package policy_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/toolgate/toolgate/policy"
)

func TestArgumentsAreValidated(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(file, []byte(`{}`), 0o600); err != nil {
		t.Fatal(err)
	}
	const (
		draft7    = `"$schema":"http://json-schema.org/draft-07/schema#",`
		integer   = `{"properties":{"n":{"type":"integer"}},"required":["n"]}`
		lookahead = `{"properties":{"s":{"pattern":"^(?!x)","minLength":2}}}`
		exploding = `"properties":{"a":{"$ref":"#/definitions/a"}},"definitions":{"a":{"allOf":[{"items":{"$ref":"#/definitions/a"}},{"items":{"$ref":"#/definitions/a"}}]}}}`
		ask, skip = `{validate_arguments: true}`, `{validate_arguments: false}`
	)
	deep := `{"a":` + strings.Repeat("[", 60) + strings.Repeat("]", 60) + `}`
	for _, c := range []struct{ rule, schema, arguments, want string }{
		{`{}`, integer, `{"n":1.0}`, ""},
		{`{}`, integer, ``, "missing property 'n'"},
		{`{}`, integer, `{"n":1e999999999}`, "args.n is a number with too many digits"},
		{skip, integer, `{"n":"x"}`, ""},
		{skip + `, "*": ` + ask, integer, `{"n":"x"}`, "args.n: got string"},
		{`{}`, `{"properties":{"l":{"prefixItems":[{"type":"string"}]}}}`, `{"l":[1]}`, "args.l[0]: got number"},
		{`{}`, `{` + draft7 + `"properties":{"l":{"items":[{"type":"string"}]}}}`, `{"l":[1]}`, "args.l[0]: got number"},
		{`{}`, `{"properties":{"l":{"items":[{"type":"string"}]}}}`, `{"l":[1]}`, "args.l[0]: got number"},
		{ask, lookahead, `{"s":"xx"}`, ""},
		{ask, lookahead, `{"s":"x"}`, "args.s: minLength"},
		{`{}`, `{"type":7}`, `{}`, ""},
		{ask, `{"type":7}`, `{}`, "no usable input schema"},
		{ask, `{"$ref":"file://` + file + `"}`, `{}`, "no usable input schema"},
		{`{}`, `{` + exploding, deep, "take too long"},
		{`{}`, `{` + draft7 + exploding, deep, "take too long"},
	} {
		tool := policy.Tool{Category: policy.CategoryExecute, Schema: policy.NewSchema([]byte(c.schema))}
		got := mustParse(t, "version: 1\ndefault: deny\ntools: {t*: "+c.rule+"}").Decide(policy.Call{Tool: "t", Known: tool, Arguments: []byte(c.arguments)})
		if refused := got.Code == policy.CodeInvalidArguments; refused != (c.want != "") || !strings.Contains(got.Message, c.want) {
			t.Errorf("%s with %s against %s: %s %q, want %q", c.rule, c.arguments, c.schema, got.Code, got.Message, c.want)
		}
	}
	for schema, want := range map[string]string{integer: "", lookahead: `"^(?!x)" is not valid RE2`, `{"type":7}`: "cannot be validated"} {
		if got := strings.Join(policy.NewSchema([]byte(schema)).Warnings(), ""); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s warns %q, want %q", schema, got, want)
		}
	}
}
