package api

import (
	"context"

	"github.com/toolgate/toolgate/internal/control"
)

func scimTokenRoutes(rs routes) {
	handle(rs, post(orgPath+"/scim-token", "Issue the SCIM token"), func(ctx context.Context, _ *InOrg) (control.IssuedSCIMToken, error) {
		return org(ctx).SCIMToken.Issue(ctx)
	})
	handle(rs, get(orgPath+"/scim-token", "Describe the SCIM token"), func(ctx context.Context, _ *InOrg) (control.DirectoryLink, error) {
		return org(ctx).SCIMToken.Get(ctx)
	})
	handleDelete(rs, orgPath+"/scim-token", "Revoke the SCIM token", func(ctx context.Context, _ *InOrg) error {
		return org(ctx).SCIMToken.Revoke(ctx)
	})
}
