package web

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// A form that edits something ends with shownValues, which sends back the saved value that each field
// showed, under this prefix. Its handler applies only the fields that differ from those, so a page
// that was open while someone else made a change does not undo it.
const shownPrefix = "shown."

type shownValue struct{ name, value string }

// formValue returns what was typed in a field of a form that failed, or else the field's saved value.
func (r *request) formValue(name, saved string) string {
	r.shown = append(r.shown, shownValue{name, saved})
	if r.Method == http.MethodPost && r.changed(name) != nil {
		return r.PostFormValue(name)
	}
	return saved
}

// formChoices is formValue for checkboxes that share a name.
func (r *request) formChoices(name string, saved []string) []string {
	if !slices.ContainsFunc(r.shown, func(shown shownValue) bool { return shown.name == name }) {
		r.shown = append(r.shown, shownValue{name, joinChoices(saved)})
	}
	if r.Method == http.MethodPost && r.changedChoices(name) != nil {
		return r.PostForm[name]
	}
	return saved
}

// changed returns a field's value, or nil if the person left it as it was shown.
func (r *request) changed(name string) *string {
	value := r.PostFormValue(name)
	if r.PostForm.Has(shownPrefix+name) && r.PostFormValue(shownPrefix+name) == value {
		return nil
	}
	return &value
}

// changedChoices is changed for checkboxes that share a name.
func (r *request) changedChoices(name string) *[]string {
	if r.PostForm.Has(shownPrefix+name) && r.PostFormValue(shownPrefix+name) == joinChoices(r.PostForm[name]) {
		return nil
	}
	return new(r.PostForm[name])
}

func joinChoices(choices []string) string {
	return strings.Join(slices.Sorted(slices.Values(choices)), " ")
}

// changedChoice is changed for a select, whose values have a type of their own.
func changedChoice[T ~string](r *request, name string) *T {
	if value := r.changed(name); value != nil && *value != "" {
		return new(T(*value))
	}
	return nil
}

func (r *request) takeShown() (shown []shownValue) {
	shown, r.shown = r.shown, nil
	return shown
}

// forForm is for a page with several forms. To one that was not submitted, it looks as if nothing was.
func (r *request) forForm(submitted bool) *request {
	if submitted {
		return r
	}
	fresh := *r
	fresh.Request, fresh.failure = r.Clone(r.Context()), ""
	fresh.Method, fresh.PostForm = http.MethodGet, url.Values{}
	return &fresh
}
