package api

import (
	"context"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
)

func shadowRoutes(rs routes) {
	handle(rs, get(grantPath+"/shadow", "Compare the shadow policy"), func(ctx context.Context, in *InGrant) (control.ShadowSummary, error) {
		return org(ctx).Shadows.Summary(ctx, in.Server, in.Grant)
	})
	handle(rs, get(grantPath+"/shadow/differences", "List shadow differences"), func(ctx context.Context, in *struct {
		InGrant
		Paging
		UserID uuid.UUID `query:"user_id"`
	}) (store.List[store.Decision], error) {
		return org(ctx).Shadows.Differences(ctx, in.Server, in.Grant, in.UserID, in.page())
	})
	handle(rs, post(grantPath+"/shadow/promote", "Promote the shadow policy"), func(ctx context.Context, in *struct {
		InGrant
		Body control.Promotion
	}) (store.Grant, error) {
		return org(ctx).Shadows.Promote(ctx, in.Server, in.Grant, in.Body)
	})
}
