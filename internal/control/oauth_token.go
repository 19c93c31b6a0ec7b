package control

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"regexp"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

const (
	codeLifetime    = 5 * time.Minute
	accessLifetime  = 15 * time.Minute
	refreshLifetime = 30 * 24 * time.Hour
	// refreshGrace is how long a spent refresh token still gives its successor. Two windows of one
	// client share their tokens, and refresh at the same moment.
	refreshGrace = 15 * time.Second

	codePrefix    = "tga_"
	refreshPrefix = "tgr_"
)

var (
	verifierForm = regexp.MustCompile(`^[A-Za-z0-9._~-]{43,128}$`)

	errEnded  = oauthRefusal("invalid_grant", "The code or refresh token is wrong, expired, revoked or another client's.")
	errReused = oauthRefusal("invalid_grant", "The code or refresh token was used before, so the authorisation has ended. Authorise again.")
)

// OAuth is the authorisation server at which MCP clients get tokens.
type OAuth struct{ service *Service }

// tokenClaims is the content of a code or a refresh token. As it names its rotation, any spent one is
// recognised without being stored.
type tokenClaims struct {
	Org      uuid.UUID `json:"o"`
	ID       uuid.UUID `json:"a"`
	Rotation int64     `json:"t"`
}

// TokenRequest is a request to the token endpoint.
type TokenRequest struct {
	Client                      ClientCredentials
	GrantType, Resource         string
	Code, Verifier, RedirectURI string
	RefreshToken, Assertion     string
}

// Tokens is the token endpoint's answer.
type Tokens struct {
	AccessToken  string `json:"access_token"`
	TokenType    string `json:"token_type"`
	ExpiresIn    int    `json:"expires_in"`
	RefreshToken string `json:"refresh_token,omitempty"`
}

// IssueTokens spends a code, a refresh token or an assertion.
func (o OAuth) IssueTokens(ctx context.Context, in TokenRequest) (Tokens, error) {
	prefix, parameter, text := codePrefix, "code", in.Code
	switch in.GrantType {
	case "authorization_code":
	case "refresh_token":
		prefix, parameter, text = refreshPrefix, "refresh_token", in.RefreshToken
	case jwtBearer:
		return o.exchangeAssertion(ctx, in)
	case "":
		return Tokens{}, oauthMissing("grant_type")
	default:
		return Tokens{}, oauthRefusal("unsupported_grant_type", "The grant_type must be authorization_code, refresh_token or %s.", jwtBearer)
	}
	if err := o.authenticateClient(in.Client); err != nil {
		return Tokens{}, err
	}
	if text == "" {
		return Tokens{}, oauthMissing(parameter)
	}
	held, ok := openText[tokenClaims](o.service, prefix, text)
	if !ok {
		return Tokens{}, errEnded
	}
	a, err := store.InTx(ctx, o.service.db, held.Org, func(tx *store.Tx) (store.Authorisation, error) { return in.spend(ctx, tx, held) })
	if errors.Is(err, errReused) {
		// Two parties hold it, and there is no telling which is the thief.
		if err := o.endAuthorisation(ctx, held, in.Client.ID, "authorisation.reuse"); err != nil {
			return Tokens{}, err
		}
	}
	if errors.Is(err, store.ErrNotFound) {
		err = errEnded
	}
	if err != nil {
		return Tokens{}, err
	}
	held.Rotation++
	tokens, err := o.service.accessToken(a.Resource, held.Org, a.UserID, a.ID, a.EndsAt)
	tokens.RefreshToken = sealText(o.service, refreshPrefix, held)
	return tokens, err
}

// accessToken signs a token for one proxy URL, which stands for the stored token of id and does not outlast end.
func (s *Service) accessToken(resource string, org, subject, id uuid.UUID, end *time.Time) (Tokens, error) {
	lifetime := time.Until(fromNow(accessLifetime, end)).Round(time.Second)
	access, err := s.keys.SignJWT(secret.NewAccessClaims(s.Config.PublicURL, resource, org, subject, id, lifetime))
	return Tokens{AccessToken: access, TokenType: "Bearer", ExpiresIn: int(lifetime.Seconds())}, err
}

func (in TokenRequest) spend(ctx context.Context, tx *store.Tx, held tokenClaims) (store.Authorisation, error) {
	a, err := tx.Authorisation(ctx, held.ID)
	if err != nil {
		return a, err
	}
	owner, end, err := authorisedHolder(ctx, tx, a)
	if err != nil {
		return a, err
	}
	isCode, challenge := held.Rotation == 0, sha256.Sum256([]byte(in.Verifier))
	switch {
	case a.ClientID != in.Client.ID, !canChange(a.Roles, &a.UserID, owner), end != nil && end.Before(time.Now()):
		return a, errEnded
	case isCode && (!verifierForm.MatchString(in.Verifier) || base64.RawURLEncoding.EncodeToString(challenge[:]) != a.CodeChallenge):
		return a, oauthRefusal("invalid_grant", "The code_verifier does not match the code_challenge.")
	case isCode && in.RedirectURI != "" && in.RedirectURI != a.RedirectURI:
		return a, oauthRefusal("invalid_grant", "The redirect_uri is not the one that the code was sent to.")
	case in.Resource != "" && canonicalResource(in.Resource) != canonicalResource(a.Resource):
		return a, oauthRefusal("invalid_target", "The resource is not the one that was authorised.")
	}
	if err = tx.AdvanceRotation(ctx, a.ID, held.Rotation, fromNow(refreshLifetime, a.EndsAt)); !errors.Is(err, store.ErrNotFound) {
		return a, err
	}
	justSpent, err := tx.RotatedWithin(ctx, a.ID, held.Rotation, refreshGrace)
	if err == nil && (isCode || !justSpent) {
		err = errReused
	}
	return a, err
}

// authorisedHolder returns the owner and the expiry of an authorisation's grant or agent.
func authorisedHolder(ctx context.Context, tx *store.Tx, a store.Authorisation) (owner *uuid.UUID, end *time.Time, _ error) {
	if a.AgentID != nil {
		agent, err := tx.Agent(ctx, *a.AgentID)
		return agent.OwnerID, nil, err
	}
	grant, err := tx.Access(ctx, *a.GrantID)
	return grant.OwnerID, grant.ExpiresAt, err
}

// RevokeToken ends the authorisation behind a client's access or refresh token. As in RFC 7009,
// a token that opens nothing is no error.
func (o OAuth) RevokeToken(ctx context.Context, client ClientCredentials, token string) error {
	if err := o.authenticateClient(client); err != nil {
		return err
	}
	if token == "" {
		return oauthMissing("token")
	}
	held, ok := openText[tokenClaims](o.service, refreshPrefix, token)
	if !ok {
		claims, ok := o.service.keys.ParseAnyAccess(token)
		if !ok {
			return nil
		}
		held = tokenClaims{Org: claims.Org, ID: claims.Authorisation}
	}
	return o.endAuthorisation(ctx, held, client.ID, "authorisation.revoke")
}

// endAuthorisation is a change that a client causes. The log puts it under the person who allowed the client.
func (o OAuth) endAuthorisation(ctx context.Context, held tokenClaims, clientID, action string) error {
	// A client that hangs up must not keep a stolen token alive.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
	defer cancel()
	version, err := store.InChange(ctx, o.service.db, held.Org, func(tx *store.Tx) (version store.OrgVersion, _ error) {
		a, err := tx.Authorisation(ctx, held.ID)
		if err != nil {
			return version, err
		}
		if a.ClientID != clientID {
			return version, errEnded
		}
		if version, err = tx.BeginChange(ctx); err != nil {
			return version, err
		}
		if err := tx.DeleteAuthorisation(ctx, a.ID); err != nil {
			return version, err
		}
		who := Identity{User: store.User{ID: a.UserID, Email: a.Email}}
		return version, logChange(ctx, tx, who, action, edit[store.Authorisation]{id: a.ID, name: a.ClientName, before: &a})
	})
	if err == nil {
		o.service.changed(version)
	} else if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}
