package control

import (
	"context"
	"time"

	"github.com/toolgate/toolgate/store"
)

const longestTokenDays = 3650

// HeldTokens lists the grants' and agents' tokens, API keys and clients that still work, oldest first.
func (o *Org) HeldTokens(ctx context.Context, filter store.TokenFilter, page store.Page) (store.List[store.HeldToken], error) {
	return read(ctx, o, ManageOrg, func(tx *store.Tx) (none store.List[store.HeldToken], _ error) {
		if min(filter.OlderThanDays, filter.UnusedDays) < 0 || max(filter.OlderThanDays, filter.UnusedDays) > longestTokenDays {
			return none, invalid("", "A number of days must be from 0 to %d.", longestTokenDays)
		}
		return tx.HeldTokens(ctx, filter, page)
	})
}

func checkMaxTokenDays(ctx context.Context, tx *store.Tx, days *int) error {
	switch {
	case days == nil:
		return nil
	case *days < 1 || *days > longestTokenDays:
		return invalid("max_token_days", "The longest life of a token must be from 1 to %d days. With none, it has no bound.", longestTokenDays)
	}
	return refuseDuringUpgrade(ctx, tx, "A bound on the age of tokens")
}

// sooner returns the earlier of two ends, where nil is never.
func sooner(a, b *time.Time) *time.Time {
	if a == nil || b != nil && b.Before(*a) {
		return b
	}
	return a
}

// fromNow is when a period that begins now is over, or end if that is sooner.
func fromNow(period time.Duration, end *time.Time) time.Time {
	return *sooner(new(time.Now().Add(period)), end)
}
