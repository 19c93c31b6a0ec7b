package control

import (
	"context"

	"github.com/toolgate/toolgate/store"
)

// Authorisations lists the OAuth clients that may use a grant.
func (o *Org) Authorisations(ctx context.Context, serverRef, grantID string, page store.Page) (store.List[store.Authorisation], error) {
	return readIn(ctx, o, ViewOwn, serverRef, func(tx *store.Tx, server store.Server) (none store.List[store.Authorisation], _ error) {
		grant, err := o.grant(ctx, tx, server, grantID)
		if err != nil {
			return none, err
		}
		return tx.Authorisations(ctx, grant.ID, page)
	})
}

// EndAuthorisation shuts one client out of a grant. People may always end those that they allowed.
func (o *Org) EndAuthorisation(ctx context.Context, serverRef, grantID, ref string) error {
	id, err := parseID(ref)
	if err != nil {
		return err
	}
	_, err = changeIn(ctx, o, ConnectClients, "authorisation.end", serverRef, func(tx *store.Tx, server store.Server) (done edit[store.Authorisation], _ error) {
		grant, err := o.grant(ctx, tx, server, grantID)
		if err != nil {
			return done, err
		}
		before, err := tx.Authorisation(ctx, id)
		switch {
		case err != nil:
			return done, err
		case before.GrantID != grant.ID:
			return done, errNotFound
		case !o.CanEnd(before):
			return done, o.authorise(ManageGrants)
		}
		return edit[store.Authorisation]{id: id, name: before.ClientName, before: &before}, tx.DeleteAuthorisation(ctx, id)
	})
	return err
}

// CanEnd reports whether the caller may end an authorisation.
func (o *Org) CanEnd(a store.Authorisation) bool {
	return a.UserID == o.Who.User.ID || o.Can(ManageGrants)
}
