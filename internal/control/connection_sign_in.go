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

// signInFor returns where to send the caller, and the row to keep until they are back.
func (c Connections) signInFor(plan connectionPlan, server uuid.UUID, state string) (start ConnectionStart, row store.ServerSignIn, err error) {
	if err := c.org.Who.requirePerson(); err != nil {
		return start, row, err
	}
	signIn, hash := plan.provider.SignIn(plan.self, plan.client, plan.scopes, state), sha256.Sum256([]byte(state))
	row, err = upstream.SealSignIn(c.org.service.keys, store.ServerSignIn{ServerID: server, UserID: c.org.Who.User.ID, StateHash: hash[:]}, signIn)
	address := c.org.service.publicAddress("/orgs/"+c.org.Slug+"/connect?") + url.Values{"state": {state}}.Encode()
	return ConnectionStart{plan.provider.Issuer, signIn.Scopes, address}, row, err
}

// personalState is the middle of the state of a sign-in to a person's own account, and is followed by the
// server's id. The sealed sign-in is bound to the whole state, so neither kind can pass for the other.
const personalState = ".own."

// PersonalSignIn returns the server's id, if the state is that of a sign-in to a person's own account.
func PersonalSignIn(state string) (server string, personal bool) {
	_, rest, personal := strings.Cut(state, personalState)
	server, _, _ = strings.Cut(rest, ".")
	return server, personal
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

func (c Connections) findSignIn(ctx context.Context, query signInQuery, state, browser string) (server uuid.UUID, _ oauth.SignIn, _ error) {
	stateHash, browserHash := sha256.Sum256([]byte(state)), sha256.Sum256([]byte(browser))
	need := ManageServers
	if _, personal := PersonalSignIn(state); personal {
		need = ConnectAgents
	}
	row, err := read(ctx, c.org, need, func(tx *store.Tx) (store.ServerSignIn, error) {
		return query(tx, ctx, c.org.Who.User.ID, stateHash[:], browserHash[:])
	})
	if errors.Is(err, errNotFound) {
		err = errNoServerSignIn
	}
	if err != nil {
		return server, oauth.SignIn{}, err
	}
	signIn, err := upstream.OpenSignIn(c.org.service.keys, row)
	return row.ServerID, signIn, err
}

// BindSignIn ties a sign-in to a browser, known by a secret that it holds, and says where to send it.
func (c Connections) BindSignIn(ctx context.Context, state, browser string) (string, error) {
	_, signIn, err := c.findSignIn(ctx, (*store.Tx).BindServerSignIn, state, browser)
	return signIn.URL, err
}

// FinishSignIn takes the authorisation server's answer, once. It returns the server wherever
// that is known, even with an error.
func (c Connections) FinishSignIn(ctx context.Context, answer url.Values, browser string) (store.Server, error) {
	if _, personal := PersonalSignIn(answer.Get("state")); personal {
		return store.Server{}, errNoServerSignIn
	}
	serverID, signIn, err := c.findSignIn(ctx, (*store.Tx).TakeServerSignIn, answer.Get("state"), browser)
	if err != nil {
		return store.Server{}, err
	}
	server, err := c.open(ctx, serverID.String())
	if err != nil {
		return store.Server{}, err
	}
	granted, err := server.endpoint.OAuth().Finish(ctx, signIn, answer)
	if err != nil {
		return server.Server, notConnected(err)
	}
	return server.Server, c.save(ctx, server.Server, granted)
}
