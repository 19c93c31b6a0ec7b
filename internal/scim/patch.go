package scim

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	filter "github.com/scim2/filter-parser/v2"

	"github.com/toolgate/toolgate/internal/fair"
	"github.com/toolgate/toolgate/store"
)

const (
	maxUserOperations, maxGroupOperations = 200, 10_000
	maxEntries                            = 100
)

// operation is one step of a PATCH, with a path. Its value fits the last attribute on that path, and is nil for none.
type operation struct {
	verb string
	path []attribute
	// where picks among the entries of the first attribute.
	where *store.DirectoryFilter
	value any
}

// operations reads a PATCH. Those for attributes that Toolgate does not keep are left out.
func (r request) operations(schema attributes, most int) (all []operation, err error) {
	fair.CPU.Run(r.directory.OrgID, func() { all, err = r.readOperations(schema, most) })
	return all, err
}

func (r request) readOperations(schema attributes, most int) (all []operation, _ error) {
	var message struct {
		Operations []struct {
			Op, Path string
			Value    any
		}
	}
	if err := r.decode(&message); err != nil {
		return nil, err
	} else if len(message.Operations) == 0 {
		return nil, badRequest("invalidSyntax", "The body has no Operations.")
	}
	left := most
	for _, sent := range message.Operations {
		verb := strings.ToLower(sent.Op)
		values, err := valuesByPath(verb, sent.Path, sent.Value)
		if err != nil {
			return nil, err
		} else if left -= len(values); left < 0 {
			return nil, badRequest("tooMany", "A PATCH of this resource can have %d operations.", most)
		}
		for _, path := range slices.Sorted(maps.Keys(values)) {
			if op, err := newOperation(schema, verb, path, values[path]); err != nil {
				return nil, err
			} else if op.path != nil {
				all = append(all, op)
			}
		}
	}
	return all, nil
}

// valuesByPath evens out the two dialects. Where there is no path, the value's keys are paths.
func valuesByPath(verb, path string, value any) (object, error) {
	values, isObject := value.(object)
	switch {
	case verb != "add" && verb != "replace" && verb != "remove":
		return nil, badRequest("invalidSyntax", "An op must be add, replace or remove.")
	case path != "":
		return object{path: value}, nil
	case verb == "remove":
		return nil, badRequest("noTarget", "A remove needs a path.")
	case !isObject:
		return nil, badRequest("invalidValue", "An operation with no path needs an object as its value.")
	}
	return values, nil
}

func newOperation(schema attributes, verb, path string, value any) (op operation, err error) {
	names, where, err := parsePath(path)
	if err != nil {
		return op, err
	}
	op = operation{verb: verb, where: where}
	for _, name := range names {
		a, known := schema.find(name)
		if !known {
			return operation{}, nil
		}
		op.path, schema = append(op.path, a), a.parts
	}
	target := op.path[len(op.path)-1]
	switch {
	case where != nil && !op.path[0].many:
		return op, badRequest("invalidPath", "%s is not a list, so it takes no filter.", op.path[0].name)
	case where != nil && !onlyEquals(*where):
		return op, badRequest("invalidFilter", "A filter in a path can use eq, and and or.")
	case where != nil:
		op.value, err = target.conformOne(value)
	default:
		op.value, err = target.conform(value)
	}
	// A remove that names no entry removes none, where one with no value removes all.
	if op.value == nil && value != nil && (verb == "remove" && target.many && where == nil || !target.many && target.parts != nil && value != "") {
		return operation{}, err
	}
	return op, err
}

func parsePath(path string) (names []string, where *store.DirectoryFilter, _ error) {
	if err := checkFilterSize("invalidPath", path, maxPathBrackets); err != nil {
		return nil, nil, err
	}
	path = withoutCoreSchema(path)
	if strings.EqualFold(path, enterpriseSchema) {
		return []string{enterpriseSchema}, nil, nil
	} else if rest, ok := cutPrefixFold(path, enterpriseSchema+":"); ok {
		names, path = []string{enterpriseSchema}, rest
	} else if _, ok := cutPrefixFold(path, "urn:"); ok {
		return []string{path}, nil, nil // another extension
	}
	parsed, err := filter.ParsePath([]byte(path))
	if err != nil {
		return nil, nil, badRequest("invalidPath", "The path %q could not be read.", path)
	}
	if parsed.ValueExpression != nil {
		where = new(convertFilter(parsed.ValueExpression, ""))
	}
	names = append(names, parsed.AttributePath.AttributeName, parsed.AttributePath.SubAttributeName(), parsed.SubAttributeName())
	return slices.DeleteFunc(names, func(name string) bool { return name == "" }), where, nil
}

func onlyEquals(f store.DirectoryFilter) bool {
	return f.Operator == "eq" || (f.Operator == "and" || f.Operator == "or") && onlyEquals(f.Operands[0]) && onlyEquals(f.Operands[1])
}

func matches(f store.DirectoryFilter, list attribute, entry object) bool {
	switch f.Operator {
	case "and":
		return matches(f.Operands[0], list, entry) && matches(f.Operands[1], list, entry)
	case "or":
		return matches(f.Operands[0], list, entry) || matches(f.Operands[1], list, entry)
	}
	part, _ := list.parts.find(f.Attribute)
	return strings.EqualFold(fmt.Sprint(entry[part.name]), f.Value)
}

// apply carries an operation out, on a resource or on a complex value within it.
func (op operation) apply(target object) error {
	a := op.path[0]
	rest := operation{verb: op.verb, path: op.path[1:], value: op.value}
	switch {
	case a.many:
		list, _ := target[a.name].([]any)
		if list = op.applyToList(list); len(list) > maxEntries {
			return badRequest("tooMany", "%s can have %d entries.", a.name, maxEntries)
		}
		target[a.name] = list
	case len(op.path) == 1 && (op.verb == "remove" || op.value == nil):
		delete(target, a.name)
	case a.parts == nil:
		target[a.name] = op.value
	default:
		inner, ok := target[a.name].(object)
		if !ok {
			inner = object{}
		}
		target[a.name] = inner
		rest.applyWithin(inner)
	}
	return nil
}

// applyWithin changes a complex value, which holds no lists. Parts that the operation does not name stay.
func (op operation) applyWithin(value object) {
	if len(op.path) > 0 {
		_ = op.apply(value) // Only a list can be refused.
	} else if parts, ok := op.value.(object); ok {
		maps.Copy(value, parts)
	}
}

func (op operation) applyToList(list []any) []any {
	if op.where == nil && len(op.path) == 1 {
		return op.applyToWholeList(list)
	}
	picked := func(entry any) bool { return op.where == nil || matches(*op.where, op.path[0], entry.(object)) }
	if op.verb == "remove" && len(op.path) == 1 {
		return slices.DeleteFunc(list, picked)
	}
	if op.verb != "remove" && !slices.ContainsFunc(list, picked) {
		// Entra sets phoneNumbers[type eq "mobile"].value whether or not there is such an entry.
		entry := object{}
		if op.where != nil {
			part, _ := op.path[0].parts.find(op.where.Attribute)
			entry[part.name] = op.where.Value
		}
		list = append(list, entry)
	}
	for _, entry := range list {
		if picked(entry) {
			operation{verb: op.verb, path: op.path[1:], value: op.value}.applyWithin(entry.(object))
		}
	}
	return list
}

func (op operation) applyToWholeList(list []any) []any {
	sent, _ := op.value.([]any)
	if op.verb == "replace" || op.verb == "remove" && sent == nil {
		return sent
	}
	list = slices.DeleteFunc(list, func(entry any) bool {
		return slices.ContainsFunc(sent[:min(len(sent), maxEntries)], func(other any) bool { return reflect.DeepEqual(entry, other) })
	})
	if op.verb == "remove" {
		return list
	}
	if slices.ContainsFunc(sent, isPrimary) {
		for _, entry := range list {
			delete(entry.(object), "primary")
		}
	}
	return append(list, sent...)
}

func isPrimary(entry any) bool { return entry.(object)["primary"] == true }
