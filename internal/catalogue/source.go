package catalogue

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/store"
)

// source is a server, with what a sync reads it by.
type source struct {
	orgSlug     string
	server      store.Server
	credentials []store.Credential
	// lent is an admin's own credential, for a personal server that has none.
	lent *store.PersonalCredential
}

func loadSource(ctx context.Context, tx *store.Tx, server uuid.UUID) (from source, _ error) {
	org, err := tx.Organisation(ctx)
	if err != nil {
		return from, err
	}
	from.orgSlug = org.Slug
	if from.server, err = tx.Server(ctx, server.String()); err != nil {
		return from, err
	}
	if !from.reliesOnAccount() {
		from.credentials, err = tx.Credentials(ctx, server, nil)
		return from, err
	}
	lent, err := tx.CatalogueCredential(ctx, server)
	if errors.Is(err, store.ErrNotFound) {
		return from, nil
	}
	from.lent = &lent
	return from, err
}

func (s source) reliesOnAccount() bool { return s.server.Personal() && !s.server.HasOwnCredential() }

func (s source) endpoint(pool *upstream.Pool) (*upstream.Endpoint, error) {
	if s.lent != nil {
		return pool.PersonalEndpoint(s.orgSlug, s.server, *s.lent)
	}
	return pool.Endpoint(s.orgSlug, s.server, s.credentials)
}

// awaitedAccount says why a sync failed, if that was only for want of an account. The server is then
// not at fault, and people's calls work.
func (s source) awaitedAccount(failure error) string {
	_, unauthorised := errors.AsType[upstream.UnauthorisedError](failure)
	switch {
	case !s.reliesOnAccount() || failure == nil:
		return ""
	case s.lent == nil && unauthorised:
		return "the server lists its tools only to an account; an admin can have them read with their own"
	case s.lent != nil && (unauthorised || s.lent.Lost() || upstream.HasNoToken(failure)):
		return "the account that reads its tools no longer works; its owner can connect it again, or another admin can have them read with their own"
	}
	return ""
}
