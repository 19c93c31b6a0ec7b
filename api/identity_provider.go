package api

import (
	"context"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
)

type signOnEdit struct {
	Issuer         string        `json:"issuer"`
	ClientID       string        `json:"client_id"`
	ClientSecret   string        `json:"client_secret,omitempty" doc:"Sealed and never returned. It can be left out while the issuer and client_id stay the same"`
	Scopes         []string      `json:"scopes,omitempty" doc:"Asked for beside openid, email and profile"`
	GroupsClaim    string        `json:"groups_claim,omitempty" doc:"groups by default"`
	Required       bool          `json:"required,omitempty" doc:"Turns passwords off for this organisation. It can be set only after a sign-on has worked"`
	Joining        store.Joining `json:"join,omitempty" enum:"provisioned,anyone" doc:"By default only those whom the directory added, or an admin invited"`
	AllowedDomains []string      `json:"allowed_domains,omitempty"`
}

func providerRoutes(rs routes) {
	const path = orgPath + "/sso"
	handle(rs, get(path, "Get the sign-on provider"), func(ctx context.Context, _ *InOrg) (control.SignOnSettings, error) {
		return org(ctx).Provider.Get(ctx)
	})
	handle(rs, put(path, "Set the sign-on provider"), func(ctx context.Context, in *struct {
		InOrg
		Body signOnEdit
	}) (control.SignOnSettings, error) {
		return org(ctx).Provider.Set(ctx, control.ProviderInput(in.Body))
	})
	handleDelete(rs, path, "Remove the sign-on provider", func(ctx context.Context, _ *InOrg) error { return org(ctx).Provider.Delete(ctx) })
}
