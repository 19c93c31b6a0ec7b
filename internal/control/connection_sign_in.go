package control

import (
	"context"
	"crypto/sha256"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/internal/upstream/oauth"
	"github.com/toolgate/toolgate/store"
)

const serverSignInLifetime = 10 * time.Minute

var errNoServerSignIn = invalid("state", "This sign-in has expired, has been used, or was begun by another person or in another browser. Connect again from the server's page.")

func (o *Org) beginSignIn(ctx context.Context, server store.Server, state string, signIn oauth.SignIn) error {
	if err := o.Who.inPerson(); err != nil {
		return err
	}
	hash := sha256.Sum256([]byte(state))
	row, err := upstream.SealSignIn(o.service.keys, store.ServerSignIn{ServerID: server.ID, UserID: o.Who.User.ID, StateHash: hash[:]}, signIn)
	if err != nil {
		return err
	}
	_, err = read(ctx, o, ManageServers, func(tx *store.Tx) (struct{}, error) {
		return struct{}{}, tx.BeginServerSignIn(ctx, row, serverSignInLifetime)
	})
	return err
}

// ServerSignInOrg enters the organisation in which a sign-in's state was made.
func (s *Service) ServerSignInOrg(ctx context.Context, who Identity, state string) (*Org, error) {
	ref, _, _ := strings.Cut(state, ".")
	org, err := s.Org(ctx, who, ref)
	if errors.Is(err, errNotFound) {
		return nil, errNoServerSignIn
	}
	return org, err
}

type signInQuery func(tx *store.Tx, ctx context.Context, user uuid.UUID, stateHash, browserHash []byte) (store.ServerSignIn, error)

func (o *Org) findSignIn(ctx context.Context, query signInQuery, state, browser string) (server uuid.UUID, _ oauth.SignIn, _ error) {
	stateHash, browserHash := sha256.Sum256([]byte(state)), sha256.Sum256([]byte(browser))
	row, err := read(ctx, o, ManageServers, func(tx *store.Tx) (store.ServerSignIn, error) {
		return query(tx, ctx, o.Who.User.ID, stateHash[:], browserHash[:])
	})
	if errors.Is(err, errNotFound) {
		err = errNoServerSignIn
	}
	if err != nil {
		return server, oauth.SignIn{}, err
	}
	signIn, err := upstream.OpenSignIn(o.service.keys, row)
	return row.ServerID, signIn, err
}

// OpenServerSignIn ties a sign-in to a browser, known by a secret that it holds, and says where to send it.
func (o *Org) OpenServerSignIn(ctx context.Context, state, browser string) (string, error) {
	_, signIn, err := o.findSignIn(ctx, (*store.Tx).BindServerSignIn, state, browser)
	return signIn.URL, err
}

// FinishServerSignIn takes the authorisation server's answer, once. It returns the server wherever
// that is known, even with an error.
func (o *Org) FinishServerSignIn(ctx context.Context, answer url.Values, browser string) (store.Server, error) {
	serverID, signIn, err := o.findSignIn(ctx, (*store.Tx).TakeServerSignIn, answer.Get("state"), browser)
	if err != nil {
		return store.Server{}, err
	}
	server, err := o.reach(ctx, serverID.String())
	if err != nil {
		return store.Server{}, err
	}
	granted, err := server.endpoint.OAuth().Finish(ctx, signIn, answer)
	if err != nil {
		return server.Server, notConnected(err)
	}
	return server.Server, o.saveConnection(ctx, server.Server, granted)
}
