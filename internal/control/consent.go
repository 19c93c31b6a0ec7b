package control

import (
	"context"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/egress"
	"github.com/toolgate/toolgate/store"
)

// AuthorisePath is the dashboard's page to which an OAuth client sends a person.
const AuthorisePath = "/oauth/authorize"

var (
	challengeForm = regexp.MustCompile(`^[A-Za-z0-9_-]{43}$`)

	errNoResource = refuse(NotFound, "The client asks for a server that is not in any organisation of yours, or is not open to you. Check its proxy URL, and which account you are signed in with.")
)

// Consent is a client's request to use a server or the organisation's URL, as put to one signed-in person.
type Consent struct {
	Org *Org
	// Server is zero at the organisation's URL, where Agents takes the place of Grants and Open.
	Server     store.Server
	Agents     *AgentChoices
	ClientName string
	// Publisher is the host of the client's metadata document. A client that registered has none.
	Publisher string
	Redirect  *url.URL
	// Grants are those that the person may use.
	Grants []store.Grant
	// Open says under which policy a new grant of theirs goes. It is nil if no opening fits them.
	Open *store.OpenServer
	// Fault is why the request cannot be allowed. Anyone can register a redirect URI, so the
	// person is shown the fault and chooses whether to go back there.
	Fault *OAuthError

	query url.Values
}

// Consent checks an authorisation request. After an error the person must not be sent to the client.
func (o OAuth) Consent(ctx context.Context, who Identity, query url.Values) (*Consent, error) {
	if err := who.requirePerson(); err != nil {
		return nil, err
	}
	for name, values := range query {
		if len(values) > 1 {
			return nil, invalid("", "The client sent %q more than once.", name)
		}
	}
	c := &Consent{query: query, Redirect: safeRedirect(query.Get("redirect_uri")), Fault: checkRequest(query)}
	if err := c.loadResource(ctx, o.service, who); err != nil {
		return nil, err
	}
	id := query.Get("client_id")
	client, registered := openText[oauthClient](o.service, clientPrefix, id)
	if !registered {
		if !isDocumentURL(id) || o.service.Config.DynamicClientsOnly {
			return nil, invalid("", "The client_id is neither registered here nor the HTTPS URL of a metadata document. Remove the server from the client and add it again.")
		}
		var err error
		if client, err = o.service.documents.get(ctx, documentKey{c.Org.Slug, id}); err != nil {
			return nil, invalid("", "The client's metadata document cannot be used: %s. If this installation cannot reach the internet, its operator can set TOOLGATE_CLIENT_REGISTRATION=dynamic.", strings.TrimSuffix(err.Error(), "."))
		}
		c.Publisher = safeRedirect(id).Host
	}
	if c.ClientName = client.Name; !client.redirectsTo(query.Get("redirect_uri")) {
		return nil, invalid("", "The redirect_uri is missing, or is not one that the client registered.")
	}
	if c.Server.ID == uuid.Nil {
		return c, c.loadAgents(ctx)
	}
	return c, nil
}

func checkRequest(query url.Values) *OAuthError {
	switch {
	case query.Get("response_type") == "":
		return oauthMissing("response_type")
	case query.Get("response_type") != "code":
		return oauthRefusal("unsupported_response_type", "The response_type must be code.")
	case query.Get("code_challenge_method") != "S256" || !challengeForm.MatchString(query.Get("code_challenge")):
		return oauthRefusal("invalid_request", "PKCE is required: send a code_challenge made with the code_challenge_method S256.")
	}
	return nil
}

// canonicalResource forgives a final slash, and the case of the scheme and host.
func canonicalResource(resource string) string {
	origin, slugs, _ := strings.Cut(resource, "/mcp/")
	return strings.ToLower(origin) + "/mcp/" + strings.TrimSuffix(slugs, "/")
}

// splitResource reads one of this installation's proxy URLs. The organisation's own names no server.
func (s *Service) splitResource(resource string) (org, server string, ok bool) {
	slugs, ours := strings.CutPrefix(canonicalResource(resource), strings.ToLower(s.Config.GatewayURL)+"/mcp/")
	org, server, named := strings.Cut(slugs, "/")
	return org, server, ours && org != "" && named == (server != "")
}

func (c *Consent) loadResource(ctx context.Context, s *Service, who Identity) (err error) {
	orgSlug, serverSlug, ok := s.splitResource(c.query.Get("resource"))
	if !ok {
		return invalid("", "The client must name one of this installation's proxy URLs as its resource. One that cannot needs a token instead.")
	}
	if c.Org, err = s.Org(ctx, who, orgSlug); err == nil && serverSlug != "" {
		c.Grants, err = readIn(ctx, c.Org, ConnectClients, serverSlug, func(tx *store.Tx, server store.Server) ([]store.Grant, error) {
			c.Server = server
			if open, err := tx.OpenServer(ctx, who.User.ID, server.ID); err == nil {
				c.Open = &open
			} else if !errors.Is(err, store.ErrNotFound) {
				return nil, err
			}
			return store.All(func(page store.Page) (store.List[store.Grant], error) {
				return tx.Grants(ctx, store.GrantFilter{ServerID: &server.ID, OwnerID: c.Org.ownerOfNew()}, page)
			})
		})
	}
	if err == errNotFound || err == nil && (c.Org.Slug != orgSlug || c.Server.Slug != serverSlug) { //nolint:errorlint // it is never wrapped
		return errNoResource
	}
	c.Grants = slices.DeleteFunc(c.Grants, func(grant store.Grant) bool { return !c.usable(grant) })
	return err
}

func (c *Consent) usable(grant store.Grant) bool {
	return (grant.Status == "active" || grant.Status == "paused") && c.Org.CanChange(grant.OwnerID)
}

// Local reports whether the code goes to the person's own machine, where any program could ask for it.
func (c *Consent) Local() bool {
	return isPrivateUse(c.Redirect.Scheme) || egress.IsLoopback(c.Redirect.Hostname())
}

// Destination is where the code goes, as a person can check it: a host, or an application's scheme with it.
func (c *Consent) Destination() string {
	if isPrivateUse(c.Redirect.Scheme) {
		return c.Redirect.Scheme + "://" + c.Redirect.Host
	}
	return c.Redirect.Host
}

// Allow lets the client use a grant, and returns the URL that takes the code to it.
func (c *Consent) Allow(ctx context.Context, grantID string) (string, error) {
	if c.Fault != nil {
		return "", invalid("", "%s", c.Fault)
	}
	o := c.Org
	made, err := changeIn(ctx, o, ConnectClients, "authorisation.create", c.Server.ID.String(), func(tx *store.Tx, server store.Server) (done edit[store.Authorisation], _ error) {
		grant, err := o.Grants.find(ctx, tx, server, grantID)
		if err != nil {
			return done, err
		}
		if !c.usable(grant) {
			return done, refuse(Forbidden, "That grant has ended, or is not yours to use.")
		}
		return c.authorise(ctx, tx, store.Authorisation{GrantID: &grant.ID, Resource: server.ProxyURL})
	})
	if err != nil {
		return "", err
	}
	return c.codeURL(made), nil
}

// authorise adds the client and the person to what they may use.
func (c *Consent) authorise(ctx context.Context, tx *store.Tx, a store.Authorisation) (edit[store.Authorisation], error) {
	a.UserID, a.ClientID, a.ClientName = c.Org.Who.User.ID, c.query.Get("client_id"), c.ClientName
	a.RedirectURI, a.CodeChallenge = c.query.Get("redirect_uri"), c.query.Get("code_challenge")
	return addAuthorisation(ctx, tx, a)
}

func (c *Consent) codeURL(made store.Authorisation) string {
	return c.redirectURL(url.Values{"code": {sealText(c.Org.service, codePrefix, tokenClaims{Org: c.Org.ID, ID: made.ID})}})
}

// AllowNewGrant is [Consent.Allow] with a grant made for the client, which is the person's own. Nobody learns its fixed token.
func (c *Consent) AllowNewGrant(ctx context.Context, policyID string) (string, error) {
	if c.Fault != nil {
		return "", invalid("", "%s", c.Fault)
	}
	in := GrantInput{Name: &c.ClientName, Agent: clientAgentName(c.Org.Who, c.ClientName)}
	// Unless an admin names a policy, the opening that fits them does.
	if policyID != "" {
		policy, err := parseID(policyID)
		if err != nil {
			return "", err
		}
		in.PolicyID = Update[uuid.UUID]{Set: true, Value: &policy}
	}
	grant, err := c.Org.Grants.create(ctx, c.Server.ID.String(), in, c.Org.self())
	if err != nil {
		return "", err
	}
	return c.Allow(ctx, grant.ID.String())
}

// Refusal returns the URL that tells the client of the fault or, with none, that the person said no.
func (c *Consent) Refusal() string {
	reason := c.Fault
	if reason == nil {
		reason = oauthRefusal("access_denied", "The request was declined.")
	}
	return c.redirectURL(url.Values{"error": {reason.Code}, "error_description": {reason.Description}})
}

func (c *Consent) redirectURL(values url.Values) string {
	values.Set("iss", c.Org.service.Config.PublicURL)
	if c.query.Has("state") {
		values.Set("state", c.query.Get("state"))
	}
	target := *c.Redirect
	target.RawQuery = strings.TrimPrefix(target.RawQuery+"&"+values.Encode(), "&")
	return target.String()
}
