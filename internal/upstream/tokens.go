package upstream

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/internal/upstream/oauth"
	"github.com/toolgate/toolgate/store"
)

const (
	// renewalLock covers the request for a token and the attempts to store it.
	renewalLock = 3 * oauthTimeout
	lockPoll    = 50 * time.Millisecond
)

// tokenError says why there is no access token, so nothing was sent. It is fit to show.
type tokenError struct{ reason string }

func (e *tokenError) Error() string { return e.reason }

var (
	errDisconnected = &tokenError{"Toolgate's connection to the server has just changed; try again"}
	errTokenStore   = &tokenError{"Toolgate could not reach its store of the server's tokens"}
	errTokenWait    = &tokenError{"the server's access token was not renewed in time"}
)

func lostError(row store.ServerConnection) *tokenError {
	if row.UserID != nil {
		return &tokenError{"your authorisation at the server was lost (" + row.StatusDetail + "); connect your account again"}
	}
	return &tokenError{"Toolgate's authorisation at the server was lost (" + row.StatusDetail + "); an admin must connect it again"}
}

// tokenSource is one node's hold on a connection's access token.
type tokenSource struct {
	log         *slog.Logger
	db          *store.DB
	keys        *secret.Keyring
	org, server uuid.UUID
	// connection has only what finds its row.
	connection store.ServerConnection

	current, previous     atomic.Pointer[oauth.Authorisation]
	lost                  atomic.Pointer[tokenError]
	renewals              singleflight.Group
	scopeWrites, warnings rate.Sometimes
}

// get returns an access token. It differs from the rejected one if another can be had.
func (t *tokenSource) get(ctx context.Context, e *Endpoint, rejected string) (string, error) {
	if lost := t.lost.Load(); lost != nil {
		return "", lost
	}
	if held := t.current.Load(); held != nil && usable(held, rejected) {
		return held.AccessToken, nil
	}
	// A renewal outlives its caller: the old refresh token is spent, so the new one must be stored.
	renewal := t.renewals.DoChan(rejected, func() (any, error) { return t.load(context.WithoutCancel(ctx), e.OAuth(), rejected) })
	select {
	case result := <-renewal:
		return result.Val.(string), result.Err
	case <-ctx.Done():
		return "", errTokenWait
	}
}

func usable(a *oauth.Authorisation, rejected string) bool {
	return a.Fresh() && (a.AccessToken != rejected || !a.Renewable())
}

// load takes the stored token if it will do. If not, it renews it or waits for the node that does.
func (t *tokenSource) load(ctx context.Context, caller oauth.Requester, rejected string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, renewalLock+time.Second)
	defer cancel()
	for pause := lockPoll; ; pause = min(2*pause, time.Second) {
		row, err := store.InTx(ctx, t.db, t.org, func(tx *store.Tx) (store.ServerConnection, error) { return tx.ServerConnection(ctx, t.connection) })
		switch {
		case errors.Is(err, store.ErrNotFound):
			return "", errDisconnected
		case err != nil:
			return "", t.storeFailed(err)
		case row.Lost():
			t.lost.Store(lostError(row))
			return "", t.lost.Load()
		}
		stored, err := OpenConnection(t.keys, t.server, row)
		if err != nil {
			return "", &tokenError{"the server's stored tokens: " + err.Error()}
		}
		if usable(&stored, rejected) {
			return t.setCurrent(stored), nil
		}
		err = t.db.InOrg(ctx, t.org, func(tx *store.Tx) error { return tx.LockServerConnection(ctx, row, renewalLock) })
		if err == nil {
			return t.renew(context.WithoutCancel(ctx), caller, row, stored)
		}
		if !errors.Is(err, store.ErrNotFound) {
			return "", t.storeFailed(err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return "", errTokenWait
		}
	}
}

// renew runs under the connection's lock, and releases it.
func (t *tokenSource) renew(ctx context.Context, caller oauth.Requester, row store.ServerConnection, stored oauth.Authorisation) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, renewalLock)
	defer cancel()
	renewed, failure := caller.Renew(ctx, stored)
	if _, refused := errors.AsType[*oauth.RefusedError](failure); refused {
		row.Status, row.StatusDetail = "lost", failure.Error()
	}
	sealed, err := seal(t.keys, renewed, connectionRow(t.server, row))
	if err != nil {
		return "", t.storeFailed(err)
	}
	for {
		if err = t.db.InOrg(ctx, t.org, func(tx *store.Tx) error { return tx.UnlockServerConnection(ctx, row, sealed) }); err == nil {
			break
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			t.log.Error("a server's renewed tokens could not be stored, so it may have to be connected again", "server", t.server, "error", err)
			return "", errTokenStore
		}
	}
	switch {
	case row.Lost():
		t.lost.Store(lostError(row))
		return "", t.lost.Load()
	case failure != nil:
		return "", &tokenError{"the server's access token could not be renewed: " + failure.Error()}
	}
	return t.setCurrent(renewed), nil
}

// storeFailed logs a cause that is not fit to show, and returns an error that is.
func (t *tokenSource) storeFailed(cause error) error {
	t.warnings.Do(func() { t.log.Warn("a server's stored tokens cannot be reached", "server", t.server, "error", cause) })
	return errTokenStore
}

func (t *tokenSource) setCurrent(a oauth.Authorisation) string {
	t.previous.Store(t.current.Swap(&a))
	return a.AccessToken
}

// redact takes the tokens that calls in flight may carry out of text.
func (t *tokenSource) redact(text string) string {
	for _, held := range []*oauth.Authorisation{t.current.Load(), t.previous.Load()} {
		if held != nil {
			text = strings.ReplaceAll(text, held.AccessToken, "[concealed]")
		}
	}
	return text
}

// saveWantedScopes remembers what a 403 asks for, for the next person who connects.
func (t *tokenSource) saveWantedScopes(ctx context.Context, header http.Header) {
	challenge := oauth.Challenge(header)
	if challenge["error"] != "insufficient_scope" || len(challenge["scope"]) > 1000 {
		return
	}
	t.scopeWrites.Do(func() {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		err := t.db.InOrg(ctx, t.org, func(tx *store.Tx) error {
			return tx.AddWantedScopes(ctx, t.connection, strings.Fields(t.redact(challenge["scope"])))
		})
		if err != nil && !errors.Is(err, context.Canceled) {
			t.log.Warn("the scopes that a server asks for could not be saved", "server", t.server, "error", err)
		}
	})
}
