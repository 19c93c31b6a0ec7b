package control

import (
	"context"
	"strings"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/egress"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/store"
)

const maxTimeoutSeconds = 24 * 60 * 60

// ServerInput holds a server's settings. A nil field keeps its value, or takes its default.
type ServerInput struct {
	Name, URL      *string
	OnChange       *store.OnChange
	LogArguments   *store.LogArguments
	TimeoutSeconds *int
	PassHeaders    *[]string
	Paused         *bool
	CACertificate  *string
	// Headers replaces all the headers that are sent to the server. An empty map clears them.
	Headers map[string]string
	// Bridge asks for a new server to be reached through a bridge, in place of a URL.
	Bridge bool

	bridgeToken []byte
}

// proxyURL is where agents reach the server with this slug.
func (o *Org) proxyURL(serverSlug string) string {
	return strings.TrimRight(o.service.Config.GatewayURL, "/") + "/mcp/" + o.Slug + "/" + serverSlug
}

func (o *Org) server(ctx context.Context, tx *store.Tx, ref string) (store.Server, error) {
	server, err := o.visibleServer(ctx, tx, ref)
	server.ProxyURL = o.proxyURL(server.Slug)
	return server, err
}

// readIn is read for something that belongs to a server.
func readIn[T any](ctx context.Context, o *Org, need Permission, serverRef string, query func(*store.Tx, store.Server) (T, error)) (T, error) {
	return read(ctx, o, need, within(ctx, o, serverRef, query))
}

// changeIn is change for something that belongs to a server.
func changeIn[T any](ctx context.Context, o *Org, need Permission, action, serverRef string, apply func(*store.Tx, store.Server) (edit[T], error)) (T, error) {
	return change(ctx, o, need, action, within(ctx, o, serverRef, apply))
}

func within[T any](ctx context.Context, o *Org, serverRef string, work func(*store.Tx, store.Server) (T, error)) func(*store.Tx) (T, error) {
	return func(tx *store.Tx) (none T, _ error) {
		server, err := o.server(ctx, tx, serverRef)
		if err != nil {
			return none, err
		}
		return work(tx, server)
	}
}

// Servers lists the organisation's servers.
func (o *Org) Servers(ctx context.Context, page store.Page) (store.List[store.Server], error) {
	servers, err := read(ctx, o, ViewOwn, func(tx *store.Tx) (store.List[store.Server], error) { return o.visibleServers(ctx, tx, page) })
	for i := range servers.Items {
		servers.Items[i].ProxyURL = o.proxyURL(servers.Items[i].Slug)
		o.showBridge(ctx, &servers.Items[i])
	}
	return servers, err
}

// Server finds a server by id or slug.
func (o *Org) Server(ctx context.Context, ref string) (store.Server, error) {
	server, err := read(ctx, o, ViewOwn, func(tx *store.Tx) (store.Server, error) { return o.server(ctx, tx, ref) })
	o.showBridge(ctx, &server)
	return server, err
}

// CreateServer registers a server and tries its catalogue. One that is down is saved all the same.
func (o *Org) CreateServer(ctx context.Context, in ServerInput) (IssuedServer, error) {
	token, hash := secret.BridgeToken.New()
	if in.Bridge {
		in.bridgeToken = hash[:]
	}
	server, err := change(ctx, o, ManageServers, "server.create", func(tx *store.Tx) (done edit[store.Server], _ error) {
		var name string
		assign(&name, in.Name)
		blank, err := withFreeSlug(name, "server", func(slug string) (store.Server, error) { return tx.CreateServer(ctx, slug) })
		if err != nil {
			return done, err
		}
		if err := withinQuota(ctx, tx.CountServers, o.service.Config.MaxServers, "servers"); err != nil {
			return done, err
		}
		return o.saveServer(ctx, tx, blank, in)
	})
	if err != nil {
		return IssuedServer{}, err
	}
	if in.Bridge {
		o.showBridge(ctx, &server)
		return IssuedServer{server, token}, nil
	}
	server, err = o.SyncServer(ctx, server.Slug)
	return IssuedServer{Server: server}, err
}

// UpdateServer changes a server's settings, and reads its catalogue again if they say how to reach it.
func (o *Org) UpdateServer(ctx context.Context, ref string, in ServerInput) (store.Server, error) {
	moved := false
	server, err := changeIn(ctx, o, ManageServers, "server.update", ref, func(tx *store.Tx, before store.Server) (edit[store.Server], error) {
		done, err := o.saveServer(ctx, tx, before, in)
		done.before = &before
		moved = err == nil && (done.after.URL != before.URL || done.after.CACertificate != before.CACertificate)
		return done, err
	})
	if err != nil || (!moved && in.Headers == nil) {
		o.showBridge(ctx, &server)
		return server, err
	}
	return o.SyncServer(ctx, ref)
}

func (o *Org) saveServer(ctx context.Context, tx *store.Tx, before store.Server, in ServerInput) (done edit[store.Server], _ error) {
	server, err := in.applyTo(before)
	if err != nil {
		return done, err
	}
	if err := tx.UpdateServer(ctx, server); err != nil {
		return done, err
	}
	if err := tx.SetBridgeToken(ctx, server.ID, server.BridgeTokenHash); err != nil {
		return done, err
	}
	// Otherwise, whoever may edit the URL could have the credentials sent to them.
	if before.URL != server.URL && !sameOrigin(before.URL, server.URL) {
		if err := tx.DeleteAllCredentials(ctx, server.ID); err != nil {
			return done, err
		}
	}
	if server.URL != before.URL && !connectionFits(before.Connection, server.URL) {
		if err := tx.DeleteServerConnection(ctx, server.ID); err != nil {
			return done, err
		}
	}
	if err := o.replaceHeaders(ctx, tx, server.ID, nil, in.Headers); err != nil {
		return done, err
	}
	server, err = o.server(ctx, tx, server.Slug)
	return edit[store.Server]{id: server.ID, name: server.Name, after: &server}, err
}

func (in ServerInput) applyTo(server store.Server) (_ store.Server, err error) {
	assign(&server.Name, in.Name)
	assign(&server.URL, in.URL)
	assign(&server.OnChange, in.OnChange)
	assign(&server.TimeoutSeconds, in.TimeoutSeconds)
	assign(&server.PassHeaders, in.PassHeaders)
	assign(&server.LogArguments, in.LogArguments)
	assign(&server.Paused, in.Paused)
	assign(&server.CACertificate, in.CACertificate)

	if server.Name, err = cleanName("name", server.Name); err != nil {
		return server, err
	}
	server.URL = strings.TrimSpace(server.URL)
	switch {
	case in.Bridge && server.URL != "":
		return server, invalid("url", "A server has a URL or a bridge, not both.")
	case in.bridgeToken != nil:
		server.URL, server.BridgeTokenHash = "", in.bridgeToken
	case server.URL != "":
		server.BridgeTokenHash = nil
	}
	if _, err := upstream.ParseURL(server.URL); err != nil && server.BridgeTokenHash == nil {
		return server, invalidBecause("url", err)
	}
	if server.PassHeaders, err = upstream.PassHeaders(server.PassHeaders); err != nil {
		return server, invalidBecause("pass_headers", err)
	}
	if server.CACertificate, err = upstream.CleanCertificates(server.CACertificate); err != nil {
		return server, invalidBecause("ca_certificate", err)
	}
	if server.TimeoutSeconds < 1 || server.TimeoutSeconds > maxTimeoutSeconds {
		return server, invalid("timeout_seconds", "The timeout must be from 1 to %d seconds.", maxTimeoutSeconds)
	}
	if server.LogArguments != store.LogMasked && server.LogArguments != store.LogHash {
		return server, invalid("log_arguments", "log_arguments is %q; it must be masked or hash.", server.LogArguments)
	}
	switch server.OnChange {
	case store.OnChangeKeep, store.OnChangeBlock, store.OnChangeAccept:
		return server, nil
	}
	return server, invalid("on_change", "on_change is %q; it must be keep, block or accept.", server.OnChange)
}

func sameOrigin(a, b string) bool {
	first, firstErr := upstream.ParseURL(a)
	second, secondErr := upstream.ParseURL(b)
	return firstErr == nil && secondErr == nil && egress.SameOrigin(first, second)
}

// replaceHeaders sets the credential of a server or a grant. Nil headers leave it alone.
func (o *Org) replaceHeaders(ctx context.Context, tx *store.Tx, server uuid.UUID, grant *uuid.UUID, headers map[string]string) error {
	if headers == nil {
		return nil
	}
	if err := tx.DeleteCredential(ctx, server, grant); err != nil || len(headers) == 0 {
		return err
	}
	credential, err := upstream.SealHeaders(o.service.keys, server, grant, headers)
	if err != nil {
		return invalidBecause("headers", err)
	}
	return tx.CreateCredential(ctx, credential)
}

// SyncServer reads a server's catalogue again. The server's status says how that went.
func (o *Org) SyncServer(ctx context.Context, ref string) (store.Server, error) {
	server, err := readIn(ctx, o, ManagePolicies, ref, func(_ *store.Tx, server store.Server) (store.Server, error) { return server, nil })
	if err != nil {
		return server, err
	}
	if err := o.service.catalogues.Sync(ctx, o.ID, server.ID); err != nil {
		return server, explain(err)
	}
	return o.Server(ctx, ref)
}

// DeleteServer removes a server with its policies and grants. Its calls stay in the log.
func (o *Org) DeleteServer(ctx context.Context, ref string) error {
	_, err := changeIn(ctx, o, ManageServers, "server.delete", ref, func(tx *store.Tx, server store.Server) (edit[store.Server], error) {
		return edit[store.Server]{id: server.ID, name: server.Name, before: &server}, tx.DeleteServer(ctx, server.ID)
	})
	return err
}
