package web

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
	"github.com/toolgate/toolgate/web/ui"
)

// firstDraft allows nothing until its author says so.
const firstDraft = `{
  "version": "1",
  "default": "deny",
  "tools": {
    // "tool_name": {},
  }
}
`

func policiesPage(r *request) error {
	policies, err := r.org.Policies(r.Context(), r.server.Slug, r.listPage())
	if err != nil {
		return err
	}
	return r.show(policiesView(r, policies))
}

func newPolicyPage(r *request) error { return showEditor(r, store.Policy{}, firstDraft) }

func policyPage(r *request) error {
	saved, err := r.org.Policy(r.Context(), r.server.Slug, r.PathValue("policy"))
	if err != nil {
		return err
	}
	return showEditor(r, saved, cmp.Or(saved.Source, indent(saved.Document)))
}

func showEditor(r *request, saved store.Policy, source string) error {
	tools, err := everything(func(page store.Page) (store.List[store.Tool], error) {
		return r.org.Tools(r.Context(), r.server.Slug, page)
	})
	if err != nil {
		return err
	}
	tools = slices.DeleteFunc(tools, func(tool store.Tool) bool { return tool.Status == store.ToolRemoved })
	return r.show(policyView(r, saved, source, tools))
}

func (r *request) marks() (marks []ui.Mark) {
	if r.refusal != nil {
		for _, problem := range r.refusal.Problems {
			marks = append(marks, ui.Mark{Line: problem.Line, Column: problem.Column, Message: problem.Message})
		}
	}
	return marks
}

func (r *request) stale() bool { return r.refusal != nil && r.refusal.Kind == control.Stale }

// editedVersion is the version that the next save may replace. It moves on only once the
// author has been shown the newer one.
func (r *request) editedVersion(saved store.Policy) string {
	if r.stale() {
		return strconv.Itoa(saved.Version)
	}
	return r.typed("version", strconv.Itoa(saved.Version))
}

func policyInput(r *request) control.PolicyInput {
	return control.PolicyInput{Name: r.PostFormValue("name"), Source: []byte(r.PostFormValue("document"))}
}

func createPolicy(r *request) error {
	_, err := r.org.CreatePolicy(r.Context(), r.server.Slug, policyInput(r))
	return r.done(err, r.serverURL("policies"), "Policy saved. Create a grant to put an agent under it.")
}

func updatePolicy(r *request) (err error) {
	in := policyInput(r)
	if in.IfVersion, err = strconv.Atoi(r.PostFormValue("version")); err != nil {
		return invalid("The form does not say which version was edited. Reload the page.")
	}
	saved, err := r.org.UpdatePolicy(r.Context(), r.server.Slug, r.PathValue("policy"), in)
	return r.done(err, r.serverURL("policies", saved.ID.String()), fmt.Sprintf("Version %d is saved and in force.", saved.Version))
}

func deletePolicy(r *request) error {
	return r.done(r.org.DeletePolicy(r.Context(), r.server.Slug, r.PathValue("policy")), r.serverURL("policies"), "Policy deleted.")
}
