package policy

import (
	"encoding/json"
	"testing"
)

// FuzzPath holds the path reader, which works on text, to what a decoded tree gives.
func FuzzPath(f *testing.F) {
	f.Add(`args.items[*].id`, `{"items":[{"id":1},{"ID":2},null,3]}`)
	f.Add(`args["a.b"][0]`, `{"a\u002eb":[["x"]]}`)
	f.Add(`grant.labels.team`, `{}`)
	f.Fuzz(func(t *testing.T, text, arguments string) {
		p, ok := parsePath(text)
		in := newInput(Call{Arguments: []byte(arguments)})
		if !ok || in.open() != "" {
			return
		}
		visits := 0
		p.each(in, func(found finding) bool {
			if visits++; found.value != nil && (found.doubt != "" || !found.value.IsValid()) {
				t.Errorf("found %q with the doubt %q", found.value, found.doubt)
			}
			if !p.spreads() && found.doubt == "" && p.root == rootArguments && string(found.value) != decodedAt(in.Arguments, p.steps) {
				t.Errorf("found %q, and a tree has %q", found.value, decodedAt(in.Arguments, p.steps))
			}
			return true
		})
		if visits == 0 {
			t.Error("the path led to nothing, not even a missing value")
		}
	})
}

func decodedAt(value json.RawMessage, steps []step) string {
	for _, s := range steps {
		var object map[string]json.RawMessage
		var list []json.RawMessage
		_, _ = json.Unmarshal(value, &object), json.Unmarshal(value, &list)
		if value = object[s.key]; s.index >= 0 && s.index < len(list) {
			value = list[s.index]
		}
	}
	if string(value) == "null" {
		return ""
	}
	return string(value)
}
