package web

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
	"github.com/toolgate/toolgate/web/ui"
)

// blankGuardrail changes nothing until its author adds a rule.
var blankGuardrail = control.GuardrailStarter{Source: "version: 1\ndefault: allow\n"}

// guardrailForm is what the policy editor shows of a guardrail beside its document.
type guardrailForm struct {
	saved           control.Coverage
	servers, groups []ui.Option
	usage           store.List[control.Usage]
	// usageFailure is why the usage could not be read.
	usageFailure string
}

func guardrailsPage(r *request) error {
	guardrails, err := store.All(func(page store.Page) (store.List[control.Guardrail], error) {
		return r.org.Guardrails.List(r.Context(), page)
	})
	if err != nil {
		return err
	}
	names, err := loadGuardrailForm(r, "")
	if err != nil {
		return err
	}
	return r.render(guardrailsView(r, guardrails, names))
}

func chosenStarter(r *request) control.GuardrailStarter {
	for _, starter := range control.GuardrailStarters {
		if starter.ID == r.URL.Query().Get("starter") {
			return starter
		}
	}
	return blankGuardrail
}

// loadGuardrailForm takes no id for a guardrail that is not saved yet.
func loadGuardrailForm(r *request, id string) (form *guardrailForm, err error) {
	form = &guardrailForm{}
	if id != "" {
		if form.saved, err = r.org.Guardrails.Coverage(r.Context(), id); err != nil {
			return nil, err
		}
		if form.usage, err = r.org.Counters.GuardrailUsage(r.Context(), id, r.listPage()); err != nil {
			form.usageFailure = r.explain(err).Message
		}
	}
	if form.servers, err = serverChoices(r, form.saved.ServerIDs); err != nil {
		return nil, err
	}
	groups, err := store.All(func(page store.Page) (store.List[store.Group], error) { return r.org.Groups.List(r.Context(), page) })
	for _, group := range groups {
		form.groups = append(form.groups, ui.Option{Value: group.ID.String(), Label: group.Name})
	}
	return form, err
}

func (f *guardrailForm) check() control.Check { return *cmp.Or(f.saved.Check, &control.Check{}) }

func (f *guardrailForm) timeout() string {
	if f.saved.Check == nil {
		return ""
	}
	return strconv.Itoa(f.saved.Check.TimeoutMS)
}

// read returns the coverage that the form asks for. The version guards it against others' changes.
func (f *guardrailForm) read(r *request) (in control.CoverageInput, _ error) {
	// The replay and trial forms of someone who may only look have no such fields, and a restored draft has no URL.
	if r.PostForm.Has("coverage") {
		in.Servers, in.Groups = new(r.PostForm["server_ids"]), new(r.PostForm["group_ids"])
	}
	in.Check.Set = r.PostForm.Has("check_url")
	url, timeout := strings.TrimSpace(r.PostFormValue("check_url")), strings.TrimSpace(r.PostFormValue("check_timeout"))
	if url == "" {
		return in, nil
	}
	milliseconds, err := strconv.Atoi(cmp.Or(timeout, "0"))
	if err != nil {
		return in, invalid("The check's timeout is not a whole number of milliseconds.")
	}
	in.Check.Value = &control.Check{URL: url, TimeoutMS: milliseconds}
	return in, nil
}

// ticked returns which of a field's checkboxes the form shows as chosen.
func ticked(r *request, name string, saved []uuid.UUID) []string {
	if r.PostForm.Has("coverage") {
		return r.PostForm[name]
	}
	return uuid.UUIDs(saved).Strings()
}

// describe puts a guardrail's coverage into a sentence.
func (f *guardrailForm) describe(coverage control.Coverage) string {
	who, where := "Every agent", "every server"
	if len(coverage.GroupIDs) > 0 {
		who = "The agents of people in " + labelsOf(f.groups, coverage.GroupIDs, "a deleted group")
	}
	if len(coverage.ServerIDs) > 0 {
		where = labelsOf(f.servers, coverage.ServerIDs, "a deleted server")
	}
	if coverage.Check != nil {
		return who + ", on " + where + ". It asks an outside check."
	}
	return who + ", on " + where + "."
}

func labelsOf(options []ui.Option, ids []uuid.UUID, missing string) string {
	labels := make([]string, len(ids))
	for i, id := range ids {
		labels[i] = missing
		if at := slices.IndexFunc(options, func(option ui.Option) bool { return option.Value == id.String() }); at >= 0 {
			labels[i] = options[at].Label
		}
	}
	return strings.Join(labels, ", ")
}
