package mcp

import "testing"

func TestAShapeHasNoDataAndRefusesNoMore(t *testing.T) {
	t.Parallel()
	for schema, want := range map[string]string{
		`{"type":"string","enum":["a"],"enumNames":["A"],"default":"a","examples":["a"],"description":"d"}`: `{"type":"string","description":"d"}`,
		`{"properties":{"enum":{"const":1},"default":{"items":[{"example":1}]}}}`:                           `{"properties":{"enum":{},"default":{"items":[{}]}}}`,
		`{"type":"string","oneOf":[{"const":"a","title":"A"},{"const":"b"}]}`:                               `{"type":"string"}`,
		`{"oneOf":[{"$ref":"#/$defs/a"},{"type":"object"}],"$defs":{"a":{"const":{}}}}`:                     `{"anyOf":[{"$ref":"#/$defs/a"},{"type":"object"}],"$defs":{"a":{}}}`,
		`{"oneOf":[{"type":"string"},{"type":"null"}]}`:                                                     `{"oneOf":[{"type":"string"},{"type":"null"}]}`,
		`{"not":{"enum":["a"]},"if":{"const":1},"then":{"title":"t"}}`:                                      `{"then":{"title":"t"}}`,
	} {
		got := Shape(Value(`{"name":"t","_meta":{"for":"ann"},"inputSchema":` + schema + `}`))
		if want = `{"name":"t","inputSchema":` + want + `}`; string(got) != want || string(Shape(got)) != want {
			t.Errorf("%s gave %s", schema, got)
		}
	}
	if got := Shape(Value(`{"name":"t","inputSchema":{"enum":[1],"enum":[2]}}`)); got != nil {
		t.Errorf("a schema that can be read in two ways gave %s", got)
	}
}
