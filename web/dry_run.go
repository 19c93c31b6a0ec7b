package web

import (
	"strings"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
	"github.com/toolgate/toolgate/web/ui"
)

// dryRunForm is the state of the form that tries a call.
type dryRunForm struct {
	callers []ui.Option
	report  *control.DryRunReport
	failure string
}

// handleDryRun shows the editor again, with nothing saved, for its buttons that only check or try.
func handleDryRun(show, save handler) handler {
	return func(r *request) error {
		if r.PostFormValue("intent") != "" {
			return show(r)
		}
		return save(r)
	}
}

// callerOptions are the grants of the path's server.
func callerOptions(r *request) ([]ui.Option, error) {
	grants, err := store.All(func(page store.Page) (store.List[store.Grant], error) {
		return r.org.Grants.List(r.Context(), r.server.Slug, page)
	})
	options := []ui.Option{{Label: "No grant in particular"}}
	for _, grant := range grants {
		if grant.RevokedAt == nil {
			options = append(options, ui.Option{Value: grant.ID.String(), Label: grant.Name})
		}
	}
	return options, err
}

func runDryRun(r *request, e editor) (tried dryRunForm, err error) {
	server, id := r.PostFormValue("try_server"), e.policyID()
	if e.guardrail == nil {
		server, id = r.server.Slug, ""
		tried.callers, err = callerOptions(r)
	}
	if err != nil || r.PostFormValue("intent") != "try" {
		return tried, err
	}
	var marks []string
	for name := range strings.SplitSeq(r.PostFormValue("marks"), ",") {
		if name = strings.TrimSpace(name); name != "" {
			marks = append(marks, name)
		}
	}
	var report control.DryRunReport
	in, err := e.input(r)
	if err == nil {
		report, err = scopeOf(r).DryRun(r.Context(), server, id, control.DryRun{
			Tool: r.PostFormValue("tool"), Arguments: []byte(r.PostFormValue("arguments")), Grant: r.PostFormValue("grant"),
			Source: in.Source, Marks: marks, Coverage: in.Coverage,
		})
	}
	if err != nil {
		tried.failure = r.explain(err).Message
	} else {
		tried.report = &report
	}
	return tried, nil
}
