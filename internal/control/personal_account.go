package control

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/store"
)

// PersonalAccounts manages people's own accounts at personal servers. Only its owner can set or use one.
type PersonalAccounts struct{ org *Org }

// OwnAccount is the caller's account at a server, with where its credential would be sent.
type OwnAccount struct {
	store.PersonalAccount
	Host string `json:"host" doc:"Where the credential is sent. Empty for a bridged server"`

	// server is not redacted, so it stays in this package.
	server store.Server
}

// IsPersonal reports whether the server takes people's own accounts.
func (a OwnAccount) IsPersonal() bool { return a.server.Personal() }

func (a OwnAccount) checkConnectable() error {
	if !a.Usable {
		return refuse(Forbidden, "%s is not open to you. Ask an admin to open it to you, or to a group of yours.", a.ServerName)
	}
	return requirePersonal(a.server)
}

func requirePersonal(server store.Server) error {
	if !server.Personal() {
		return refuse(Conflict, "%s uses one shared account. An admin can set its credentials to personal.", server.Name)
	}
	return nil
}

// find gives [store.ErrNotFound] for a server that the caller may not use and has no credential for.
func (p PersonalAccounts) find(ctx context.Context, tx *store.Tx, ref string) (own OwnAccount, err error) {
	if own.server, err = tx.Server(ctx, ref); err != nil {
		return own, err
	}
	if err := p.org.Who.requirePerson(); err != nil {
		return own, err
	}
	if target, err := upstream.ParseURL(own.server.URL); err == nil {
		own.Host = target.Host
	}
	own.PersonalAccount, err = tx.PersonalAccount(ctx, p.org.Who.User.ID, own.server.ID)
	return own, err
}

// List returns the caller's accounts, and the personal servers at which they could connect one.
func (p PersonalAccounts) List(ctx context.Context, page store.Page) (store.List[store.PersonalAccount], error) {
	if err := p.org.Who.requirePerson(); err != nil {
		return store.List[store.PersonalAccount]{}, err
	}
	return p.Of(ctx, p.org.Who.User.ID.String(), page)
}

// Of is [PersonalAccounts.List] for any member. Only an admin may ask about another.
func (p PersonalAccounts) Of(ctx context.Context, user string, page store.Page) (store.List[store.PersonalAccount], error) {
	return readMember(ctx, p.org.Members, ManageOrg, user, func(tx *store.Tx, member store.Member) (store.List[store.PersonalAccount], error) {
		return tx.PersonalAccounts(ctx, member.ID, page)
	})
}

// Get returns the caller's account at a server, connected or not.
func (p PersonalAccounts) Get(ctx context.Context, ref string) (OwnAccount, error) {
	return read(ctx, p.org, ConnectAgents, func(tx *store.Tx) (OwnAccount, error) { return p.find(ctx, tx, ref) })
}

// Credential is [PersonalAccounts.Get] for an account that has been connected.
func (p PersonalAccounts) Credential(ctx context.Context, ref string) (OwnAccount, error) {
	own, err := p.Get(ctx, ref)
	if err == nil && !own.Exists() {
		err = refuse(NotFound, "You have not connected an account at %s.", own.ServerName)
	}
	return own, err
}

// SetKey connects the caller's account by headers, in place of whatever they had.
func (p PersonalAccounts) SetKey(ctx context.Context, ref string, headers map[string]string) (OwnAccount, error) {
	own, err := p.Get(ctx, ref)
	if err != nil {
		return own, err
	}
	return p.SetKeyAt(ctx, own, headers)
}

// SetKeyAt is [PersonalAccounts.SetKey] for the server as it was when own was read.
func (p PersonalAccounts) SetKeyAt(ctx context.Context, own OwnAccount, headers map[string]string) (OwnAccount, error) {
	if err := own.checkConnectable(); err != nil {
		return own, err
	}
	if len(headers) == 0 {
		return own, invalid("headers", "Give a key, or at least one header.")
	}
	credential, err := upstream.SealPersonalHeaders(p.org.service.keys, own.ServerID, p.org.Who.User.ID, headers)
	if err != nil {
		return own, invalidBecause("headers", err)
	}
	return p.save(ctx, own.server, credential)
}

var errServerMoved = refuse(Conflict, "The server's address changed meanwhile, so nothing was saved. Check where it now leads, and connect again.")

// findUnmoved finds the account, if a credential that was meant for the server as it was may be kept.
func (p PersonalAccounts) findUnmoved(ctx context.Context, tx *store.Tx, was store.Server) (OwnAccount, error) {
	own, err := p.find(ctx, tx, was.ID.String())
	if err != nil {
		return own, err
	}
	if !sameDestination(was, own.server) {
		return own, errServerMoved
	}
	return own, own.checkConnectable()
}

func (p PersonalAccounts) save(ctx context.Context, server store.Server, credential store.PersonalCredential) (OwnAccount, error) {
	credential.ConnectedBy = p.org.Who.Actor()
	own, err := change(ctx, p.org, ConnectAgents, "account.connect", func(tx *store.Tx) (done edit[OwnAccount], _ error) {
		before, err := p.findUnmoved(ctx, tx, server)
		if err != nil {
			return done, err
		}
		now := before.server
		credential.ReadsCatalogue = before.ReadsCatalogue ||
			p.org.Can(ManageServers) && !now.HasOwnCredential() && now.CatalogueReader == "" && (now.SyncedAt == nil || now.ToolCount == 0)
		// Revoking a token may end all that the person has allowed its client (RFC 7009, 2.1), the new token too.
		replaced := store.PersonalFilter{ServerID: &server.ID, UserIDs: []uuid.UUID{p.org.Who.User.ID}, SpareClient: credential.ClientID}
		if err := tx.DeletePersonalCredentials(ctx, replaced); err != nil {
			return done, err
		}
		if err := tx.CreatePersonalCredential(ctx, credential); err != nil {
			return done, err
		}
		after, err := p.find(ctx, tx, server.ID.String())
		return edit[OwnAccount]{server.ID, now.Name, &before, &after}, err
	})
	if err == nil && own.ReadsCatalogue {
		_, err = p.org.Servers.Sync(ctx, server.ID.String())
	}
	if err == nil {
		p.org.service.catalogues.ListForPerson(ctx, p.org.ID, credential)
	}
	return own, err
}

// Disconnect deletes the caller's credential for a server, of either kind.
func (p PersonalAccounts) Disconnect(ctx context.Context, ref string) error {
	_, err := change(ctx, p.org, ConnectAgents, "account.disconnect", func(tx *store.Tx) (done edit[OwnAccount], _ error) {
		before, err := p.find(ctx, tx, ref)
		if err != nil {
			return done, err
		}
		if !before.Exists() {
			return done, errUnchanged
		}
		own := store.PersonalFilter{ServerID: &before.ServerID, UserIDs: []uuid.UUID{p.org.Who.User.ID}}
		return edit[OwnAccount]{id: before.ServerID, name: before.ServerName, before: &before}, tx.DeletePersonalCredentials(ctx, own)
	})
	return err
}

// ReadCatalogue has a server's tools listed with the caller's own account, in place of any other admin's.
func (p PersonalAccounts) ReadCatalogue(ctx context.Context, ref string) (store.Server, error) {
	_, err := p.changeServer(ctx, "server.catalogue_reader", ref, func(tx *store.Tx, server store.Server) error {
		if err := p.org.Who.requirePerson(); err != nil {
			return err
		}
		err := tx.SetCatalogueReader(ctx, server.ID, p.org.self())
		if errors.Is(err, store.ErrNotFound) {
			return refuse(Conflict, "Connect your own account at %s first.", server.Name)
		}
		return err
	})
	if err != nil {
		return store.Server{}, err
	}
	return p.org.Servers.Sync(ctx, ref)
}

// StopReadingCatalogue has a server's tools listed with nobody's account. The catalogue stays as it is.
func (p PersonalAccounts) StopReadingCatalogue(ctx context.Context, ref string) error {
	_, err := p.changeServer(ctx, "server.catalogue_reader", ref, func(tx *store.Tx, server store.Server) error {
		return tx.SetCatalogueReader(ctx, server.ID, nil)
	})
	return err
}

// changeServer is an admin's change to something that a personal server shows.
func (p PersonalAccounts) changeServer(ctx context.Context, action, ref string, apply func(*store.Tx, store.Server) error) (store.Server, error) {
	return changeIn(ctx, p.org, ManageServers, action, ref, func(tx *store.Tx, before store.Server) (done edit[store.Server], _ error) {
		if err := requirePersonal(before); err != nil {
			return done, err
		}
		if err := apply(tx, before); err != nil {
			return done, err
		}
		after, err := p.org.Servers.find(ctx, tx, ref)
		return edit[store.Server]{before.ID, before.Name, &before, &after}, err
	})
}
