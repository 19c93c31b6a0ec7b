package control

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

// Identity is who is calling the control plane: a signed-in person, or an API key.
type Identity struct {
	// User is zero for a key.
	User store.User
	// Key is nil for a person.
	Key *store.APIKey
	// isDirectory says that the key stands for a SCIM token.
	isDirectory bool

	// signIn is the id of a person's sign-in, whose token lasts until signInExpires.
	signIn        string
	signInExpires time.Time
	// onlyOrg is set for a sign-in through an organisation's provider, which opens that organisation alone.
	onlyOrg uuid.UUID
}

// Actor names the caller in records.
func (who Identity) Actor() string {
	if who.isDirectory {
		return "SCIM directory"
	}
	if who.Key != nil {
		return "API key " + who.Key.Name
	}
	return who.User.Email
}

func (who Identity) actorID() uuid.UUID {
	if who.Key != nil {
		return who.Key.ID
	}
	return who.User.ID
}

// responsibleUser is who answers for the caller: they themselves, or a key's maker.
func (who Identity) responsibleUser() *uuid.UUID {
	if who.Key != nil {
		return who.Key.MakerID
	}
	return &who.User.ID
}

// rights reads the caller's roles and groups as they are now.
func (who Identity) rights(ctx context.Context, tx *store.Tx) (store.Rights, error) {
	if who.Key != nil {
		role, err := tx.RoleOfKey(ctx, who.Key.ID)
		return store.OnlyRole(role), err
	}
	return tx.RightsOfUser(ctx, who.User, who.signIn, who.byPassword())
}

// byPassword reports whether the caller is a person for whom no provider has vouched.
func (who Identity) byPassword() bool {
	return who.Key == nil && who.onlyOrg == uuid.Nil && (who.User.SignOn == nil || who.User.PasswordHash != "")
}

// SignedOnToOne reports whether the caller came through an organisation's provider.
func (who Identity) SignedOnToOne() bool { return who.onlyOrg != uuid.Nil }

// requireAccountHolder refuses all but a person whose sign-in speaks for the whole account.
func (who Identity) requireAccountHolder() error {
	if who.SignedOnToOne() {
		return refuse(Forbidden, "You signed in through one organisation's provider, which opens that organisation alone. For this, sign in with a password.")
	}
	return who.requirePerson()
}

// requirePerson refuses an API key.
func (who Identity) requirePerson() error {
	if who.Key != nil {
		return refuse(Forbidden, "Only a signed-in person can do this, not an API key.")
	}
	return nil
}

// Authenticate finds who holds a bearer token.
func (a Accounts) Authenticate(ctx context.Context, token string) (Identity, error) {
	hash, isKey := secret.APIKey.Hash(token)
	if !isKey {
		return a.authenticateSession(ctx, token)
	}
	key, err := a.service.db.APIKey(ctx, hash[:])
	if errors.Is(err, store.ErrNotFound) {
		return Identity{}, refuse(Unauthenticated, "The API key is wrong, revoked or expired.")
	}
	return Identity{Key: &key}, err
}
