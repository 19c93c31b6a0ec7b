package control

import (
	"context"

	"github.com/toolgate/toolgate/store"
)

// DecisionQuery narrows the decision log. Server, an id or a slug, stands in for ServerID.
type DecisionQuery struct {
	store.DecisionFilter
	Server string
}

func (q DecisionQuery) resolve(ctx context.Context, tx *store.Tx) (store.DecisionFilter, error) {
	if q.Server == "" {
		return q.DecisionFilter, nil
	}
	// An id is taken as it is, because the log outlives a deleted server.
	id, err := parseID(q.Server)
	if err != nil {
		server, err := tx.Server(ctx, q.Server)
		if err != nil {
			return q.DecisionFilter, err
		}
		id = server.ID
	}
	q.ServerID = id
	return q.DecisionFilter, nil
}

// Decisions lists the decision log, newest first.
func (o *Org) Decisions(ctx context.Context, query DecisionQuery, page store.Page) (store.List[store.Decision], error) {
	return read(ctx, o, View, func(tx *store.Tx) (store.List[store.Decision], error) {
		filter, err := query.resolve(ctx, tx)
		if err != nil {
			return store.List[store.Decision]{}, err
		}
		return tx.Decisions(ctx, filter, page)
	})
}

// Decision finds an entry by the id that the agent was told.
func (o *Org) Decision(ctx context.Context, ref string) (store.Decision, error) {
	return read(ctx, o, View, func(tx *store.Tx) (store.Decision, error) {
		id, err := parseID(ref)
		if err != nil {
			return store.Decision{}, err
		}
		return tx.Decision(ctx, id)
	})
}
