package api

import (
	"context"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
)

// OwnKey is a person's own credential for a server.
type OwnKey struct {
	Headers map[string]string `json:"headers" doc:"Sent to the server with the person's calls. Sealed and never returned"`
}

func personalAccountRoutes(rs routes) {
	type connecting struct {
		InServer
		Body control.ConnectionInput
	}
	disconnect := func(ctx context.Context, in *InServer) error {
		return org(ctx).PersonalAccounts.Disconnect(ctx, in.Server)
	}

	handle(rs, get(orgPath+"/my-accounts", "List your accounts"), func(ctx context.Context, in *struct {
		InOrg
		Paging
	}) (store.List[store.PersonalAccount], error) {
		return org(ctx).PersonalAccounts.List(ctx, in.page())
	})
	handle(rs, get(orgPath+"/members/{user_id}/accounts", "List accounts of a member"), func(ctx context.Context, in *struct {
		InOrg
		ID string `path:"user_id"`
		Paging
	}) (store.List[store.PersonalAccount], error) {
		return org(ctx).PersonalAccounts.Of(ctx, in.ID, in.page())
	})
	handle(rs, put(serverPath+"/my-credential", "Set your credential"), func(ctx context.Context, in *struct {
		InServer
		Body OwnKey
	}) (control.OwnAccount, error) {
		return org(ctx).PersonalAccounts.SetKey(ctx, in.Server, in.Body.Headers)
	})
	handle(rs, get(serverPath+"/my-credential", "Get your credential"), func(ctx context.Context, in *InServer) (control.OwnAccount, error) {
		return org(ctx).PersonalAccounts.Credential(ctx, in.Server)
	})
	handleDelete(rs, serverPath+"/my-credential", "Delete your credential", disconnect)
	handle(rs, post(serverPath+"/my-connection", "Connect your account"), func(ctx context.Context, in *connecting) (control.ConnectionStart, error) {
		return org(ctx).PersonalAccounts.Connect(ctx, in.Server, in.Body)
	})
	handleDelete(rs, serverPath+"/my-connection", "Disconnect your account", disconnect)

	handle(rs, put(serverPath+"/personal-client", "Set the personal client"), func(ctx context.Context, in *connecting) (store.Server, error) {
		return org(ctx).PersonalAccounts.SetClient(ctx, in.Server, in.Body)
	})
	handleDelete(rs, serverPath+"/personal-client", "Remove the personal client", func(ctx context.Context, in *InServer) error {
		return org(ctx).PersonalAccounts.RemoveClient(ctx, in.Server)
	})
	handle(rs, put(serverPath+"/catalogue-reader", "Read the catalogue with your account"), func(ctx context.Context, in *InServer) (store.Server, error) {
		return org(ctx).PersonalAccounts.ReadCatalogue(ctx, in.Server)
	})
	handleDelete(rs, serverPath+"/catalogue-reader", "Stop reading the catalogue with an account", func(ctx context.Context, in *InServer) error {
		return org(ctx).PersonalAccounts.StopReadingCatalogue(ctx, in.Server)
	})
}
