package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/issuer"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

// maxNoted is how many trusts are told of one refusal.
const maxNoted = 5

var errNoGrant = oauthRefusal("invalid_target", "The trust's agent has no grant for that resource, or it has ended.")

// forWorkload gives a token of the agent of the oldest trust that fits, and has a grant for the resource.
func (e *exchange) forWorkload(ctx context.Context) (Tokens, error) {
	var trusts []store.Trust
	err := e.inOrg(ctx, func(tx *store.Tx) (err error) {
		trusts, err = listAll(ctx, tx.Trusts)
		return err
	})
	if err != nil {
		return Tokens{}, err
	}
	if !slices.ContainsFunc(trusts, func(trust store.Trust) bool { return e.unverified.From(trust.Issuer) }) {
		if err := e.noteWrongType(ctx); err != nil {
			return Tokens{}, err
		}
	}
	refusal, causes := errAssertion, []error{}
	trusts = e.closest(trusts)
	for _, trust := range trusts {
		cause := e.checkTrust(ctx, trust)
		if cause == nil {
			tokens, err := e.issueUnder(ctx, trust)
			if !errors.Is(err, errNoGrant) {
				return tokens, err
			}
			refusal, cause = errNoGrant, fmt.Errorf("the agent has no grant on the server %.100q, or it has ended", e.serverSlug)
			if e.serverSlug == "" {
				cause = errors.New("the agent has no grant on any server")
			}
		}
		if causes = append(causes, cause); refusal == errAssertion && len(causes) == maxNoted {
			break // a stranger must not have a signature checked for every trust
		}
	}
	err = e.inOrg(ctx, func(tx *store.Tx) (err error) {
		for i := 0; err == nil && i < min(len(causes), maxNoted); i++ {
			err = tx.NoteTrustFailure(ctx, trusts[i], causes[i].Error())
		}
		return err
	})
	return Tokens{}, cmp.Or(err, error(refusal))
}

// closest returns the trusts that the token was most likely meant for. If it fits any, those are they.
func (e *exchange) closest(trusts []store.Trust) (closest []store.Trust) {
	best := 0
	for _, trust := range trusts {
		score := 0
		for _, fits := range []bool{
			e.unverified.From(trust.Issuer), unfitClaim(trust.Claims, e.unverified.Claims) == nil,
			slices.Contains(e.unverified.Audiences(), trust.Audience), !trustExpired(trust),
		} {
			if score *= 2; fits {
				score++
			}
		}
		if score > best {
			best, closest = score, nil
		}
		if score == best {
			closest = append(closest, trust)
		}
	}
	return closest
}

func trustExpired(trust store.Trust) bool {
	return trust.ExpiresAt != nil && trust.ExpiresAt.Before(time.Now())
}

func (e *exchange) checkTrust(ctx context.Context, trust store.Trust) error {
	token, err := e.service.issuers.Verify(ctx, e.orgSlug, e.Assertion, issuer.Expected{Issuer: trust.Issuer, Audience: trust.Audience})
	switch {
	case err != nil:
		return err
	case trustExpired(trust):
		return errors.New("the trust has expired")
	}
	return unfitClaim(trust.Claims, token.Claims)
}

func (e *exchange) issueUnder(ctx context.Context, trust store.Trust) (Tokens, error) {
	id, end := store.NewID(), fromNow(accessLifetime, trust.ExpiresAt)
	err := e.inOrg(ctx, func(tx *store.Tx) error {
		grant, err := e.grantUnder(ctx, tx, trust)
		if err != nil {
			return err
		}
		hash := secret.AuthorisationHash(id)
		live, err := tx.CreateTrustToken(ctx, trust, grant, hash[:], end)
		if live > maxTrustTokens {
			return oauthRefusal("invalid_grant", "The trust has %d live tokens, which is its bound. Use each until it expires.", maxTrustTokens)
		}
		return err
	})
	if err != nil {
		return Tokens{}, err
	}
	return e.service.accessToken(e.Resource, e.org, trust.AgentID, id, &end)
}

// grantUnder finds the grant that a trust's token is to open. At the organisation's URL it opens them all, and gives nil.
func (e *exchange) grantUnder(ctx context.Context, tx *store.Tx, trust store.Trust) (*uuid.UUID, error) {
	if e.serverSlug == "" {
		if granted, err := tx.AgentHasGrant(ctx, trust.AgentID); !granted {
			return nil, cmp.Or(err, error(errNoGrant))
		}
		err := refuseDuringUpgrade(ctx, tx, "The organisation's URL")
		if refusal, ok := errors.AsType[*Error](err); ok {
			err = oauthRefusal("invalid_grant", "%s", refusal)
		}
		return nil, err
	}
	server, err := tx.Server(ctx, e.serverSlug)
	if err != nil {
		return nil, orRefusal(err, errNoGrant)
	}
	grant, err := tx.GrantOfAgent(ctx, server.ID, trust.AgentID)
	return &grant, orRefusal(err, errNoGrant)
}

// orRefusal gives a refusal in place of [store.ErrNotFound].
func orRefusal(err, refusal error) error {
	if errors.Is(err, store.ErrNotFound) {
		return refusal
	}
	return err
}
