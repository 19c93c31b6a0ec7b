package control

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/internal/upstream/oauth"
	"github.com/toolgate/toolgate/store"
)

// Paths of Toolgate as an OAuth client of servers.
const (
	ConnectionCallbackPath = "/connect/callback"
	// ClientDocumentPath lies under the REST API's root.
	ClientDocumentPath = "/oauth-client.json"
)

// Connections manages Toolgate's own OAuth sign-ins at servers.
type Connections struct{ org *Org }

// ConnectionInput says how to connect to a server. All of it is optional.
type ConnectionInput struct {
	GrantType    string   `json:"grant_type,omitempty" enum:"authorization_code,client_credentials" doc:"By default, authorization_code: a person signs in"`
	Issuer       string   `json:"issuer,omitempty" doc:"The authorisation server, which the server must name; or the issuer that it declares, to confirm that. By default, the first that it names"`
	ClientID     string   `json:"client_id,omitempty" doc:"A client that you registered there"`
	ClientSecret string   `json:"client_secret,omitempty" doc:"Sealed and never returned"`
	Scopes       []string `json:"scopes,omitempty" doc:"By default, those that the server asks for"`

	ClientAuthMethod string            `json:"client_auth_method,omitempty" enum:"client_secret_basic,client_secret_post" doc:"How your client sends its secret. By default, as the issuer's metadata says"`
	Parameters       map[string]string `json:"parameters,omitempty" doc:"Added to the request that asks for access. An empty value leaves a parameter out. By default, those of the last connection"`
	Register         bool              `json:"register,omitempty" doc:"Register a client even if the issuer takes client metadata documents"`
}

// ConnectionStart is how far connecting got.
type ConnectionStart struct {
	Issuer    string   `json:"issuer"`
	Scopes    []string `json:"scopes"`
	SignInURL string   `json:"sign_in_url,omitempty" doc:"Open this in a browser, as the same person, within 10 minutes. Absent if the server is now connected"`
}

// ClientDocument is how this installation presents itself to servers' authorisation servers.
func (s *Service) ClientDocument() oauth.ClientMetadata {
	return oauth.NewClientMetadata(s.publicAddress("/api/v1"+ClientDocumentPath), s.publicAddress(ConnectionCallbackPath))
}

func (s *Service) publicAddress(path string) string {
	return strings.TrimRight(s.Config.PublicURL, "/") + path
}

// openedServer is a server with the means to talk to it and its authorisation server.
type openedServer struct {
	store.Server
	endpoint *upstream.Endpoint
	// authorisation is the present authorisation, if there is one that can be opened.
	authorisation oauth.Authorisation
	// clientLost says that a client that Toolgate registered may be gone.
	clientLost bool
}

func (c Connections) open(ctx context.Context, ref string) (openedServer, error) {
	return readIn(ctx, c.org, ManageServers, ref, func(tx *store.Tx, server store.Server) (openedServer, error) {
		found := openedServer{Server: server, clientLost: server.Connection.Lost()}
		credentials, err := tx.Credentials(ctx, server.ID, nil)
		if err != nil {
			return found, err
		}
		if found.endpoint, err = c.org.service.upstreams.Endpoint(c.org.Slug, server, credentials); err != nil {
			return found, invalidBecause("", err)
		}
		if server.Connection == nil {
			return found, nil
		}
		row, err := tx.ServerConnection(ctx, *server.Connection)
		// One that was sealed under a key now gone can still be replaced or removed.
		found.authorisation, _ = upstream.OpenConnection(c.org.service.keys, server.ID, row)
		return found, err
	})
}

// discover keeps what an admin confirmed and added for the last connection to the same issuer.
func (s openedServer) discover(ctx context.Context, in ConnectionInput) (oauth.Provider, error) {
	before := s.authorisation
	provider, err := s.endpoint.Discover(ctx, strings.TrimSpace(in.Issuer))
	if other, ok := errors.AsType[*oauth.UnconfirmedError](err); ok && other.Provider.Issuer == before.Client.Issuer && other.Provider.TokenEndpoint == before.TokenURL {
		provider, err = other.Provider, nil
	}
	if provider.Parameters = in.Parameters; in.Parameters == nil && oauth.SameIssuer(provider.Issuer, before.Client.Issuer) {
		provider.Parameters = before.Parameters
	}
	return provider, err
}

// ParseConnectionParameters reads a form's lines of name=value.
func ParseConnectionParameters(text string) (map[string]string, error) {
	parameters, err := oauth.ParseParameters(text)
	if err != nil {
		return nil, invalidBecause("parameters", err)
	}
	return parameters, nil
}

// Connect gets Toolgate an OAuth authorisation at a server, or begins the sign-in that will.
// The present connection stays in use until the new one works.
func (c Connections) Connect(ctx context.Context, ref string, in ConnectionInput) (start ConnectionStart, _ error) {
	server, err := c.open(ctx, ref)
	if err != nil {
		return start, err
	}
	plan, err := c.plan(ctx, server, in)
	if err != nil {
		return start, err
	}
	if plan.granted != nil {
		return plan.start(), c.save(ctx, server.Server, *plan.granted)
	}
	start, row, err := c.signInFor(plan, server.ID, c.org.ID.String()+"."+rand.Text())
	if err != nil {
		return start, err
	}
	_, err = read(ctx, c.org, ManageServers, func(tx *store.Tx) (struct{}, error) {
		return struct{}{}, tx.BeginServerSignIn(ctx, row, serverSignInLifetime)
	})
	return start, err
}

// connectionPlan is where, as which client and for what Toolgate asks for access.
type connectionPlan struct {
	provider oauth.Provider
	self     oauth.ClientMetadata
	client   oauth.Client
	scopes   []string
	// granted is set for client credentials, which need no sign-in.
	granted *oauth.Authorisation
}

func (p connectionPlan) start() ConnectionStart {
	return ConnectionStart{Issuer: p.provider.Issuer, Scopes: p.scopes}
}

func (c Connections) plan(ctx context.Context, server openedServer, in ConnectionInput) (plan connectionPlan, _ error) {
	typed := oauth.Client{ID: strings.TrimSpace(in.ClientID), Secret: strings.TrimSpace(in.ClientSecret), Manual: true}
	unattended := in.GrantType == oauth.ClientCredentials
	switch {
	case !unattended && in.GrantType != "" && in.GrantType != oauth.AuthorizationCode:
		return plan, invalid("grant_type", "The grant type must be authorization_code or client_credentials.")
	case typed.ID == "" && typed.Secret != "":
		return plan, invalid("client_id", "A client secret needs its client ID.")
	case unattended && typed.Secret == "" && (typed.ID != "" || !server.authorisation.Client.Manual):
		return plan, invalid("client_secret", "Client credentials need a client ID and its secret.")
	case !slices.Contains([]string{"", oauth.SecretInHeader, oauth.SecretInBody}, in.ClientAuthMethod):
		return plan, invalid("client_auth_method", "The method must be client_secret_basic or client_secret_post.")
	}
	if err := oauth.Parameters(in.Parameters).Check(); err != nil {
		return plan, invalidBecause("parameters", err)
	}
	provider, err := server.discover(ctx, in)
	if err == nil && !unattended {
		err = provider.CheckSignIn(c.org.service.ClientDocument())
	}
	if err != nil {
		return plan, notConnected(err)
	}
	known := server.authorisation.Client
	if typed.Issuer = provider.Issuer; typed.ID != "" {
		known = typed
	} else if server.clientLost && !known.Manual {
		known = oauth.Client{} // the registration may be what was lost
	}
	if known.Manual {
		known.AuthMethod = cmp.Or(in.ClientAuthMethod, known.AuthMethod)
	}
	self := c.org.service.ClientDocument()
	if in.Register || c.org.service.Config.NoClientDocument {
		self.ClientID = ""
	}
	client, err := server.endpoint.OAuth().ChooseClient(ctx, provider, self, known)
	if err != nil {
		return plan, notConnected(err)
	}
	plan = connectionPlan{provider: provider, self: self, client: client, scopes: chooseScopes(in.Scopes, provider, server.Connection)}
	if unattended {
		granted, err := server.endpoint.OAuth().Renew(ctx, provider.Authorisation(oauth.ClientCredentials, client, plan.scopes))
		if err != nil {
			return plan, notConnected(err)
		}
		plan.granted = &granted
	}
	return plan, nil
}

// notConnected passes on a cause that may open with a URL, so cannot be capitalised.
func notConnected(cause error) error {
	return invalid("", "Not connected: %s.", strings.TrimRight(store.CleanText(cause.Error(), 1000), ". "))
}

// chooseScopes keeps what an earlier connection to the same issuer had or lacked, unless a person chose.
func chooseScopes(typed []string, provider oauth.Provider, before *store.ServerConnection) []string {
	if len(typed) == 0 {
		typed = provider.Scopes
		if before != nil && oauth.SameIssuer(before.Issuer, provider.Issuer) {
			typed = slices.Concat(typed, before.Scopes, before.WantedScopes)
		}
	}
	scopes := strings.Fields(strings.Join(typed, " "))
	slices.Sort(scopes)
	return slices.Compact(scopes)
}

func (c Connections) save(ctx context.Context, server store.Server, granted oauth.Authorisation) error {
	connection, err := upstream.SealConnection(c.org.service.keys, server.ID, nil, granted)
	if err != nil {
		return err
	}
	connection.ConnectedBy = c.org.Who.Actor()
	return c.replace(ctx, "server.connect", server.ID.String(), &connection)
}

// replace sets or, with nil, removes a server's connection, and reads the catalogue again.
func (c Connections) replace(ctx context.Context, action, ref string, connection *store.ServerConnection) error {
	_, err := changeIn(ctx, c.org, ManageServers, action, ref, func(tx *store.Tx, before store.Server) (done edit[store.Server], _ error) {
		if err := tx.DeleteServerConnection(ctx, before.ID); err != nil {
			return done, err
		}
		if connection != nil {
			if !connectionFits(connection, before.URL) {
				return done, notConnected(errors.New("the server's URL changed meanwhile"))
			}
			if err := tx.CreateServerConnection(ctx, before.ID, *connection); err != nil {
				return done, err
			}
		}
		after, err := c.org.Servers.find(ctx, tx, ref)
		return edit[store.Server]{id: before.ID, name: before.Name, before: &before, after: &after}, err
	})
	if err == nil {
		_, err = c.org.Servers.Sync(ctx, ref)
	}
	return err
}

// connectionFits reports whether a connection's tokens were issued for the server at address.
func connectionFits(connection *store.ServerConnection, address string) bool {
	target, err := upstream.ParseURL(address)
	return err == nil && connection != nil && oauth.Identifies(connection.Resource, target)
}

// connectionSurvivesMove is narrower, since another server may live under the same path.
func connectionSurvivesMove(connection *store.ServerConnection, address string) bool {
	if !connectionFits(connection, address) {
		return false
	}
	pathOf := func(address string) string {
		at, _ := url.Parse(address) // both have just been parsed
		return strings.TrimSuffix(at.EscapedPath(), "/")
	}
	return slices.Contains([]string{"", pathOf(address)}, pathOf(connection.Resource))
}

// Disconnect forgets a server's tokens and client, and asks for the tokens to be revoked.
func (c Connections) Disconnect(ctx context.Context, ref string) error {
	server, err := c.open(ctx, ref)
	if err != nil {
		return err
	}
	if err := c.replace(ctx, "server.disconnect", ref, nil); err != nil {
		return err
	}
	server.endpoint.OAuth().Revoke(ctx, server.authorisation)
	return nil
}
