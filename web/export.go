package web

import (
	"cmp"
	"net/http"

	"github.com/toolgate/toolgate/internal/control"
)

func exportDecisions(r *request) error {
	query, err := r.decisionQuery()
	if err != nil {
		return err
	}
	return r.download(r.org.Decisions.Export(r.Context(), query, cmp.Or(r.URL.Query().Get("format"), "csv")))
}

// download sends an export, if it could be started.
func (r *request) download(export control.Export, err error) error {
	if err != nil {
		return err
	}
	r.w.Header().Set("Content-Type", export.ContentType)
	r.w.Header().Set("Content-Disposition", "attachment; filename="+export.Filename)
	if err := export.Write(r.w); err != nil {
		_ = r.explain(err)          // logs a fault
		panic(http.ErrAbortHandler) // part of a file must not pass for the whole
	}
	return nil
}

// exportURL keeps the page's filters.
func (r *request) exportURL(format string) string {
	query := r.URL.Query()
	query.Del("cursor")
	query.Set("format", format)
	return r.orgURL("decisions", "export") + "?" + query.Encode()
}
