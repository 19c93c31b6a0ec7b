package web

import (
	"fmt"
	"slices"
	"strings"

	"github.com/toolgate/toolgate/internal/draft"
	"github.com/toolgate/toolgate/web/ui"
)

// conditionTemplate is the form for a [draft.Template].
type conditionTemplate struct {
	id          draft.Template
	title, hint string
	blanks      []partControl
}

var celOperatorLabels = slices.DeleteFunc(slices.Clone(operatorLabels), func(option ui.Option) bool { return !draft.InCEL(option.Value) })

var conditionTemplates = []conditionTemplate{
	{draft.OwnFolder, "Only your own folder", "A folder is named by what comes before the @ in the address of the agent's owner.", []partControl{
		{name: "path", label: "Argument"}, {name: "parent", label: "The folders are in", placeholder: "e.g. /home"},
	}},
	{draft.WorkingHours, "Only in working hours", "", []partControl{
		{name: "from", label: "From", placeholder: "e.g. 9:00"}, {name: "until", label: "Until", placeholder: "e.g. 18:00"},
		{name: "zone", label: "Time zone", placeholder: "e.g. Europe/Paris"},
		{name: "days", label: "On", options: []ui.Option{{Label: "Monday to Friday"}, {Value: "all", Label: "Every day"}}},
	}},
	{draft.OnlySelect, "Only SELECT", "It cannot see into a view, so give the server a read-only database role too.", []partControl{
		{name: "path", label: "Argument"},
		{name: "dialect", label: "Database", options: []ui.Option{{Value: "postgres", Label: "Postgres"}, {Value: "mysql", Label: "MySQL"}}},
	}},
	{draft.ThisOrThat, "This or that", "A call is allowed only if at least one of the two holds.", []partControl{
		{name: "path", label: "Argument"}, {name: "op", label: "Test", options: celOperatorLabels}, {name: "value", label: "Value"},
		{name: "other_path", label: "Or argument"}, {name: "other_op", label: "Its test", options: celOperatorLabels}, {name: "other_value", label: "Its value"},
	}},
	{draft.NoMention, "No argument may mention", "It is looked for in every key and text, at any depth, with A to Z in either case.", []partControl{
		{name: "text", label: "Text", placeholder: "e.g. db.prod.example.com"},
	}},
}

func (c conditionTemplate) prefix() string { return "template." + string(c.id) }

// blanksOf returns what the form has for some controls, and whether anything was typed in one.
func (b *builder) blanksOf(prefix string, controls []partControl) (blanks draft.Fields, begun bool) {
	blanks = draft.Fields{}
	for _, control := range controls {
		blanks[control.name] = strings.TrimSpace(b.r.PostFormValue(prefix + "." + control.name))
		begun = begun || control.options == nil && blanks[control.name] != ""
	}
	return blanks, begun
}

// unfinished reports whether the form was refused with something typed in these controls, which must then be in view.
func (b *builder) unfinished(prefix string, controls []partControl) bool {
	_, begun := b.blanksOf(prefix, controls)
	return b.refused && begun
}

func (b *builder) addFromTemplates(t draft.Target, arguments draft.Arguments) error {
	for _, template := range conditionTemplates {
		blanks, begun := b.blanksOf(template.prefix(), template.blanks)
		if !begun {
			continue
		}
		for _, control := range template.blanks {
			if control.options == nil && blanks[control.name] == "" {
				return fmt.Errorf("“%s” needs “%s” filled in", template.title, control.label)
			}
		}
		if err := b.AddFromTemplate(t, template.id, blanks, arguments); err != nil {
			return err
		}
	}
	return nil
}
