package api

import (
	"context"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
)

const orgPath = "/orgs/{org_id}"

// InOrg is the path of an organisation.
type InOrg struct {
	Org string `path:"org_id" doc:"The organisation's id or slug"`
}

type named struct {
	Name string `json:"name"`
}

type organisationChange struct {
	Name         *string       `json:"name,omitempty"`
	MaxTokenDays nullable[int] `json:"max_token_days,omitzero" required:"false" doc:"The longest life of new tokens, API keys and clients' authorisations. Null lifts it"`
}

func organisationRoutes(signedIn, rs routes) {
	handle(signedIn, get("/orgs", "List organisations"), func(ctx context.Context, _ *struct{}) (store.List[store.Membership], error) {
		memberships, err := rs.service.Organisations(ctx, identity(ctx))
		return store.List[store.Membership]{Items: memberships}, err
	})
	handle(rs, get(orgPath, "Get an organisation"), func(ctx context.Context, _ *InOrg) (store.Membership, error) {
		return org(ctx).Membership, nil
	})
	handle(rs, patch(orgPath, "Rename an organisation"), func(ctx context.Context, in *struct {
		InOrg
		Body organisationChange
	}) (store.Organisation, error) {
		return org(ctx).Update(ctx, control.OrganisationInput{Name: in.Body.Name, MaxTokenDays: in.Body.MaxTokenDays.update})
	})
	handle(rs, get(orgPath+"/tokens", "List tokens by age"), func(ctx context.Context, in *struct {
		OrgList
		OlderThanDays int `query:"older_than_days"`
		UnusedDays    int `query:"unused_days" doc:"Only those that are this old, and have not been used for as long"`
	}) (store.List[store.HeldToken], error) {
		return org(ctx).HeldTokens(ctx, store.TokenFilter{OlderThanDays: in.OlderThanDays, UnusedDays: in.UnusedDays}, in.page())
	})
	handle(signedIn, create("/orgs", "Create an organisation"), func(ctx context.Context, in *struct{ Body named }) (store.Membership, error) {
		return rs.service.CreateOrganisation(ctx, identity(ctx), in.Body.Name)
	})
	handle(rs, get(orgPath+"/export", "Export the configuration"), func(ctx context.Context, _ *InOrg) (control.Configuration, error) {
		return org(ctx).Export(ctx)
	})
	handleDelete(rs, orgPath, "Delete an organisation", func(ctx context.Context, _ *InOrg) error { return org(ctx).Delete(ctx) })
}
