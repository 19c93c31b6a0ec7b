package upstream

import (
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

// ResealCredential returns a credential under the ring's first key.
func ResealCredential(keys *secret.Keyring, v store.SealedValue) ([]byte, error) {
	return keys.Reseal(v.Sealed, credentialRow(store.Credential{ID: v.ID, ServerID: v.ServerID, GrantID: v.GrantID}))
}

// ResealConnection returns a connection's tokens under the ring's first key.
func ResealConnection(keys *secret.Keyring, v store.SealedValue) ([]byte, error) {
	return keys.Reseal(v.Sealed, connectionRow(v.ServerID, store.ServerConnection{ID: v.ID}))
}

// ResealPersonal returns a person's credential under the ring's first key.
func ResealPersonal(keys *secret.Keyring, v store.SealedValue) ([]byte, error) {
	return keys.Reseal(v.Sealed, connectionRow(v.ServerID, store.ServerConnection{ID: v.ID, UserID: &v.UserID}))
}

// ResealSignIn returns a sign-in that has begun under the ring's first key.
func ResealSignIn(keys *secret.Keyring, v store.SealedValue) ([]byte, error) {
	return keys.Reseal(v.Sealed, signInRow(store.ServerSignIn{ServerID: v.ServerID, UserID: v.UserID, StateHash: v.StateHash}))
}

// ResealClient returns the client for people's sign-ins under the ring's first key.
func ResealClient(keys *secret.Keyring, v store.SealedValue) ([]byte, error) {
	return keys.Reseal(v.Sealed, clientRow(v.ServerID, v.ID))
}
