package mcp

import (
	"bytes"
	"slices"
	"strings"
)

// Shape returns a tool's definition without what may be one caller's own: the data in its schemas, its
// _meta and its icons. Its schemas allow all that the definition's do. It is nil if that cannot be read.
func Shape(definition Value) Value {
	members, err := ParseObject(FilterData(definition, func(Value) bool { return false }))
	if err != nil {
		return nil
	}
	return members.With("_meta", nil).With("icons", nil).Value()
}

// FilterData leaves out of a definition's schemas each data keyword, such as enum or default, whose
// value keep refuses. It returns nil for one that cannot be read in one way, or within bounds.
func FilterData(definition Value, keep func(Value) bool) Value {
	members, err := ParseObject(definition)
	if err != nil || tooDeep(definition) {
		return nil
	}
	edited := false
	for i, member := range members {
		if member.Name != "inputSchema" && member.Name != "outputSchema" {
			continue
		}
		f := &dataFilter{keep: keep, room: 1<<20 + 2*maxRereads*len(definition)}
		if members[i].Value = f.schema(member.Value); f.dropped && !bytes.Contains(member.Value, []byte("oneOf/")) {
			f.loosen = true
			members[i].Value = f.schema(member.Value)
		}
		if edited = edited || f.dropped; f.room < 0 {
			return nil
		}
	}
	if !edited {
		return definition
	}
	return members.Value()
}

type dataFilter struct {
	keep func(Value) bool
	// loosen turns oneOf into anyOf, since what told the alternatives apart may be gone.
	loosen, dropped bool
	// room is how many more bytes may be read.
	room int
}

func (f *dataFilter) schema(schema Value) Value {
	if f.room -= len(schema); f.room < 0 {
		return schema
	}
	switch schema.Kind() {
	case '[':
		return editElements(schema, f.schema, false)
	case '{':
	default:
		return schema
	}
	keywords, err := ParseObject(schema)
	if err != nil {
		f.room = -1
		return schema
	}
	var kept Object
	for _, keyword := range keywords {
		switch {
		case isData(keyword):
			if !f.keep(keyword.Value) {
				f.dropped = true
				continue
			}
		case slices.Contains(schemasByName, keyword.Name):
			keyword.Value = editMembers(keyword.Value, f.schema)
		case slices.Contains(schemasInPlace, keyword.Name):
			keyword.Value = f.schema(keyword.Value)
		}
		if f.loosen && keyword.Name == "oneOf" && keywords.Get("anyOf") == nil {
			keyword.Name = "anyOf"
		}
		kept = append(kept, keyword)
	}
	return kept.Value()
}

var (
	schemasByName  = []string{"properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"}
	schemasInPlace = []string{
		"anyOf", "oneOf", "allOf", "items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "additionalProperties",
		"unevaluatedProperties", "propertyNames", "then", "else", "contentSchema",
	}
)

func isData(keyword Member) bool {
	switch keyword.Name {
	case "const", "default", "examples", "example":
		return true
	case "not", "if":
		// Taking data out of these would refuse more, so they go whole.
		return bytes.Contains(keyword.Value, []byte(`"enum"`)) || bytes.Contains(keyword.Value, []byte(`"const"`))
	case "oneOf", "anyOf":
		options, _ := ParseArray(keyword.Value)
		return options != nil && !slices.ContainsFunc(options, func(option Value) bool { return !isOption(option) })
	}
	return strings.Contains(strings.ToLower(keyword.Name), "enum") // and labels, such as enumNames
}

// isOption reports whether a schema is one value with a label, which is another way to write an enum.
func isOption(schema Value) bool {
	keywords, _ := ParseObject(schema)
	return keywords.Get("const") != nil && !slices.ContainsFunc(keywords, func(k Member) bool {
		return !slices.Contains([]string{"const", "title", "description", "type"}, k.Name)
	})
}
