package web

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/draft"
	"github.com/toolgate/toolgate/internal/risk"
	"github.com/toolgate/toolgate/web/ui"
)

var (
	actionOptions = []ui.Option{
		{Value: string(draft.ActionInherit), Label: "No rule of its own"},
		{Value: string(draft.ActionAllow), Label: "Allow"},
		{Value: string(draft.ActionApproval), Label: "Require approval"},
		{Value: string(draft.ActionDeny), Label: "Deny"},
		{Value: string(draft.ActionHide), Label: "Hide"},
	}
	defaultOptions = []ui.Option{{Value: "deny", Label: "Deny"}, {Value: "allow", Label: "Allow"}}
	windowWords    = []string{"second", "minute", "hour", "day", "week"}
	clauseOptions  = []ui.Option{{Value: "/require/-", Label: "Allow only if"}, {Value: "/deny_if/-", Label: "Deny if"}, {Value: "/approve_if/-", Label: "Ask for approval if"}}
	operatorLabels = []ui.Option{
		{Value: "eq", Label: "is"}, {Value: "neq", Label: "is not"}, {Value: "in", Label: "is one of"}, {Value: "not_in", Label: "is none of"},
		{Value: "gt", Label: "is more than"}, {Value: "gte", Label: "is at least"}, {Value: "lt", Label: "is less than"}, {Value: "lte", Label: "is at most"},
		{Value: "contains", Label: "contains"}, {Value: "starts_with", Label: "starts with"}, {Value: "ends_with", Label: "ends with"},
		{Value: "regex", Label: "matches the regex"}, {Value: "exists", Label: "is present"},
		{Value: "within", Label: "is within the folder"}, {Value: "host_in", Label: "has the host"},
		{Value: "sql_read_only", Label: "is read-only SQL for (postgres or mysql)"},
	}
)

// partControl edits one field of a part. One with options is a select.
type partControl struct {
	name, label, placeholder string
	options                  []ui.Option
}

var (
	maxControl    = partControl{name: "max", label: "At most"}
	windowControl = partControl{name: "window", label: "Per", placeholder: "e.g. day"}
	partControls  = map[draft.Kind][]partControl{
		draft.KindCondition: {
			{name: "path", label: "Argument"},
			{name: "op", label: "Test", options: operatorLabels},
			{name: "value", label: "Value"},
			{name: "optional", label: "If it is left out", options: []ui.Option{{Label: "Be strict"}, {Value: "true", Label: "Skip this test"}}},
		},
		draft.KindExpression: {{name: "expr", label: "Expression, in CEL", placeholder: `e.g. args.refund <= args.paid`}},
		draft.KindLimit: {
			maxControl,
			{name: "increment_from", label: "Of", placeholder: "calls"},
			windowControl,
			{name: "scope", label: "Counted for", options: []ui.Option{
				{Label: "Each grant"}, {Value: "session", Label: "Each session"}, {Value: "agent", Label: "Each agent"}, {Value: "owner", Label: "Each person"},
				{Value: "policy", Label: "The whole policy"}, {Value: "server", Label: "The whole server"}, {Value: "org", Label: "The organisation"},
			}},
			{name: "reset", label: "Window", options: []ui.Option{{Label: "Rolling"}, {Value: "calendar", Label: "Calendar (UTC)"}}},
			{name: "counter", label: "Counter", placeholder: "named for you"},
		},
		draft.KindRateLimit: {maxControl, windowControl},
		draft.KindMark:      {{name: "name", label: "Mark"}, {name: "ttl", label: "Lasts, in seconds", placeholder: "3600, or 2 days"}},
		draft.KindApproval: {
			{name: "wait", label: "Seconds a call waits", placeholder: "45"},
			{name: "expires", label: "Seconds until it expires", placeholder: "3600"},
			{name: "by_owner", label: "The agent's owner", options: []ui.Option{{Label: "May approve"}, {Value: "false", Label: "May not approve"}}},
			{name: "groups", label: "Approver must be in one of", placeholder: "any group, or finance, legal"},
		},
		draft.KindGeneral: {
			{name: "reason", label: "Reason given to the agent"},
			{name: "validate_arguments", label: "Check arguments against the schema", options: []ui.Option{{Label: "For risky tools"}, {Value: "true", Label: "Always"}, {Value: "false", Label: "Never"}}},
		},
	}
	// spelledDefaults are values that a document may write out, and that a select's empty option stands for.
	spelledDefaults = map[string]string{"scope": "grant", "reset": "rolling", "by_owner": "true"}
)

func optionsOf[T ~string](values []T, label func(string) string) (options []ui.Option) {
	for _, value := range values {
		options = append(options, ui.Option{Value: string(value), Label: label(string(value))})
	}
	return options
}

// offering makes sure that a select can send back the value that it has, which is then no edit.
func offering(options []ui.Option, field, value string) []ui.Option {
	options = slices.Clone(options)
	switch {
	case value == "" || slices.ContainsFunc(options, func(option ui.Option) bool { return option.Value == value }):
	case spelledDefaults[field] == value:
		options[0].Value = value
	case field == "window":
		options = append(options, ui.Option{Value: value, Label: "calls per " + value + " s"})
	default:
		options = append(options, ui.Option{Value: value, Label: value})
	}
	return options
}

func (b *builder) actionOptions(t draft.Target) []ui.Option {
	options := slices.Clone(actionOptions)
	if b.HasParts(t) {
		options[0].Label = "Remove the whole rule"
	}
	if t.Section == draft.Categories {
		return options[:len(options)-1]
	}
	return options
}

func targetName(t draft.Target) string {
	switch t.Section {
	case draft.AllTools:
		return "All tools"
	case draft.Categories:
		return categoryPrefix + t.Key
	}
	return risk.Visible(t.Key)
}

func categorySuggestions() (names []string) {
	for _, category := range control.Categories {
		names = append(names, categoryPrefix+string(category))
	}
	return names
}

// arguments describes those of the tools that a rule could cover.
func (b *builder) arguments(t draft.Target) draft.Arguments {
	var definitions [][]byte
	for _, tool := range b.tools {
		if t.Covers(toolTarget(tool)) {
			definitions = append(definitions, tool.Definition)
		}
	}
	return draft.ArgumentsOf(definitions...)
}

// typed returns the fields that the form has for a part.
func (b *builder) typed(kind draft.Kind, prefix string) draft.Fields {
	fields := draft.Fields{}
	for _, control := range partControls[kind] {
		if name := prefix + "." + control.name; b.r.PostForm.Has(name) {
			fields[control.name] = strings.TrimSpace(b.r.PostFormValue(name))
		}
	}
	if strings.EqualFold(fields["increment_from"], "calls") {
		fields["increment_from"] = ""
	}
	return fields
}

func (b *builder) applyParts() error {
	t, arguments := *b.open, b.arguments(*b.open)
	parts := b.Parts(t, arguments)
	return b.applyAround(t, func() error {
		b.SetMasks(t, b.r.masks("mask"))
		for _, part := range parts {
			typed := b.typed(part.Kind, "part"+part.Pointer)
			if source, sent := typed["expr"]; sent && source == "" {
				return errors.New("an expression cannot be empty. To drop one, choose Remove")
			}
			if err := b.SetPart(t, part, typed, arguments); err != nil {
				return err
			}
		}
		if err := b.addParts(t, arguments); err != nil {
			return err
		}
		return b.addFromTemplates(t, arguments)
	})
}

// addParts adds each new part of which anything was typed. None is ever dropped for being unfinished.
func (b *builder) addParts(t draft.Target, arguments draft.Arguments) error {
	for _, blank := range []struct {
		draft.Part
		needs []string
		lack  string
	}{
		{draft.Part{Kind: draft.KindCondition, Pointer: b.r.PostFormValue("condition.effect")}, []string{"path"}, "the new condition needs an argument"},
		{draft.Part{Kind: draft.KindExpression, Pointer: b.r.PostFormValue("expression.effect")}, []string{"expr"}, "the new expression needs an effect"},
		{draft.Part{Kind: draft.KindLimit, Pointer: "/limits/-"}, []string{"max", "window"}, "the new limit needs both “At most” and “Per”"},
		{draft.Part{Kind: draft.KindMark, Pointer: "/marks/-"}, []string{"name"}, "the new mark needs a name"},
	} {
		typed := b.typed(blank.Kind, string(blank.Kind))
		if !slices.ContainsFunc(partControls[blank.Kind], func(c partControl) bool { return c.options == nil && typed[c.name] != "" }) {
			continue
		}
		if slices.ContainsFunc(blank.needs, func(name string) bool { return typed[name] == "" }) || !strings.HasSuffix(blank.Pointer, "/-") {
			return errors.New(blank.lack)
		}
		if err := b.SetPart(t, blank.Part, typed, arguments); err != nil {
			return err
		}
	}
	return nil
}

// partGroup is the heading that a part stands under, named by the rule's field.
func partGroup(part draft.Part) draft.Kind {
	switch field, _, _ := strings.Cut(strings.TrimPrefix(part.Pointer, "/"), "/"); field {
	case "limits", "rate_limit":
		return draft.KindLimit
	case "marks":
		return draft.KindMark
	case "require", "deny_if", "approve_if":
		return draft.KindCondition
	}
	return part.Kind
}

func partTitle(part draft.Part) string {
	switch {
	case part.Kind == draft.KindLimit:
		return "Limit"
	case part.Kind == draft.KindRateLimit:
		return "Limit for each tool in each session"
	case part.Kind == draft.KindMark:
		return "Mark the agent"
	case strings.Contains(part.Pointer, "/when/"):
		return "Only when"
	case strings.Contains(part.Pointer, "/conditions/") && !strings.HasSuffix(part.Pointer, "/0"):
		return "And"
	}
	for _, option := range clauseOptions {
		if strings.HasPrefix(part.Pointer, strings.TrimSuffix(option.Value, "-")) {
			return option.Label
		}
	}
	return ""
}

// effectOptions are the places where a new condition can go: a clause of its own, or an existing part.
func effectOptions(parts []draft.Part) []ui.Option {
	options := slices.Clone(clauseOptions)
	for _, part := range parts {
		switch title := partTitle(part); {
		case part.Kind == draft.KindLimit:
			options = append(options, ui.Option{Value: part.Pointer + "/when/-", Label: "Count " + part.Fields["counter"] + " only when"})
		case part.Kind == draft.KindMark:
			options = append(options, ui.Option{Value: part.Pointer + "/when/-", Label: "Mark " + part.Fields["name"] + " only when"})
		case partGroup(part) == draft.KindCondition && title != "And":
			clause := strings.TrimSuffix(part.Pointer, "/conditions/0")
			options = append(options, ui.Option{Value: clause + "/conditions/-", Label: fmt.Sprintf("%s %.40s … and", title, cmp.Or(part.Fields["path"], part.Fields["expr"]))})
		}
	}
	return options
}

func (b *builder) partField(prefix string, c partControl, part draft.Part, arguments draft.Arguments) ui.Field {
	name := prefix + "." + c.name
	field := ui.Field{Name: name, Label: c.label, Placeholder: c.placeholder, Optional: true, Value: b.value(name, part.Fields[c.name])}
	switch c.name {
	case "expr":
		field.Mono = true
	case "path", "other_path":
		field.Suggestions = append([]string{"marks", "user.email", "user.groups", "server"}, arguments.Paths()...)
	case "increment_from":
		field.Suggestions = arguments.Paths()
	case "window":
		field.Suggestions = windowWords
	}
	return field
}

func (b *builder) shownMasks(t draft.Target) []draft.Mask {
	if b.refused {
		return b.r.masks("mask")
	}
	return b.Masks(t)
}
