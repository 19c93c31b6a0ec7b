package control

import (
	"context"

	"github.com/toolgate/toolgate/store"
)

// refuseDuringUpgrade keeps a feature off while a node of the release before is live, which would
// ignore it or could not read it. The feature's name begins a sentence.
func refuseDuringUpgrade(ctx context.Context, tx *store.Tx, feature string) error {
	live, err := tx.OutdatedNodeIsLive(ctx)
	if live {
		return refuse(Conflict, "%s cannot be used while a node of an earlier release is running. Finish the upgrade, wait ten seconds, and try again.", feature)
	}
	return err
}
