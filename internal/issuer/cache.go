// Package issuer verifies JWTs that others sign: identity providers' and workloads'.
// Each error's text is a clause that names the cause, holds no secret and can be shown to an admin.
package issuer

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/time/rate"

	"github.com/toolgate/toolgate/internal/egress"
)

const (
	maxOrganisations = 1000
	maxIssuers       = 32 // for each organisation
	// lifetime is also how long a withdrawn key can still work.
	lifetime = 5 * time.Minute
	// Anyone can send a token with an unknown key, so the fetches that follow are rationed.
	fetchBurst    = 6
	fetchInterval = 3 * time.Second
)

// Cache holds issuers' metadata and keys. It holds them for each organisation, since each may reach different networks.
type Cache struct {
	guard *egress.Guard
	now   func() time.Time

	mu   sync.Mutex
	orgs *otter.Cache[string, map[string]*entry]
}

type entry struct {
	used     time.Time
	document fetched[document]
	keys     fetched[keySet]
}

// NewCache returns a cache that fetches through guard.
func NewCache(guard *egress.Guard) *Cache {
	return &Cache{guard: guard, now: time.Now, orgs: otter.Must(&otter.Options[string, map[string]*entry]{MaximumSize: maxOrganisations})}
}

func (c *Cache) entry(orgSlug, issuerURL string) *entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	issuers, ok := c.orgs.GetIfPresent(orgSlug)
	if !ok {
		issuers = map[string]*entry{}
		c.orgs.Set(orgSlug, issuers)
	}
	if issuers[issuerURL] == nil {
		if len(issuers) == maxIssuers {
			delete(issuers, slices.MinFunc(slices.Collect(maps.Keys(issuers)), func(a, b string) int { return issuers[a].used.Compare(issuers[b].used) }))
		}
		issuers[issuerURL] = &entry{}
	}
	issuers[issuerURL].used = c.now()
	return issuers[issuerURL]
}

// fetched is a value that callers fetch together, and only so often.
type fetched[T any] struct {
	mu      sync.Mutex
	value   T
	at      time.Time
	err     error
	ration  *rate.Limiter
	pending chan struct{}
}

// get fetches the value unless it is fresh and was fetched after since. With the ration spent, it gives the last result.
func (f *fetched[T]) get(ctx context.Context, now func() time.Time, since time.Time, fetch func(context.Context) (T, error)) (none T, _ error) {
	f.mu.Lock()
	if f.at.After(since) && now().Sub(f.at) < lifetime {
		defer f.mu.Unlock()
		return f.value, nil
	}
	if f.ration == nil {
		f.ration = rate.NewLimiter(rate.Every(fetchInterval), fetchBurst)
	}
	if f.pending == nil && f.ration.AllowN(now(), 1) {
		f.pending = make(chan struct{})
		// Others wait for it too, so it outlasts a caller who hangs up.
		go f.refresh(context.WithoutCancel(ctx), now, fetch)
	}
	pending := f.pending
	f.mu.Unlock()
	if pending != nil {
		select {
		case <-pending:
		case <-ctx.Done():
			return none, ctx.Err()
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.value, f.err
}

func (f *fetched[T]) refresh(ctx context.Context, now func() time.Time, fetch func(context.Context) (T, error)) {
	value, err := fetch(ctx)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.err = err; err == nil {
		f.value, f.at = value, now()
	}
	close(f.pending)
	f.pending = nil
}
