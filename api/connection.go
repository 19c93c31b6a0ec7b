package api

import (
	"context"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/upstream/oauth"
)

// connectionRoutes sign Toolgate in to a server.
func connectionRoutes(public, rs routes) {
	handle(public, get(control.ClientDocumentPath, "Get the client metadata document"), func(context.Context, *struct{}) (oauth.ClientMetadata, error) {
		return public.service.ClientDocument(), nil
	})
	handle(rs, post(serverPath+"/connection", "Connect a server"), func(ctx context.Context, in *struct {
		InServer
		Body control.ConnectionInput
	}) (control.ConnectionStart, error) {
		return org(ctx).Connections.Connect(ctx, in.Server, in.Body)
	})
	handleDelete(rs, serverPath+"/connection", "Disconnect a server", func(ctx context.Context, in *InServer) error {
		return org(ctx).Connections.Disconnect(ctx, in.Server)
	})
	personalAccountRoutes(rs.tagged("Personal accounts"))
}
