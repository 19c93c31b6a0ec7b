package api

import (
	"context"

	"github.com/toolgate/toolgate/internal/control"
)

type identityKeysReply struct {
	CacheControl string `header:"Cache-Control"`
	Body         control.IdentityKeySet
}

func identityKeyRoutes(rs routes) {
	register(rs, get(orgPath+"/jwks.json", "Get the keys that verify identities"), func(ctx context.Context, in *struct {
		Org string `path:"org_id" doc:"The organisation's id, and not its slug"`
	}) (*identityKeysReply, error) {
		keys, err := rs.service.IdentityKeys(ctx, in.Org)
		return &identityKeysReply{"public, max-age=300", keys}, err
	})
}
