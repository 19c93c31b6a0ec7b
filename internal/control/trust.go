package control

import (
	"context"
	"errors"
	"maps"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/issuer"
	"github.com/toolgate/toolgate/store"
)

// Trusts manages which workloads may act as the organisation's agents.
type Trusts struct{ org *Org }

// TrustInput holds a trust's settings. A nil field keeps its value.
type TrustInput struct {
	Name, Issuer, Audience *string
	Claims                 map[string]string
	AgentID                *uuid.UUID
	ExpiresAt              Update[time.Time]
}

func (Trusts) find(ctx context.Context, tx *store.Tx, ref string) (store.Trust, error) {
	id, err := parseID(ref)
	if err != nil {
		return store.Trust{}, err
	}
	return tx.Trust(ctx, id)
}

// List returns the organisation's trusts, expired ones too.
func (t Trusts) List(ctx context.Context, page store.Page) (store.List[store.Trust], error) {
	return read(ctx, t.org, ManageOrg, func(tx *store.Tx) (store.List[store.Trust], error) { return tx.Trusts(ctx, page) })
}

// Get finds a trust.
func (t Trusts) Get(ctx context.Context, id string) (store.Trust, error) {
	return read(ctx, t.org, ManageOrg, func(tx *store.Tx) (store.Trust, error) { return t.find(ctx, tx, id) })
}

// Agents lists those that a trust can be for: the organisation's own.
func (t Trusts) Agents(ctx context.Context) ([]store.Agent, error) {
	return read(ctx, t.org, ManageOrg, func(tx *store.Tx) ([]store.Agent, error) { return tx.UnownedAgents(ctx, store.MaxPageSize) })
}

// Create adds a trust. Its issuer is not asked for anything until a token arrives.
func (t Trusts) Create(ctx context.Context, in TrustInput) (store.Trust, error) {
	return change(ctx, t.org, ManageOrg, "trust.create", func(tx *store.Tx) (edit[store.Trust], error) {
		done, err := t.save(ctx, tx, store.Trust{ID: store.NewID()}, in)
		if err != nil {
			return done, err
		}
		return done, checkBound(ctx, tx.CountTrusts, maxTrusts, "trusts")
	})
}

// Update changes a trust. Any change but of its name ends the tokens that it has given.
func (t Trusts) Update(ctx context.Context, id string, in TrustInput) (store.Trust, error) {
	return change(ctx, t.org, ManageOrg, "trust.update", func(tx *store.Tx) (done edit[store.Trust], _ error) {
		before, err := t.find(ctx, tx, id)
		if err != nil {
			return done, err
		}
		done, err = t.save(ctx, tx, before, in)
		done.before = &before
		return done, err
	})
}

// Delete removes a trust, and ends the tokens that it has given.
func (t Trusts) Delete(ctx context.Context, id string) error {
	_, err := change(ctx, t.org, ManageOrg, "trust.delete", func(tx *store.Tx) (done edit[store.Trust], _ error) {
		before, err := t.find(ctx, tx, id)
		if err != nil {
			return done, err
		}
		return edit[store.Trust]{id: before.ID, name: before.Name, before: &before}, tx.DeleteTrust(ctx, before.ID)
	})
	return err
}

func (t Trusts) save(ctx context.Context, tx *store.Tx, before store.Trust, in TrustInput) (done edit[store.Trust], _ error) {
	trust, err := in.applyTo(before)
	if err != nil {
		return done, err
	}
	switch agent, err := tx.Agent(ctx, trust.AgentID); {
	case errors.Is(err, store.ErrNotFound):
		return done, &Error{Kind: NotFound, Field: "agent_id", Message: "The organisation has no such agent."}
	case err != nil:
		return done, err
	case agent.OwnerID != nil:
		return done, invalid("agent_id", "%s is a person's agent. A trust can be only for one of the organisation's own.", agent.Name)
	}
	if !sameTerms(before, trust) {
		if trust.ExpiresAt, err = t.withinKey(trust.ExpiresAt, in.ExpiresAt.Set); err != nil {
			return done, err
		}
		if err := tx.EndTrustTokens(ctx, trust.ID); err != nil {
			return done, err
		}
	}
	if err := tx.SaveTrust(ctx, trust); err != nil {
		return done, nameTaken(err, "a trust", trust.Name)
	}
	trust, err = tx.Trust(ctx, trust.ID)
	return edit[store.Trust]{id: trust.ID, name: trust.Name, after: &trust}, err
}

// withinKey keeps an API key from setting terms that outlast it.
func (t Trusts) withinKey(expiry *time.Time, chosen bool) (*time.Time, error) {
	key := t.org.Who.Key
	if key == nil || sooner(expiry, key.ExpiresAt) == expiry {
		return expiry, nil
	}
	if chosen {
		return nil, refuse(Forbidden, "This API key cannot make a trust that outlasts it. Set expires_at to %s or earlier.", key.ExpiresAt.UTC().Format(time.RFC3339))
	}
	return key.ExpiresAt, nil
}

func sameTerms(a, b store.Trust) bool {
	sameEnd := a.ExpiresAt == b.ExpiresAt || a.ExpiresAt != nil && b.ExpiresAt != nil && a.ExpiresAt.Equal(*b.ExpiresAt)
	return sameEnd && a.Issuer == b.Issuer && a.Audience == b.Audience && a.AgentID == b.AgentID && maps.Equal(a.Claims, b.Claims)
}

func (in TrustInput) applyTo(trust store.Trust) (_ store.Trust, err error) {
	assign(&trust.Name, in.Name)
	assign(&trust.Issuer, in.Issuer)
	assign(&trust.Audience, in.Audience)
	assign(&trust.AgentID, in.AgentID)
	trust.Issuer, trust.Audience = strings.TrimSpace(trust.Issuer), strings.TrimSpace(trust.Audience)
	if in.Claims != nil {
		trust.Claims = in.Claims
	}
	if in.ExpiresAt.Set {
		if trust.ExpiresAt = in.ExpiresAt.Value; trust.ExpiresAt != nil && trust.ExpiresAt.Before(time.Now()) {
			return trust, invalid("expires_at", "The expiry is in the past.")
		}
	}
	if trust.Name, err = cleanName("name", trust.Name); err != nil {
		return trust, err
	}
	if err := issuer.CheckURL(trust.Issuer); err != nil {
		return trust, invalidBecause("issuer", err)
	}
	if !isTrustText(trust.Audience) {
		return trust, invalid("audience", "The audience must be one line of 1 to %d bytes.", maxTrustText)
	}
	return trust, checkTrustClaims(trust.Claims)
}
