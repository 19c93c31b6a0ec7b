package access

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/judge"
	"github.com/toolgate/toolgate/store"
)

// Grant returns an agent's caller with this grant, or nil.
func (c *Caller) Grant(id uuid.UUID) *Caller {
	if i := slices.IndexFunc(c.Grants, func(grant *Caller) bool { return grant.GrantID == id }); i >= 0 {
		return c.Grants[i]
	}
	return nil
}

// GrantOn returns an agent's caller for the server with this slug, or nil.
func (c *Caller) GrantOn(slug string) *Caller {
	if i, found := slices.BinarySearchFunc(c.Grants, slug, func(grant *Caller, slug string) int { return strings.Compare(grant.ServerSlug, slug) }); found {
		return c.Grants[i]
	}
	return nil
}

// sameEntries takes any change of policy for a change of the prompts and resources that are listed.
func (c *Caller) sameEntries(other *Caller) bool {
	return len(c.Entries)+len(other.Entries) == 0 || reflect.DeepEqual(c.Entries, other.Entries) &&
		slices.EqualFunc(c.Policies, other.Policies, func(a, b judge.Layer) bool { return a.Policy == b.Policy })
}

func (c *Cache) addGrants(ctx context.Context, agent *Caller, grants []store.Access) error {
	for _, access := range grants {
		grant := &Caller{hash: agent.hash, org: agent.org, bytes: baseBytes}
		grant.Access = access
		grant.OrgVersion = agent.OrgVersion
		err := c.completeGrant(ctx, grant)
		if errors.Is(err, store.ErrNotFound) {
			continue // the server has been deleted this instant, which must not make the token look unknown
		} else if err == nil {
			grant.Entries, err = c.loadEntries(ctx, grant)
		}
		if err != nil {
			return err
		}
		agent.Grants, agent.bytes = append(agent.Grants, grant), agent.bytes+grant.bytes
		// The agent is read again once one of its grants has expired.
		if access.ExpiresAt != nil && (agent.reloadAt == nil || access.ExpiresAt.Before(*agent.reloadAt)) {
			agent.reloadAt = access.ExpiresAt
		}
	}
	slices.SortFunc(agent.Grants, func(a, b *Caller) int { return strings.Compare(a.ServerSlug, b.ServerSlug) })
	return nil
}

func (c *Cache) loadEntries(ctx context.Context, grant *Caller) (store.Lists, error) {
	return loadPart(c, grant, partKey{"entries", grant.ServerID}, grant.Server.CatalogueVersion, func() (_ store.Lists, bytes int, _ error) {
		lists, err := query(ctx, c, grant.OrgID, func(ctx context.Context, tx *store.Tx) (store.Lists, error) { return tx.Lists(ctx, grant.ServerID) })
		for _, entries := range lists {
			for _, entry := range entries {
				bytes += cap(entry) + 24
			}
		}
		return lists, bytes, err
	})
}

// reload returns a caller as it is now, which for one of an agent's is the one with the same grant.
func (c *Cache) reload(ctx context.Context, old *Caller) (*Caller, error) {
	now, err := c.get(ctx, old.hash)
	if err != nil || now.GrantID == old.GrantID {
		return now, err
	}
	if same := now.Grant(old.GrantID); same != nil {
		return same, nil
	}
	// A newer grant may only have taken its place, which does not end its calls.
	replaced := &Caller{hash: now.hash, org: now.org}
	replaced.Access, err = query(ctx, c, now.OrgID, func(ctx context.Context, tx *store.Tx) (store.Access, error) { return tx.Access(ctx, old.GrantID) })
	if err == nil {
		replaced.TokenExpiresAt, replaced.ObtainedByOwner, replaced.EmailVerified = now.TokenExpiresAt, now.ObtainedByOwner, now.EmailVerified
		err = c.completeGrant(ctx, replaced)
	}
	if errors.Is(err, store.ErrNotFound) {
		return nil, ErrBadToken
	}
	return replaced, err
}
