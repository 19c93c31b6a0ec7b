package control

import (
	"context"
	"errors"
	"strings"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/issuer"
	"github.com/toolgate/toolgate/store"
)

// jwtBearer is the grant type of RFC 7523.
const jwtBearer = "urn:ietf:params:oauth:grant-type:jwt-bearer"

// exchangesAtOnce is how many exchanges on a node may be asking Postgres.
const exchangesAtOnce = 64

// errAssertion is all that a stranger learns, whether or not the organisation exists.
var errAssertion = oauthRefusal("invalid_grant", "The assertion is not accepted for this resource. An admin of the organisation can see why, on the page of its trust or of its sign-on.")

// exchange is one trade of an outside JWT for an access token. Only the resource's organisation is consulted.
type exchange struct {
	service *Service
	TokenRequest
	// unverified is the assertion as it reads. It only chooses what to verify against.
	unverified issuer.Token

	org uuid.UUID
	// serverSlug is empty for the organisation's URL.
	orgSlug, serverSlug string
}

func (o OAuth) exchangeAssertion(ctx context.Context, in TokenRequest) (_ Tokens, err error) {
	if in.Assertion = strings.TrimSpace(in.Assertion); in.Assertion == "" {
		return Tokens{}, oauthMissing("assertion")
	}
	e := &exchange{service: o.service, TokenRequest: in}
	if e.unverified, err = issuer.Peek(in.Assertion); err != nil {
		return Tokens{}, oauthRefusal("invalid_grant", "The assertion is not a signed JWT.")
	}
	trade := e.forWorkload
	if isIDJAG(e.unverified) {
		if err := o.authenticateClient(in.Client); err != nil {
			return Tokens{}, err
		}
		if named := claimTexts(e.unverified.Claims["resource"]); e.Resource == "" && len(named) == 1 {
			e.Resource = named[0]
		}
		trade = e.forPerson
	}
	var tokens Tokens
	if err = e.findOrganisation(ctx); err == nil {
		tokens, err = trade(ctx)
	}
	if errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrBadText) {
		err = errAssertion
	}
	return tokens, err
}

func (e *exchange) findOrganisation(ctx context.Context) (err error) {
	if e.Resource == "" {
		return oauthMissing("resource")
	}
	var ours bool
	if e.orgSlug, e.serverSlug, ours = e.service.splitResource(e.Resource); !ours || uuid.Validate(e.serverSlug) == nil {
		return oauthRefusal("invalid_target", "The resource must be one of this installation's proxy URLs.")
	}
	e.Resource = strings.TrimSuffix(e.service.Config.GatewayURL+"/mcp/"+e.orgSlug+"/"+e.serverSlug, "/")
	e.org, err = e.service.db.OrgForSlug(ctx, e.orgSlug)
	return err
}

// inOrg runs work for someone who may be a stranger, who must not take all of the organisation's connections.
func (e *exchange) inOrg(ctx context.Context, work func(*store.Tx) error) error {
	if err := e.service.exchanges.Acquire(ctx, e.org, 1); err != nil {
		return err
	}
	defer e.service.exchanges.Release(e.org, 1)
	return e.service.db.InOrg(ctx, e.org, work)
}
