package control

import (
	"context"

	"github.com/toolgate/toolgate/store"
)

// Changes lists the change log, newest first.
func (o *Org) Changes(ctx context.Context, filter store.ChangeFilter, page store.Page) (store.List[store.Change], error) {
	return read(ctx, o, View, func(tx *store.Tx) (store.List[store.Change], error) { return tx.Changes(ctx, filter, page) })
}
