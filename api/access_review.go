package api

import (
	"context"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
)

func accessReviewRoutes(rs routes) {
	review := get(orgPath+"/access", "Review access")
	register(rs, review, rs.reviewAccess)
	// huma cannot see what a stream holds.
	document := rs.api.OpenAPI()
	document.Paths[review.path].Get.Responses["200"].Content = map[string]*huma.MediaType{
		"application/json": {Schema: document.Components.Schemas.Schema(reflect.TypeFor[store.List[control.ToolAccess]](), true, "")},
		"text/csv":         {Schema: &huma.Schema{Type: huma.TypeString}},
	}
}

func (rs routes) reviewAccess(ctx context.Context, in *struct {
	InOrg
	UserID   uuid.UUID       `query:"user_id"`
	ServerID string          `query:"server_id" doc:"An id or a slug"`
	Tool     string          `query:"tool"`
	Category policy.Category `query:"category" enum:"read,write,execute,destructive,financial,other"`
	Format   string          `query:"format" enum:"json,csv" default:"json" doc:"CSV has every page"`
	Paging
}) (*huma.StreamResponse, error) {
	query := control.AccessQuery{UserID: in.UserID, Server: in.ServerID, Tool: in.Tool, Category: in.Category}
	if in.Format == "csv" {
		export, err := org(ctx).AccessReview.Export(ctx, query)
		return rs.download(ctx, "review-access", export), err
	}
	list, err := org(ctx).AccessReview.List(ctx, query, in.page())
	return &huma.StreamResponse{Body: func(reply huma.Context) {
		reply.SetHeader("Content-Type", "application/json")
		_ = rs.api.Marshal(reply.BodyWriter(), "application/json", list) // fails only if the client has gone
	}}, err
}
