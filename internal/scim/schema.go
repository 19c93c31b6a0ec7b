package scim

import (
	"fmt"
	"strings"
)

const (
	coreSchemas      = "urn:ietf:params:scim:schemas:core:2.0:"
	userSchema       = coreSchemas + "User"
	groupSchema      = coreSchemas + "Group"
	enterpriseSchema = "urn:ietf:params:scim:schemas:extension:enterprise:2.0:User"
)

// attribute is one that Toolgate keeps. Any other, such as a password or a role, is passed over.
// It is a string unless it is boolean or has parts.
type attribute struct {
	name          string
	boolean, many bool
	parts         attributes
}

type attributes []attribute

func texts(names string) (all attributes) {
	for name := range strings.FieldsSeq(names) {
		all = append(all, attribute{name: name})
	}
	return all
}

func entries(name, parts string) attribute {
	return attribute{name: name, many: true, parts: append(texts(parts+" type"), attribute{name: "primary", boolean: true})}
}

var (
	enterpriseAttributes = append(texts("employeeNumber costCenter organization division department"), attribute{name: "manager", parts: texts("value displayName")})

	coreUserAttributes = append(texts("userName externalId displayName nickName profileUrl title userType preferredLanguage locale timezone"),
		attribute{name: "active", boolean: true},
		attribute{name: "name", parts: texts("formatted familyName givenName middleName honorificPrefix honorificSuffix")},
		entries("emails", "value display"), entries("phoneNumbers", "value display"),
		entries("addresses", "formatted streetAddress locality region postalCode country"))

	// An extension is held as a complex attribute that is named after its schema.
	userAttributes  = append(attributes{{name: enterpriseSchema, parts: enterpriseAttributes}}, coreUserAttributes...)
	groupAttributes = append(texts("displayName externalId"), attribute{name: "members", many: true, parts: texts("value")})
)

func (all attributes) find(name string) (attribute, bool) {
	for _, a := range all {
		if strings.EqualFold(a.name, name) {
			return a, true
		}
	}
	return attribute{}, false
}

// conform returns the known attributes of a value, spelt and typed as the schema has them. Empty ones are left out.
func (all attributes) conform(sent object) (object, error) {
	kept := object{}
	for name, value := range sent {
		if a, known := all.find(name); known {
			if value, err := a.conform(value); err != nil {
				return nil, err
			} else if value != nil {
				kept[a.name] = value
			}
		}
	}
	return kept, nil
}

func (a attribute) conform(value any) (any, error) {
	if !a.many {
		return a.conformOne(value)
	}
	sent, isList := value.([]any)
	if !isList {
		sent = []any{value}
	}
	var kept []any
	for _, item := range sent {
		if item, err := a.conformOne(item); err != nil {
			return nil, err
		} else if item != nil {
			kept = append(kept, item)
		}
	}
	if len(kept) == 0 {
		return nil, nil
	}
	return kept, nil
}

func (a attribute) conformOne(value any) (any, error) {
	switch sent := value.(type) {
	case nil:
		return nil, nil
	case []any:
		if len(sent) == 1 { // Entra has wrapped single values so.
			return a.conformOne(sent[0])
		}
	case object:
		if a.parts == nil {
			break
		}
		kept, err := a.parts.conform(sent)
		if len(kept) == 0 {
			return nil, err
		}
		return kept, nil
	default:
		if simple, ok := a.conformSimple(sent); ok {
			return simple, nil
		}
	}
	return nil, badRequest("invalidValue", "The value of %s is not of the type %s.", a.name, a.kind())
}

// conformSimple takes Entra's "False" for false, and its bare id for a manager.
func (a attribute) conformSimple(value any) (_ any, ok bool) {
	text, isText := value.(string)
	_, hasValue := a.parts.find("value")
	switch word := strings.ToLower(fmt.Sprint(value)); {
	case a.boolean:
		return word == "true", word == "true" || word == "false"
	case text == "":
		return nil, isText
	case a.parts != nil:
		return object{"value": text}, hasValue
	}
	return text, true
}

func (a attribute) kind() string {
	switch {
	case a.boolean:
		return "boolean"
	case a.parts != nil:
		return "complex"
	}
	return "string"
}
