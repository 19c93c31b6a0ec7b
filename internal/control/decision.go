package control

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/store"
)

// Decisions reads the decision log.
type Decisions struct{ org *Org }

// DecisionQuery narrows the decision log. Server, an id or a slug, stands in for ServerID.
type DecisionQuery struct {
	store.DecisionFilter
	Server string
}

// readLog is read for the decision log, of which a member sees only their own agents' calls.
func readLog[T any](ctx context.Context, o *Org, q DecisionQuery, query func(*store.Tx, store.DecisionFilter) (T, error)) (T, error) {
	return read(ctx, o, ViewOwn, func(tx *store.Tx) (none T, err error) {
		only := o.ownerFilter()
		if only != nil {
			q.UserID = confine(q.UserID, *only)
		}
		if q.Server == "" {
			return query(tx, q.DecisionFilter)
		}
		// An id is taken as it is, because the log outlives a deleted server.
		if q.ServerID, err = parseID(q.Server); err != nil {
			server, err := tx.Server(ctx, q.Server)
			if errors.Is(err, store.ErrNotFound) && only != nil {
				server.ID = uuid.Max // a member does not learn which servers exist
			} else if err != nil {
				return none, err
			}
			q.ServerID = server.ID
		}
		return query(tx, q.DecisionFilter)
	})
}

// confine returns the filter for someone who asks for a person's calls, or anyone's, and may see only their own.
func confine(asked, self uuid.UUID) uuid.UUID {
	if self == uuid.Nil || asked != uuid.Nil && asked != self {
		return uuid.Max // nobody
	}
	return self
}

// redact keeps a shadow's verdict from those who may not read the policy behind it, and the result of a call
// made with a person's own account from everyone else.
func (d Decisions) redact(decision store.Decision) store.Decision {
	if !d.org.Can(View) {
		decision.Shadow = nil
	}
	return decision.ShownTo(d.org.self())
}

// List returns the decision log, newest first.
func (d Decisions) List(ctx context.Context, query DecisionQuery, page store.Page) (store.List[store.Decision], error) {
	return readLog(ctx, d.org, query, func(tx *store.Tx, filter store.DecisionFilter) (store.List[store.Decision], error) {
		list, err := tx.Decisions(ctx, filter, page)
		list.Items = mapSlice(list.Items, d.redact)
		return list, err
	})
}

// Get finds an entry by the id that the agent was told.
func (d Decisions) Get(ctx context.Context, ref string) (store.Decision, error) {
	return readLog(ctx, d.org, DecisionQuery{}, func(tx *store.Tx, filter store.DecisionFilter) (store.Decision, error) {
		id, err := parseID(ref)
		if err != nil {
			return store.Decision{}, err
		}
		found, err := tx.DecisionWithin(ctx, filter, id)
		return d.redact(found), err
	})
}

// Feed reads on from a cursor, in the order of writing.
func (d Decisions) Feed(ctx context.Context, query DecisionQuery, page store.Page) (store.Feed, error) {
	return readLog(ctx, d.org, query, func(tx *store.Tx, filter store.DecisionFilter) (store.Feed, error) {
		feed, err := tx.DecisionFeed(ctx, filter, page)
		feed.Items = mapSlice(feed.Items, d.redact)
		return feed, err
	})
}

// Activity adds calls up by hour, tool and grant. The period is a day, unless the query gives its start.
func (d Decisions) Activity(ctx context.Context, query DecisionQuery) (store.Activity, error) {
	if query.Since.IsZero() {
		if query.Since = query.Until; query.Until.IsZero() {
			query.Since = time.Now()
		}
		query.Since = query.Since.Add(-24 * time.Hour)
	}
	return readLog(ctx, d.org, query, func(tx *store.Tx, filter store.DecisionFilter) (store.Activity, error) {
		return tx.Activity(ctx, filter)
	})
}
