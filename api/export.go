package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/toolgate/toolgate/internal/control"
)

func (rs routes) exportDecisions(ctx context.Context, in *struct {
	InOrg
	DecisionFilters
	Format string `query:"format" enum:"jsonl,csv" default:"jsonl"`
}) (*huma.StreamResponse, error) {
	export, err := org(ctx).Decisions.Export(ctx, in.query(), in.Format)
	return rs.download(ctx, "export-decisions", export), err
}

func (rs routes) download(ctx context.Context, operation string, export control.Export) *huma.StreamResponse {
	return &huma.StreamResponse{Body: func(reply huma.Context) {
		reply.SetHeader("Content-Type", export.ContentType)
		reply.SetHeader("Content-Disposition", "attachment; filename="+export.Filename)
		if err := export.Write(reply.BodyWriter()); err != nil {
			_ = rs.problem(ctx, operation, err) // logs a fault
			panic(http.ErrAbortHandler)         // part of a file must not pass for the whole
		}
	}}
}
