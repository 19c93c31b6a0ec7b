package control

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/store"
)

const maxLabels = 32

// Grants manages each agent's access to a server.
type Grants struct{ org *Org }

// GrantInput holds a grant's settings. A nil field keeps its value.
type GrantInput struct {
	Name *string
	// Agent names the agent of a new grant. It is the grant's name by default.
	Agent     string
	PolicyID  Update[uuid.UUID]
	ShadowID  Update[uuid.UUID]
	ExpiresAt Update[time.Time]
	Paused    *bool
	Labels    map[string]string
	// Headers replaces the grant's own upstream headers. An empty map clears them.
	Headers map[string]string
}

var errAdminSettings = refuse(Forbidden, "Only an admin can set a grant's policy, shadow, headers, labels or pause, or change its expiry.")

func (in GrantInput) needsAdmin() bool {
	return in.PolicyID.Set || in.ShadowID.Set || in.Paused != nil || in.Labels != nil || in.Headers != nil
}

func (g Grants) find(ctx context.Context, tx *store.Tx, server store.Server, ref string) (store.Grant, error) {
	id, err := parseID(ref)
	if err != nil {
		return store.Grant{}, err
	}
	grant, err := tx.Grant(ctx, server.ID, id)
	if err == nil && !g.org.canSee(grant.OwnerID) {
		return store.Grant{}, errNotFound
	}
	grant.ProxyURL = server.ProxyURL
	return grant, err
}

// findToChange is find for a grant that the caller is about to change.
func (g Grants) findToChange(ctx context.Context, tx *store.Tx, server store.Server, ref string) (store.Grant, error) {
	grant, err := g.find(ctx, tx, server, ref)
	if err == nil && !g.org.CanChange(grant.OwnerID) {
		return grant, errNotYours
	}
	return grant, err
}

func (g Grants) listVisible(ctx context.Context, tx *store.Tx, filter store.GrantFilter, page store.Page) (store.List[store.Grant], error) {
	filter.OwnerID = g.org.ownerFilter()
	grants, err := tx.Grants(ctx, filter, page)
	for i := range grants.Items {
		grants.Items[i].ProxyURL = g.org.Servers.proxyURL(grants.Items[i].ServerSlug)
	}
	return grants, err
}

// List returns a server's grants, revoked ones too.
func (g Grants) List(ctx context.Context, serverRef string, page store.Page) (store.List[store.Grant], error) {
	return readIn(ctx, g.org, ViewOwn, serverRef, func(tx *store.Tx, server store.Server) (store.List[store.Grant], error) {
		return g.listVisible(ctx, tx, store.GrantFilter{ServerID: &server.ID}, page)
	})
}

// Get finds one of a server's grants.
func (g Grants) Get(ctx context.Context, serverRef, id string) (store.Grant, error) {
	return readIn(ctx, g.org, ViewOwn, serverRef, func(tx *store.Tx, server store.Server) (store.Grant, error) {
		return g.find(ctx, tx, server, id)
	})
}

// Token says whether a grant has a token of its own, and whether that acts as its owner.
func (g Grants) Token(ctx context.Context, grant store.Grant) (store.GrantToken, error) {
	return read(ctx, g.org, ViewOwn, func(tx *store.Tx) (store.GrantToken, error) { return tx.GrantToken(ctx, grant) })
}

// Update changes a grant's settings.
func (g Grants) Update(ctx context.Context, serverRef, id string, in GrantInput) (store.Grant, error) {
	return changeIn(ctx, g.org, ConnectAgents, "grant.update", serverRef, func(tx *store.Tx, server store.Server) (done edit[store.Grant], _ error) {
		before, err := g.findToChange(ctx, tx, server, id)
		if err != nil {
			return done, err
		}
		if !g.org.Can(ManageGrants) && (in.needsAdmin() || in.ExpiresAt.Set) {
			return done, errAdminSettings
		}
		if before.RevokedAt != nil {
			return done, refuse(Conflict, "The grant is revoked and cannot change. Make a new one.")
		}
		done, err = g.save(ctx, tx, server, before, in)
		if done.before = &before; err == nil && before.Paused {
			err = followOpenings(ctx, tx, before.OwnerID)
		}
		return done, err
	})
}

func (g Grants) save(ctx context.Context, tx *store.Tx, server store.Server, grant store.Grant, in GrantInput) (done edit[store.Grant], err error) {
	if grant, err = in.applyTo(grant); err != nil {
		return done, err
	}
	if err := cmp.Or(checkPolicyChoice(ctx, tx, server, "policy_id", grant.PolicyID), checkPolicyChoice(ctx, tx, server, "shadow_policy_id", grant.ShadowID)); err != nil {
		return done, err
	}
	if err := tx.SaveGrant(ctx, grant); err != nil {
		return done, err
	}
	if in.PolicyID.Set && grant.OwnerID != nil {
		if err := tx.ChoosePolicy(ctx, server.ID, *grant.OwnerID, grant.PolicyID); err != nil {
			return done, err
		}
	}
	if err := g.org.Servers.replaceHeaders(ctx, tx, server.ID, &grant.ID, in.Headers); err != nil {
		return done, err
	}
	grant, err = g.find(ctx, tx, server, grant.ID.String())
	return edit[store.Grant]{id: grant.ID, name: grant.Name, after: &grant}, err
}

// checkPolicyChoice makes sure that a policy, if one was chosen, is the server's.
func checkPolicyChoice(ctx context.Context, tx *store.Tx, server store.Server, field string, id *uuid.UUID) error {
	if id == nil {
		return nil
	}
	_, err := tx.Policy(ctx, server.ID, *id)
	return notFoundField(field, "policy", err)
}

func (in GrantInput) applyTo(grant store.Grant) (_ store.Grant, err error) {
	assign(&grant.Name, in.Name)
	assign(&grant.Paused, in.Paused)
	if in.PolicyID.Set {
		grant.PolicyID, grant.PolicyChosen = in.PolicyID.Value, true
	}
	if in.ShadowID.Set {
		grant.ShadowID = in.ShadowID.Value
	}
	if in.ExpiresAt.Set {
		if grant.ExpiresAt = in.ExpiresAt.Value; grant.ExpiresAt != nil && grant.ExpiresAt.Before(time.Now()) {
			return grant, invalid("expires_at", "The expiry is in the past.")
		}
	}
	if in.Labels != nil {
		grant.Labels = in.Labels
	}
	if len(grant.Labels) > maxLabels {
		return grant, invalid("labels", "A grant can have at most %d labels.", maxLabels)
	}
	for key, value := range grant.Labels {
		if key == "" || len(key) > maxNameLength || len(value) > 1000 {
			return grant, invalid("labels", "A label needs a key of 1 to %d bytes, and a value of at most 1,000.", maxNameLength)
		}
	}
	grant.Name, err = cleanName("name", grant.Name)
	return grant, err
}

// Revoke ends a grant for good.
func (g Grants) Revoke(ctx context.Context, serverRef, id string) error {
	_, err := changeIn(ctx, g.org, ConnectAgents, "grant.revoke", serverRef, func(tx *store.Tx, server store.Server) (done edit[store.Grant], _ error) {
		before, err := g.findToChange(ctx, tx, server, id)
		if err != nil {
			return done, err
		}
		if before.Paused && !g.org.Can(ManageGrants) {
			return done, errAdminPaused
		}
		return edit[store.Grant]{id: before.ID, name: before.Name, before: &before}, errors.Join(tx.WithholdGrant(ctx, before.ID), followOpenings(ctx, tx, before.OwnerID))
	})
	return err
}
