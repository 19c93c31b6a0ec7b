package control

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

// The base of an organisation's SCIM endpoints has its id between these.
const (
	SCIMPathPrefix = "/scim/"
	SCIMPathSuffix = "/v2"
)

// SCIMToken manages the one token with which the organisation's directory calls.
type SCIMToken struct{ org *Org }

// DirectoryLink is a SCIM token's state, and where it is used.
type DirectoryLink struct {
	store.SCIMToken
	URL string `json:"url" doc:"The base of SCIM's /Users and /Groups"`
}

// IssuedSCIMToken has the token itself, which cannot be had again.
type IssuedSCIMToken struct {
	DirectoryLink
	Token string `json:"token" doc:"Shown only now"`
}

func (s *Service) scimURL(org uuid.UUID) string {
	return s.Config.PublicURL + SCIMPathPrefix + org.String() + SCIMPathSuffix
}

// Get describes the token, even if it has expired.
func (t SCIMToken) Get(ctx context.Context) (DirectoryLink, error) {
	token, err := read(ctx, t.org, ManageOrg, func(tx *store.Tx) (store.SCIMToken, error) { return tx.SCIMToken(ctx) })
	return DirectoryLink{token, t.org.service.scimURL(t.org.ID)}, err
}

// Issue makes the token, and ends the one before. It is the organisation's, so it outlives its maker's membership,
// but one that a key makes can do no more than that key, and for no longer.
func (t SCIMToken) Issue(ctx context.Context) (IssuedSCIMToken, error) {
	token, hash := secret.SCIMToken.New()
	made, err := change(ctx, t.org, ManageOrg, "scim_token.create", func(tx *store.Tx) (done edit[store.SCIMToken], _ error) {
		// An earlier node would answer 404, which a directory takes to mean that a person is gone.
		if err := refuseDuringUpgrade(ctx, tx, "SCIM"); err != nil {
			return done, err
		}
		if before, err := tx.DeleteSCIMToken(ctx); err == nil {
			done.before = &before
		} else if !errors.Is(err, store.ErrNotFound) {
			return done, err
		}
		deadline, err := tx.TokenDeadline(ctx)
		if err != nil {
			return done, err
		}
		next := store.SCIMToken{Hash: hash[:], CanApprove: t.org.Can(Approve), ExpiresAt: deadline, CreatedBy: t.org.Who.Actor()}
		if key := t.org.Who.Key; key != nil {
			next.ExpiresAt = sooner(key.ExpiresAt, deadline)
		}
		next, err = tx.CreateSCIMToken(ctx, next)
		done.id, done.name, done.after = next.ID, "SCIM token", &next
		return done, err
	})
	return IssuedSCIMToken{DirectoryLink{made, t.org.service.scimURL(t.org.ID)}, token}, err
}

// Revoke ends the token at once. The people and groups that it made stay.
func (t SCIMToken) Revoke(ctx context.Context) error {
	_, err := change(ctx, t.org, ManageOrg, "scim_token.revoke", func(tx *store.Tx) (edit[store.SCIMToken], error) {
		before, err := tx.DeleteSCIMToken(ctx)
		return edit[store.SCIMToken]{id: before.ID, name: "SCIM token", before: &before}, err
	})
	return err
}
