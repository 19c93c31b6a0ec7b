package web

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/risk"
	"github.com/toolgate/toolgate/internal/textdiff"
	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
	"github.com/toolgate/toolgate/web/ui"
)

// firstDraft allows nothing until its author says so.
const firstDraft = `{
  "version": "1",
  "default": "deny",
  "tools": {}
}
`

// editor is what the policy page shows. source is the saved text, and text what is in the editor.
type editor struct {
	saved store.Policy
	use   policyStatus
	// name is what the form first shows as the name.
	name string
	// guardrail is nil for a server's policy.
	guardrail    *guardrailForm
	source, text string
	// version is the one that the draft was made from. Only a choice to replace a newer one moves it on.
	version int
	// action is where the editor's forms post.
	action string
	tools  []control.Tool
	// builder is nil in the text view.
	builder *builder
	check   control.PolicyCheck
	dryRun  dryRunForm
	// replayed is nil unless a replay was asked for.
	replayed templ.Component
}

func savedText(source string, document []byte) string { return cmp.Or(source, indent(document)) }

func newPolicyPage(r *request) error {
	if scopeOf(r).guardrails {
		starter := chosenStarter(r)
		return showEditor(r, store.Policy{Name: starter.Name}, starter.Source)
	}
	return showEditor(r, store.Policy{}, firstDraft)
}

func policyPage(r *request) error {
	saved, err := scopeOf(r).Get(r.Context(), r.server.Slug, policyID(r))
	if refusal, ok := errors.AsType[*control.Error](err); ok && refusal.Kind == control.NotFound && r.PostForm.Has("document") {
		r.refusal, r.failure = refusal, "This "+scopeOf(r).noun+" has been deleted. Your draft is below, and saving it makes a new one."
		return newPolicyPage(r)
	} else if err != nil {
		return err
	}
	return showEditor(r, saved, savedText(saved.Source, saved.Document))
}

// readEditor applies the form to the draft, and checks the result. refusal is why the form could not be applied.
func readEditor(r *request, saved store.Policy, source string) (e editor, refusal, err error) {
	e = editor{saved: saved, name: saved.Name, source: source, version: saved.Version, action: scopeOf(r).url("new")}
	if scopeOf(r).guardrails {
		e.guardrail, err = loadGuardrailForm(r, e.policyID())
	} else {
		e.tools, err = listedTools(r)
	}
	if err != nil {
		return e, nil, err
	}
	e.text, e.builder, refusal = build(r, r.formValue("document", source), e.tools)
	if saved.Version > 0 {
		e.action = scopeOf(r).url(saved.ID.String())
		e.version, _ = strconv.Atoi(cmp.Or(r.PostFormValue("replace"), r.PostFormValue("version"), strconv.Itoa(saved.Version)))
	}
	e.check, err = scopeOf(r).Check(r.Context(), r.server.Slug, e.policyID(), []byte(e.text))
	return e, refusal, err
}

func showEditor(r *request, saved store.Policy, source string) error {
	e, refusal, err := readEditor(r, saved, source)
	if err != nil {
		return err
	}
	if refusal != nil {
		r.refusal = r.explain(refusal)
		r.failure = r.refusal.Message
	}
	if r.PostFormValue("intent") == "replay" {
		if r.Header.Get("Accept") == jsonLines {
			return streamReplay(r, e)
		}
		e.replayed = replayDraft(r, e, nil)
	}
	if e.builder != nil && e.guardrail == nil {
		if e.builder.known, err = r.org.Policies.KnownTools(r.Context(), r.server.Slug); err != nil {
			return err
		}
	}
	if e.use, err = policyUse(r, saved); err != nil {
		return err
	}
	if e.dryRun, err = runDryRun(r, e); err != nil {
		return err
	}
	return r.render(policyView(r, e))
}

func listedTools(r *request) ([]control.Tool, error) {
	tools, err := r.org.Tools.All(r.Context(), r.server.Slug)
	return slices.DeleteFunc(tools, func(tool control.Tool) bool { return tool.Status == store.ToolRemoved }), err
}

func (e editor) policyID() string {
	if e.saved.Version == 0 {
		return ""
	}
	return e.saved.ID.String()
}

// input is what the form asks to save.
func (e editor) input(r *request) (in control.PolicyInput, err error) {
	in = control.PolicyInput{Name: r.PostFormValue("name"), Source: []byte(e.text), IfVersion: e.version}
	if e.guardrail != nil {
		in.Coverage, err = e.guardrail.read(r)
	}
	return in, err
}

func (e editor) marks() (marks []ui.Mark) {
	problems, tone := e.check.Errors, ui.Bad
	if e.check.Valid {
		problems, tone = e.check.Warnings, ui.Warning
	}
	for _, problem := range problems {
		marks = append(marks, ui.Mark{Line: problem.Line, Column: problem.Column, Tone: tone, Message: problem.Message})
	}
	return marks
}

func (e editor) conflicts() bool { return e.version != e.saved.Version }

// changes is how the draft differs from the saved text. A browser sends CRLF whatever was typed.
func (e editor) changes() string {
	lines := func(text string) string { return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")) + "\n" }
	return textdiff.Unified(fmt.Sprint("version ", e.saved.Version), "your draft", lines(e.source), lines(e.text))
}

// unsaved reports whether the page holds work that the server does not.
func (e editor) unsaved(r *request) bool {
	return r.Method == http.MethodPost && (r.refusal != nil || e.changes() != "" || r.PostFormValue("name") != e.saved.Name)
}

// looseningsDigest goes with the form, to tell whether its author has seen all that the draft permits.
func (e editor) looseningsDigest() string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%v", e.check.Loosens)))
}

// awaitsReview reports whether Save was pressed on a draft that permits more than the page had said.
func (e editor) awaitsReview(r *request) bool {
	return e.saved.Version > 0 && len(e.check.Loosens) > 0 && r.PostFormValue("intent") == "" &&
		r.PostForm.Has("reviewed") && r.PostFormValue("reviewed") != e.looseningsDigest()
}

func looseningSubjects(loosening policy.Loosening) string {
	const most = 12
	named := risk.Visible(strings.Join(loosening.Subjects[:min(most, len(loosening.Subjects))], ", "))
	if more := len(loosening.Subjects) - most; more > 0 {
		return fmt.Sprintf("%s and %d more", named, more)
	}
	return named
}

func createPolicy(r *request) error {
	e, refusal, err := readEditor(r, store.Policy{}, firstDraft)
	if err = cmp.Or(err, refusal); err != nil {
		return err
	}
	in, err := e.input(r)
	if err != nil {
		return err
	}
	saved, err := scopeOf(r).Create(r.Context(), r.server.Slug, in)
	if err != nil || len(saved.Warnings) > 0 || e.guardrail != nil {
		return showSaved(r, saved, err)
	}
	return r.redirect(scopeOf(r).url()+savedDraft(r), "Policy saved. No agent uses it yet: create a grant to put one under it.")
}

func updatePolicy(r *request) error {
	current, err := scopeOf(r).Get(r.Context(), r.server.Slug, policyID(r))
	if err != nil {
		return err
	}
	e, refusal, err := readEditor(r, current, "")
	switch err = cmp.Or(err, refusal); {
	case err != nil:
		return err
	case e.version <= 0 || !r.PostForm.Has("version"):
		return invalid("The form does not say which version was edited. Reload the page.")
	case !e.conflicts() && e.awaitsReview(r):
		return policyPage(r)
	}
	in, err := e.input(r)
	if err != nil {
		return err
	}
	saved, err := scopeOf(r).Update(r.Context(), r.server.Slug, e.policyID(), in)
	return showSaved(r, saved, err)
}

// savedDraft is the fragment that tells the next page's script to forget its copy of the draft.
func savedDraft(r *request) string {
	if id := r.PostFormValue("draft"); id != "" {
		return "#saved-" + url.QueryEscape(id)
	}
	return ""
}
