package api

import (
	"context"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/store"
)

// grantAuthorisation always has its grant's id, as it had when it was released.
type grantAuthorisation struct {
	store.Authorisation
	GrantID uuid.UUID `json:"grant_id"`
}

func authorisationRoutes(rs routes) {
	handle(rs, get(grantPath+"/authorisations", "List authorisations"), func(ctx context.Context, in *struct {
		InGrant
		Paging
	}) (store.List[grantAuthorisation], error) {
		found, err := org(ctx).Authorisations.List(ctx, in.Server, in.Grant, in.page())
		list := store.List[grantAuthorisation]{Items: []grantAuthorisation{}, NextCursor: found.NextCursor}
		for _, a := range found.Items {
			list.Items = append(list.Items, grantAuthorisation{a, a.Holder()})
		}
		return list, err
	})
	handleDelete(rs, grantPath+"/authorisations/{authorisation_id}", "End an authorisation", func(ctx context.Context, in *struct {
		InGrant
		ID string `path:"authorisation_id"`
	}) error {
		return org(ctx).Authorisations.End(ctx, in.Server, in.Grant, in.ID)
	})
	handle(rs, get(agentPath+"/authorisations", "List authorisations of an agent"), func(ctx context.Context, in *struct {
		InAgent
		Paging
	}) (store.List[store.Authorisation], error) {
		return org(ctx).Authorisations.ListForAgent(ctx, in.Agent, in.page())
	})
	handleDelete(rs, agentPath+"/authorisations/{authorisation_id}", "End an authorisation of an agent", func(ctx context.Context, in *struct {
		InAgent
		ID string `path:"authorisation_id"`
	}) error {
		return org(ctx).Authorisations.EndForAgent(ctx, in.Agent, in.ID)
	})
}
