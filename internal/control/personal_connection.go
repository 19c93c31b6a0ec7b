package control

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"reflect"
	"strings"

	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/internal/upstream/oauth"
	"github.com/toolgate/toolgate/store"
)

// openForPeople opens a server with none of its own credentials, and with the client that its people share.
func (p PersonalAccounts) openForPeople(ctx context.Context, tx *store.Tx, server store.Server) (found openedServer, err error) {
	if err := requirePersonal(server); err != nil {
		return found, err
	}
	if server.Bridge {
		return found, invalid("", "A bridged server takes a key, not a sign-in.")
	}
	keys, shared := p.org.service.keys, server.Connection
	found.Server, found.Connection = server, nil
	if found.endpoint, err = p.org.service.upstreams.Endpoint(p.org.Slug, found.Server, nil); err != nil {
		return found, invalidBecause("", err)
	}
	if server.PersonalClient != nil {
		row, err := tx.PersonalClient(ctx, server.ID)
		if err != nil {
			return found, err
		}
		// One that was sealed under a key now gone can still be replaced.
		if found.authorisation, _ = upstream.OpenClient(keys, server.ID, row); row.SetBy != "" {
			return found, nil
		}
	}
	if shared == nil || shared.GrantType != oauth.AuthorizationCode {
		return found, nil
	}
	row, err := tx.ServerConnection(ctx, *shared)
	if a, _ := upstream.OpenConnection(keys, server.ID, row); a.Client.Manual {
		found.authorisation = oauth.Authorisation{Client: a.Client, TokenURL: a.TokenURL, Parameters: a.Parameters}
	}
	return found, err
}

func (p PersonalAccounts) open(ctx context.Context, ref string) (openedServer, error) {
	return read(ctx, p.org, ConnectAgents, func(tx *store.Tx) (server openedServer, _ error) {
		own, err := p.find(ctx, tx, ref)
		if err != nil {
			return server, err
		}
		if err := own.checkConnectable(); err != nil {
			return server, err
		}
		if server, err = p.openForPeople(ctx, tx, own.server); err != nil || own.Issuer == "" {
			return server, err
		}
		before, err := tx.PersonalCredential(ctx, server.ID, p.org.Who.User.ID)
		// One person's revoked grant says nothing about the client that all share.
		server.clientLost = before.Lost() && before.ClientID == server.authorisation.Client.ID && strings.Contains(before.StatusDetail, "_client")
		server.Connection = &before.ServerConnection
		return server, err
	})
}

// setByAdmin reports whether an admin chose the client that people share.
func (s openedServer) setByAdmin() bool {
	return s.authorisation.Client.Manual || s.PersonalClient != nil && s.PersonalClient.SetBy != ""
}

// departsFrom reports whether the input asks for more than a sign-in with the saved client.
func (in ConnectionInput) departsFrom(saved oauth.Client) bool {
	issuer := strings.TrimSpace(in.Issuer)
	return issuer != "" && !oauth.SameIssuer(issuer, saved.Issuer) || in.GrantType == oauth.ClientCredentials ||
		len(in.Parameters) > 0 || in.ClientAuthMethod != "" || in.Register
}

// Connect is [Connections.Connect] for the caller's own account. A client that they give is theirs alone.
func (p PersonalAccounts) Connect(ctx context.Context, ref string, in ConnectionInput) (start ConnectionStart, _ error) {
	server, err := p.open(ctx, ref)
	if err != nil {
		return start, err
	}
	saved, ownClient := server.authorisation, strings.TrimSpace(in.ClientID) != ""
	usual := !ownClient && !in.departsFrom(saved.Client)
	switch {
	case !usual && !ownClient && server.setByAdmin():
		return start, refuse(Forbidden, "An admin has set this server's OAuth client. With it, you can only sign in at %s and choose scopes. For anything else, give a client of your own.", saved.Client.Issuer)
	case !usual:
		server.authorisation = oauth.Authorisation{}
	case server.setByAdmin():
		if in.Issuer, in.Parameters = saved.Client.Issuer, nil; len(in.Scopes) == 0 {
			in.Scopes = saved.Scopes
		}
	default:
		in.Parameters = nil
	}
	plan, err := p.org.Connections.plan(ctx, server, in)
	if err != nil {
		return start, err
	}
	if plan.granted != nil {
		return plan.start(), p.saveConnection(ctx, server.Server, *plan.granted)
	}
	start, row, err := p.org.Connections.signInFor(plan, server.ID, p.org.ID.String()+personalState+server.ID.String()+"."+rand.Text())
	if err != nil {
		return start, err
	}
	_, err = read(ctx, p.org, ConnectAgents, func(tx *store.Tx) (none struct{}, _ error) {
		// The lock keeps a move from missing this sign-in.
		if err := tx.LockOrganisation(ctx); err != nil {
			return none, err
		}
		now, err := p.findUnmoved(ctx, tx, server.Server)
		if err != nil {
			return none, err
		}
		if usual && plan.client.ID != saved.Client.ID && reflect.DeepEqual(now.server.PersonalClient, server.PersonalClient) {
			setBy := cmp.Or(server.PersonalClient, &store.PersonalClient{}).SetBy
			if err := p.saveClient(ctx, tx, server.Server, plan, saved.Scopes, setBy); err != nil {
				return none, err
			}
		}
		return none, tx.BeginServerSignIn(ctx, row, serverSignInLifetime)
	})
	return start, err
}

// FinishSignIn takes the authorisation server's answer to [PersonalAccounts.Connect], once.
func (p PersonalAccounts) FinishSignIn(ctx context.Context, answer url.Values, browser string) error {
	// The server is read first: a move before this ends the sign-in, and one after it fails the save.
	ref, _ := PersonalSignIn(answer.Get("state"))
	server, err := p.open(ctx, ref)
	if errors.Is(err, errNotFound) {
		return errNoServerSignIn
	} else if err != nil {
		return err
	}
	_, signIn, err := p.org.Connections.findSignIn(ctx, (*store.Tx).TakeServerSignIn, answer.Get("state"), browser)
	if err != nil {
		return err
	}
	granted, err := server.endpoint.OAuth().Finish(ctx, signIn, answer)
	if err != nil {
		return notConnected(err)
	}
	return p.saveConnection(ctx, server.Server, granted)
}

func (p PersonalAccounts) saveConnection(ctx context.Context, server store.Server, granted oauth.Authorisation) error {
	connection, err := upstream.SealConnection(p.org.service.keys, server.ID, p.org.self(), granted)
	if err == nil {
		_, err = p.save(ctx, server, store.PersonalCredential{ServerConnection: connection, ServerID: server.ID})
	}
	return err
}

// SetClient chooses the OAuth client with which people connect, and signs nobody in. Accounts that are
// connected go on with the client that they have.
func (p PersonalAccounts) SetClient(ctx context.Context, ref string, in ConnectionInput) (store.Server, error) {
	server, err := readIn(ctx, p.org, ManageServers, ref, func(tx *store.Tx, server store.Server) (openedServer, error) {
		return p.openForPeople(ctx, tx, server)
	})
	if err != nil {
		return store.Server{}, err
	}
	if in.GrantType == oauth.ClientCredentials {
		return store.Server{}, invalid("grant_type", "People sign in with this client, so the grant type must be authorization_code.")
	}
	plan, err := p.org.Connections.plan(ctx, server, in)
	if err != nil {
		return store.Server{}, err
	}
	return p.changeServer(ctx, "server.personal_client", ref, func(tx *store.Tx, now store.Server) error {
		if !sameDestination(server.Server, now) {
			return errServerMoved
		}
		return p.saveClient(ctx, tx, now, plan, chooseScopes(in.Scopes, oauth.Provider{}, nil), p.org.Who.Actor())
	})
}

// RemoveClient forgets the client with which people connect.
func (p PersonalAccounts) RemoveClient(ctx context.Context, ref string) error {
	_, err := p.changeServer(ctx, "server.personal_client", ref, func(tx *store.Tx, server store.Server) error {
		return tx.ReplacePersonalClient(ctx, server.ID, nil)
	})
	return err
}

func (p PersonalAccounts) saveClient(ctx context.Context, tx *store.Tx, server store.Server, plan connectionPlan, scopes []string, setBy string) error {
	client, err := upstream.SealClient(p.org.service.keys, server.ID, plan.provider.Authorisation(oauth.AuthorizationCode, plan.client, scopes))
	if err != nil {
		return err
	}
	client.SetBy = setBy
	return tx.ReplacePersonalClient(ctx, server.ID, &client)
}
