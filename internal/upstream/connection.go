package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/internal/upstream/oauth"
	"github.com/toolgate/toolgate/store"
)

const (
	oauthTimeout     = 10 * time.Second
	discoveryTimeout = 20 * time.Second
)

// OAuth returns the way to the server's authorisation server. It sends none of the configured headers, and no identity.
func (e *Endpoint) OAuth() oauth.Requester {
	client := *e.client
	client.Timeout, client.Transport = oauthTimeout, decompressing{client.Transport}
	return oauth.Requester{HTTP: &client, Explain: e.Explain}
}

// Discover asks the server, without a token, where to get one. The issuer may be empty.
func (e *Endpoint) Discover(ctx context.Context, issuer string) (oauth.Provider, error) {
	ctx, cancel := context.WithTimeout(ctx, discoveryTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.URL.String(), strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`))
	if err != nil {
		return oauth.Provider{}, errNotHTTP
	}
	maps.Copy(request.Header, e.headers)
	if err := e.setIdentity(request.Header); err != nil {
		return oauth.Provider{}, err
	}
	request.Header.Del("Authorization")
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	response, err := e.client.Do(request)
	if err != nil {
		return oauth.Provider{}, errors.New(e.Explain(err))
	}
	_ = response.Body.Close()
	return e.OAuth().Discover(ctx, e.URL, oauth.Challenge(response.Header), issuer)
}

// SealConnection makes a new connection to a server: a person's own or, with no user, the server's.
func SealConnection(keys *secret.Keyring, server uuid.UUID, user *uuid.UUID, a oauth.Authorisation) (c store.ServerConnection, err error) {
	c = store.ServerConnection{ID: store.NewID(), UserID: user, GrantType: a.GrantType, Issuer: a.Client.Issuer, Resource: a.Resource, ClientID: a.Client.ID, Scopes: a.Scopes}
	c.Sealed, err = seal(keys, a, connectionRow(server, c))
	return c, err
}

// OpenConnection reverses [SealConnection].
func OpenConnection(keys *secret.Keyring, server uuid.UUID, c store.ServerConnection) (oauth.Authorisation, error) {
	return open[oauth.Authorisation](keys, c.Sealed, connectionRow(server, c))
}

func connectionRow(server uuid.UUID, c store.ServerConnection) string {
	if c.UserID != nil {
		return fmt.Sprint("personal_credentials/", c.ID, "/", server, "/", c.UserID)
	}
	return fmt.Sprint("server_connections/", c.ID, "/", server)
}

// SealClient keeps an authorisation that has no tokens as the client for people's sign-ins at a server.
func SealClient(keys *secret.Keyring, server uuid.UUID, a oauth.Authorisation) (c store.PersonalClient, err error) {
	c = store.PersonalClient{ID: store.NewID(), Issuer: a.Client.Issuer, ClientID: a.Client.ID, Scopes: a.Scopes}
	c.Sealed, err = seal(keys, a, clientRow(server, c.ID))
	return c, err
}

// OpenClient reverses [SealClient].
func OpenClient(keys *secret.Keyring, server uuid.UUID, c store.PersonalClient) (oauth.Authorisation, error) {
	return open[oauth.Authorisation](keys, c.Sealed, clientRow(server, c.ID))
}

func clientRow(server, id uuid.UUID) string { return fmt.Sprint("personal_clients/", id, "/", server) }

// SealSignIn fills in a row's sealed part.
func SealSignIn(keys *secret.Keyring, row store.ServerSignIn, s oauth.SignIn) (_ store.ServerSignIn, err error) {
	row.Sealed, err = seal(keys, s, signInRow(row))
	return row, err
}

// OpenSignIn reverses [SealSignIn].
func OpenSignIn(keys *secret.Keyring, row store.ServerSignIn) (oauth.SignIn, error) {
	return open[oauth.SignIn](keys, row.Sealed, signInRow(row))
}

func signInRow(row store.ServerSignIn) string {
	return fmt.Sprintf("server_sign_ins/%s/%s/%x", row.ServerID, row.UserID, row.StateHash)
}

func seal[T any](keys *secret.Keyring, value T, row string) ([]byte, error) {
	plain, err := json.Marshal(value)
	return keys.Seal(plain, row), err
}

func open[T any](keys *secret.Keyring, sealed []byte, row string) (value T, err error) {
	plain, err := keys.Open(sealed, row)
	if err == nil {
		err = json.Unmarshal(plain, &value)
	}
	return value, err
}
