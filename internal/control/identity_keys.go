package control

import (
	"context"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/store"
)

// IdentityKeySet is a JWK set.
type IdentityKeySet struct {
	Keys []secret.IdentityKey `json:"keys"`
}

// IdentityKeys gives anyone the public keys of an organisation's identity tokens. It takes an id and
// no slug, which could be guessed, and could pass to another organisation.
func (s *Service) IdentityKeys(ctx context.Context, id string) (IdentityKeySet, error) {
	org, err := uuid.Parse(id)
	if err != nil {
		return IdentityKeySet{}, errNotFound
	}
	if _, err := store.InTx(ctx, s.db, org, func(tx *store.Tx) (store.Organisation, error) { return tx.Organisation(ctx) }); err != nil {
		return IdentityKeySet{}, explain(err)
	}
	return IdentityKeySet{s.keys.IdentityKeys(org)}, nil
}

// IdentityScope returns what a server checks its identity tokens against.
func (s *Service) IdentityScope(server store.Server) upstream.IdentityScope {
	return upstream.ScopeOf(s.Config.PublicURL, server)
}
