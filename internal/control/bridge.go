package control

import (
	"context"

	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/internal/tunnel"
	"github.com/toolgate/toolgate/store"
)

// IssuedServer is a server with, if it is bridged, its bridge's token, which cannot be had again.
type IssuedServer struct {
	store.Server
	BridgeToken string `json:"bridge_token,omitempty" doc:"Shown only now"`
}

// showBridge fills in what is known of a server's bridge outside Postgres.
func (o *Org) showBridge(ctx context.Context, server *store.Server) {
	if !server.Bridge {
		return
	}
	server.BridgeURL = o.service.Config.GatewayURL + "/bridge/" + o.Slug + "/" + server.Slug
	server.BridgeOnline = o.service.bridges.Online(ctx, tunnel.Server{Org: o.ID, ID: server.ID})
	if !server.BridgeOnline {
		server.Status, server.StatusDetail = store.ServerOffline, tunnel.ErrOffline.Error()
	}
}

// IssueBridgeToken gives a server a new bridge token, and disconnects the bridge that has the old
// one. A server that had a URL loses it, and its credentials, and is from now on reached by bridge.
func (o *Org) IssueBridgeToken(ctx context.Context, ref string) (IssuedServer, error) {
	token, hash := secret.BridgeToken.New()
	server, err := changeIn(ctx, o, ManageServers, "server.bridge_token", ref, func(tx *store.Tx, before store.Server) (edit[store.Server], error) {
		done, err := o.saveServer(ctx, tx, before, ServerInput{bridgeToken: hash[:]})
		done.before = &before
		return done, err
	})
	if err != nil {
		return IssuedServer{}, err
	}
	o.showBridge(ctx, &server)
	return IssuedServer{server, token}, nil
}
