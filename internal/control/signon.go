package control

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/google/uuid"
	"golang.org/x/oauth2"

	"github.com/toolgate/toolgate/internal/egress"
	"github.com/toolgate/toolgate/internal/issuer"
	"github.com/toolgate/toolgate/store"
)

// SignOnCallbackPath is the redirect URI to register with the installation's provider, under the public URL.
const SignOnCallbackPath = "/login/sso/callback"

// SignOnLifetime is how long a person has at the identity provider.
const SignOnLifetime = 10 * time.Minute

const (
	signOnAudience  = "toolgate/sign-on"
	providerTimeout = 15 * time.Second
)

// SignOn signs people in through an identity provider: an organisation's or, with no slug, the installation's.
type SignOn struct{ service *Service }

// SignOnRequest begins a sign-on.
type SignOnRequest struct {
	OrgSlug, Next string
	// Link is the signed-in person who asked to link their account, whatever address the provider has for them.
	Link uuid.UUID
}

// signOnAttempt is what the browser keeps while it is away, so that the return belongs to it.
type signOnAttempt struct {
	jwt.RegisteredClaims
	State, Nonce, Verifier, Next string
	OrgSlug                      string
	Link                         uuid.UUID
}

// signOnClient is Toolgate as a client of one provider.
type signOnClient struct {
	org      store.Organisation
	provider store.IdentityProvider
	oauth    oauth2.Config
	metadata issuer.Metadata
}

// providerOf returns an organisation with its provider, which is zero if it has none.
func (s SignOn) providerOf(ctx context.Context, id uuid.UUID) (org store.Organisation, provider store.IdentityProvider, err error) {
	err = s.service.db.InOrg(ctx, id, func(tx *store.Tx) (err error) {
		if org, err = tx.Organisation(ctx); err != nil {
			return err
		}
		if provider, err = tx.IdentityProvider(ctx); errors.Is(err, store.ErrNotFound) {
			return nil
		}
		return err
	})
	return org, provider, err
}

// providerAt gives the same answer for an organisation that does not exist as for one with no provider.
func (s SignOn) providerAt(ctx context.Context, slug string) (org store.Organisation, provider store.IdentityProvider, _ error) {
	id, err := s.service.db.OrgForSlug(ctx, slug)
	if err == nil {
		org, provider, err = s.providerOf(ctx, id)
	}
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrBadText) || err == nil && provider.Issuer == "" {
		err = refuse(NotFound, "No organisation called %.60q has its own sign-on. Ask your admin for the link.", slug)
	}
	return org, provider, err
}

// Offered says why nobody can sign on to the organisation with this slug, if nobody can.
func (s SignOn) Offered(ctx context.Context, slug string) error {
	_, _, err := s.providerAt(ctx, slug)
	return err
}

func (s SignOn) client(ctx context.Context, slug string) (c signOnClient, err error) {
	if settings := s.service.Config.OIDC; slug == "" {
		if settings.Issuer == "" {
			return c, errNotFound
		}
		c.provider = store.IdentityProvider{Issuer: settings.Issuer, ClientID: settings.ClientID, GroupsClaim: settings.GroupsClaim, Scopes: settings.Scopes}
		c.oauth = oauth2.Config{ClientSecret: settings.ClientSecret, RedirectURL: s.service.Config.PublicURL + SignOnCallbackPath, Scopes: []string{"openid"}}
	} else {
		if c.org, c.provider, err = s.providerAt(ctx, slug); err != nil {
			return c, err
		}
		secret, err := s.service.keys.Open(c.provider.Sealed, providerRow(c.org.ID))
		if err != nil {
			return c, refuse(Unavailable, "The client secret was sealed with a key that is gone. An admin must enter it again.")
		}
		c.oauth = oauth2.Config{ClientSecret: string(secret), RedirectURL: s.service.signOnSettings(slug, c.provider).RedirectURI, Scopes: []string{"openid", "email", "profile"}}
	}
	if c.metadata, err = s.service.issuers.Discover(ctx, slug, c.provider.Issuer); err != nil {
		return c, refuse(http.StatusBadGateway, "The identity provider cannot be used: %v.", err)
	}
	if c.metadata.AuthURL == "" || c.metadata.TokenURL == "" {
		return c, refuse(http.StatusBadGateway, "The identity provider cannot be used: its metadata has no authorization_endpoint or token_endpoint.")
	}
	c.oauth.ClientID, c.oauth.Endpoint = c.provider.ClientID, oauth2.Endpoint{AuthURL: c.metadata.AuthURL, TokenURL: c.metadata.TokenURL}
	c.oauth.Scopes = append(c.oauth.Scopes, c.provider.Scopes...)
	// Some providers send groups only for a scope of that name, and others refuse a scope that they do not know.
	if claim := c.provider.GroupsClaim; slug != "" && slices.Contains(c.metadata.Scopes, claim) && !slices.Contains(c.oauth.Scopes, claim) {
		c.oauth.Scopes = append(c.oauth.Scopes, claim)
	}
	return c, nil
}

// Start returns where to send the browser, and what it must bring back to [SignOn.Finish].
func (s SignOn) Start(ctx context.Context, in SignOnRequest) (target, attempt string, _ error) {
	c, err := s.client(ctx, in.OrgSlug)
	if err != nil {
		return "", "", s.note(ctx, c, err)
	}
	started := signOnAttempt{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(), Next: in.Next, OrgSlug: in.OrgSlug, Link: in.Link}
	started.Audience, started.ExpiresAt = jwt.ClaimStrings{signOnAudience}, jwt.NewNumericDate(time.Now().Add(SignOnLifetime))
	attempt, err = s.service.keys.SignJWT(started)
	return c.oauth.AuthCodeURL(started.State, oauth2.SetAuthURLParam("nonce", started.Nonce), oauth2.S256ChallengeOption(started.Verifier)), attempt, err
}

// SignOnReturn is a browser that has come back from a provider.
type SignOnReturn struct {
	OrgSlug, Attempt string
	Query            url.Values
	// SignedIn is who the browser is signed in as, if anyone.
	SignedIn Identity
}

// Finish returns a sign-in token for the person whom the provider sent back, and where they were going.
func (s SignOn) Finish(ctx context.Context, back SignOnReturn) (token, next string, err error) {
	var started signOnAttempt
	if s.service.keys.ParseJWT(back.Attempt, signOnAudience, &started) != nil || started.State != back.Query.Get("state") || started.OrgSlug != back.OrgSlug {
		return "", "", refuse(http.StatusBadRequest, "This sign-in was not started in this browser, or took too long. Start again.")
	}
	c, err := s.client(ctx, back.OrgSlug)
	if err != nil {
		return "", "", s.note(ctx, c, err)
	}
	person, err := s.redeem(ctx, c, started, back.Query)
	if err != nil {
		return "", "", s.note(ctx, c, err)
	}
	var came arrival
	if back.SignedIn.requireAccountHolder() == nil {
		came.holder = back.SignedIn.User.ID
	}
	came.askedToLink = started.Link != uuid.Nil && started.Link == came.holder
	if next = started.Next; s.findInvitation(ctx, next, &came) {
		next = "/orgs/" + came.invitation.Organisation.Slug
	}
	if back.OrgSlug == "" {
		token, err = s.finishAtInstallation(ctx, person, came)
	} else {
		token, err = s.finishAtOrganisation(ctx, c, person, came)
	}
	return token, next, s.note(ctx, c, explain(err))
}

// arrival is what is known of a person apart from what the provider says.
type arrival struct {
	// holder is the account that they are signed in to, other than through an organisation's provider.
	holder      uuid.UUID
	askedToLink bool
	// invitation is the one whose link they followed.
	invitation *Invited
}

func (s SignOn) findInvitation(ctx context.Context, next string, came *arrival) bool {
	if link, err := url.Parse(next); err == nil && link.Path == JoinPath {
		if invited, err := s.service.Accounts.FindInvitation(ctx, link.Query().Get("token")); err == nil {
			came.invitation = &invited
		}
	}
	return came.invitation != nil
}

// redeem trades the code for what the provider says of the person.
func (s SignOn) redeem(ctx context.Context, c signOnClient, started signOnAttempt, query url.Values) (none providerClaims, _ error) {
	if query.Get("code") == "" {
		return none, refuse(Forbidden, "The identity provider did not sign you in (%.60s: %.300s).", query.Get("error"), query.Get("error_description"))
	}
	transport := s.service.guard.Transport(c.org.Slug)
	defer transport.CloseIdleConnections()
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, oauth2.HTTPClient, egress.Client(transport)), providerTimeout)
	defer cancel()
	tokens, err := c.oauth.Exchange(ctx, query.Get("code"), oauth2.VerifierOption(started.Verifier))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return none, refuse(Forbidden, "The identity provider refused the sign-in (HTTP %d %.60s). Check the client's id, secret and redirect URI.", refusal.Response.StatusCode, refusal.ErrorCode)
	} else if err != nil {
		return none, refuse(http.StatusBadGateway, "The identity provider's token endpoint gave no usable answer: %.200v.", err)
	}
	raw, _ := tokens.Extra("id_token").(string)
	identity, err := s.service.issuers.Verify(ctx, c.org.Slug, raw, issuer.Expected{Issuer: c.provider.Issuer, Audience: c.provider.ClientID})
	switch party, named := identity.Claims["azp"]; {
	case err != nil:
	case identity.Claims["nonce"] != started.Nonce:
		err = errors.New("its nonce is not that of this sign-in")
	case named && party != c.provider.ClientID:
		err = errors.New("it was issued to another client (azp)")
	}
	if err != nil {
		return none, refuse(Forbidden, "The identity provider's ID token was refused: %v.", err)
	}
	return c.completeClaims(ctx, c.oauth.Client(ctx, &oauth2.Token{AccessToken: tokens.AccessToken}), identity), nil
}

// note keeps how a sign-on ended for the organisation's admins to see, and passes its error on.
func (s SignOn) note(ctx context.Context, c signOnClient, err error) error {
	var failure string
	if refusal, refused := errors.AsType[*Error](err); c.org.ID == uuid.Nil || c.provider.Issuer == "" || err != nil && !refused {
		return err
	} else if refused {
		failure = refusal.Message
	}
	noted := s.service.db.InOrg(ctx, c.org.ID, func(tx *store.Tx) error { return tx.NoteSignOn(ctx, c.provider, failure) })
	if err != nil {
		return err
	}
	return noted
}
