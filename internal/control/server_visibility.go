package control

import (
	"context"
	"strings"

	"github.com/toolgate/toolgate/store"
)

// findVisible finds a server as the caller may see it. For a member, one that is not open to them does not exist.
func (s Servers) findVisible(ctx context.Context, tx *store.Tx, ref string) (store.Server, error) {
	server, err := tx.Server(ctx, ref)
	if err == nil && !s.org.Can(View) {
		_, err = tx.OpenServer(ctx, s.org.Who.User.ID, server.ID)
	}
	if err != nil {
		return store.Server{}, err
	}
	server, err = tx.WithCallStatus(ctx, server)
	return s.redact(server), err
}

func (s Servers) listVisible(ctx context.Context, tx *store.Tx, page store.Page) (store.List[store.Server], error) {
	list := tx.Servers
	if !s.org.Can(View) {
		list = func(ctx context.Context, page store.Page) (store.List[store.Server], error) {
			return tx.ServersOpenTo(ctx, s.org.Who.User.ID, page)
		}
	}
	servers, err := list(ctx, page)
	for i, server := range servers.Items {
		server, err := tx.WithCallStatus(ctx, server)
		if err != nil {
			return store.List[store.Server]{}, err
		}
		servers.Items[i] = s.redact(server)
	}
	return servers, err
}

func (s Servers) redact(server store.Server) store.Server {
	switch {
	case s.org.Can(ManageServers):
		return server
	case s.org.Can(View):
		return withoutQuery(server)
	}
	return store.Server{
		ID: server.ID, OrgID: server.OrgID, Slug: server.Slug, Name: server.Name, Paused: server.Paused, Status: server.Status, OnChange: server.OnChange,
		Credentials: server.Credentials, TimeoutSeconds: server.TimeoutSeconds, ToolCount: server.ToolCount, CreatedAt: server.CreatedAt, HeaderNames: []string{}, PassHeaders: []string{},
	}
}

// withoutQuery drops the query of a server's URL, where some servers take their key.
func withoutQuery(s store.Server) store.Server {
	var query string
	if s.URL, query, _ = strings.Cut(s.URL, "?"); query == "" {
		return s
	}
	s.StatusDetail = strings.ReplaceAll(s.StatusDetail, "?"+query, "")
	if s.Connection != nil {
		connection := *s.Connection
		connection.Resource, _, _ = strings.Cut(connection.Resource, "?")
		connection.StatusDetail = strings.ReplaceAll(connection.StatusDetail, "?"+query, "")
		s.Connection = &connection
	}
	return s
}

// loggable is a thing as the change log keeps it, which every role but member can read.
func loggable(thing any) any {
	if server, ok := thing.(*store.Server); ok && server != nil {
		return withoutQuery(*server)
	}
	return thing
}
