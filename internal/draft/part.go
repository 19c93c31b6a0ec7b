package draft

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/toolgate/toolgate/internal/mcp"
)

// Kind is a sort of [Part].
type Kind string

// The kinds.
const (
	KindCondition  Kind = "condition"
	KindExpression Kind = "expression"
	KindLimit      Kind = "limit"
	KindRateLimit  Kind = "rate_limit"
	KindMark       Kind = "mark"
	KindApproval   Kind = "approval"
	KindGeneral    Kind = "general" // the rule's own plain fields
)

// Fields are a part's fields as a person types them. An empty one is left out of the policy.
type Fields map[string]string

// Part is one piece of a rule, which is edited without touching the others.
type Part struct {
	Kind Kind
	// Pointer leads to it from the rule, as in /limits/0/when/1.
	Pointer string
	Fields  Fields
}

// fieldNames are the fields that can be edited, in the order in which new ones are written.
var fieldNames = map[Kind][]string{
	KindCondition:  {"path", "op", "value", "optional", "on_deny"},
	KindExpression: {"expr", "on_deny"},
	KindLimit:      {"counter", "window", "max", "increment_from", "scope", "reset"},
	KindRateLimit:  {"max", "window"},
	KindMark:       {"name", "ttl"},
	KindApproval:   {"wait", "expires", "by_owner", "groups"},
	KindGeneral:    {"reason", "validate_arguments"},
}

// Parts lists the parts that a target's rule has or would start with. Those that it can have only
// one of are listed even if they are empty, apart from rate_limit.
func (d *Draft) Parts(t Target, arguments Arguments) (parts []Part) {
	rule := d.rule(t)
	add := func(kind Kind, pointer string, object mcp.Object) {
		parts = append(parts, Part{kind, pointer, show(kind, object, arguments)})
	}
	var addList func(kind Kind, pointer string, list mcp.Value)
	addList = func(kind Kind, pointer string, list mcp.Value) {
		for i, item := range elements(list) {
			object, at := children(item), fmt.Sprint(pointer, "/", i)
			if object.Get("expr") != nil {
				add(KindExpression, at, object)
			} else if object.Get("conditions") == nil {
				add(kind, at, object)
			}
			addList(KindCondition, at+"/conditions", object.Get("conditions"))
			addList(KindCondition, at+"/when", object.Get("when"))
		}
	}
	for _, list := range []string{"require", "deny_if", "approve_if"} {
		addList(KindCondition, "/"+list, rule.Get(list))
	}
	addList(KindLimit, "/limits", rule.Get("limits"))
	if shorthand := rule.Object("rate_limit"); shorthand != nil {
		add(KindRateLimit, "/rate_limit", shorthand)
	}
	addList(KindMark, "/marks", rule.Get("marks"))
	add(KindApproval, "/approval", rule.Object("approval"))
	add(KindGeneral, "", rule)
	return parts
}

// CallLimit returns the first limit of a target's own rule that is simply so many calls in a window.
// If there is none, it returns an empty one to fill in.
func (d *Draft) CallLimit(t Target) Part {
	for i, item := range elements(d.ownRule(t).Get("limits")) {
		if limit := children(item); limit.Get("when") == nil && limit.Get("increment") == nil && limit.Get("increment_from") == nil {
			return Part{KindLimit, fmt.Sprint("/limits/", i), show(KindLimit, limit, nil)}
		}
	}
	return Part{KindLimit, "/limits/-", Fields{}}
}

// SetPart writes those of the typed fields that differ from the part's. A pointer that ends in /- adds
// to a list; one that ends in /conditions/- may also join a condition that stood alone.
func (d *Draft) SetPart(t Target, part Part, typed Fields, arguments Arguments) error {
	changes, err := d.read(t, part, typed, arguments)
	if err != nil || len(changes) == 0 {
		return err
	}
	d.setRule(t, editAt(d.rule(t).Value(), tokens(part.Pointer), func(value mcp.Value) mcp.Value {
		object := children(value)
		for _, change := range changes {
			object = object.With(change.Name, change.Value)
		}
		if len(object) == 0 && part.Kind != KindGeneral {
			return nil
		}
		return object.Value()
	}))
	return nil
}

// RemovePart takes a part out of a target's rule.
func (d *Draft) RemovePart(t Target, pointer string) {
	if pointer != "" {
		d.setRule(t, editAt(d.rule(t).Value(), tokens(pointer), func(mcp.Value) mcp.Value { return nil }))
	}
}

// tokens splits a pointer. None that leads to a part has more than four, or an escape.
func tokens(pointer string) []string { return strings.SplitN(pointer, "/", 5)[1:] }

// editAt replaces the value at a path. A list or a clause that this empties is removed.
func editAt(value mcp.Value, path []string, edit func(mcp.Value) mcp.Value) mcp.Value {
	if len(path) == 0 {
		return edit(value)
	}
	if at, err := strconv.Atoi(path[0]); err == nil || path[0] == "-" {
		items := elements(value)
		if path[0] == "-" {
			at, items = len(items), append(items, nil)
		}
		if at >= 0 && at < len(items) {
			items[at] = editAt(items[at], path[1:], edit)
		}
		return listOrNil(slices.DeleteFunc(items, func(item mcp.Value) bool { return item == nil }))
	}
	object := children(value)
	if path[0] == "conditions" && (object.Get("path") != nil || object.Get("expr") != nil) {
		alone := mcp.Array([]mcp.Value{object.With("on_deny", nil).Value()})
		object = mcp.Object{}.With("conditions", alone).With("on_deny", object.Get("on_deny"))
	}
	inner := editAt(object.Get(path[0]), path[1:], edit)
	if inner == nil && path[0] == "conditions" {
		return nil
	}
	return object.With(path[0], inner).Value()
}

// read returns the members that typing has changed. A nil value removes one.
func (d *Draft) read(t Target, part Part, typed Fields, arguments Arguments) (changes mcp.Object, err error) {
	text := func(name string) string {
		if text, sent := typed[name]; sent {
			return strings.TrimSpace(lineEnds.Replace(text))
		}
		return part.Fields[name]
	}
	differs := func(name string) bool { return text(name) != part.Fields[name] }
	for _, name := range fieldNames[part.Kind] {
		var value mcp.Value
		switch {
		case name == "counter" && text(name) == "":
			value = mcp.String(d.unusedCounter(t, text("increment_from")))
		case name == "value" && (differs(name) || differs("op") || differs("path")):
			value, err = arguments.readOperand(arguments.fullPath(text("path")), text("op"), text(name))
		case !differs(name):
			continue
		case text(name) != "":
			value, err = readField(name, text(name), arguments)
		}
		if err != nil {
			return nil, err
		}
		changes = append(changes, mcp.Member{Name: name, Value: value})
	}
	return changes, nil
}

var notInCounter = regexp.MustCompile(`[^\w-]+`)

// unusedCounter names a new limit's count, since limits of one name would share it.
func (d *Draft) unusedCounter(t Target, from string) string {
	stem := fmt.Sprintf("%.45s_%.45s", cmp.Or(t.Key, "all"), cmp.Or(strings.TrimPrefix(from, "args."), "rate"))
	stem = notInCounter.ReplaceAllString(stem, "_")
	written := string(d.document.Get(AllTools)) + string(d.rules[Tools].Value()) + string(d.rules[Categories].Value())
	name := stem
	for n := 2; strings.Contains(written, `"`+name+`"`); n++ {
		name = fmt.Sprint(stem, "_", n)
	}
	return name
}
