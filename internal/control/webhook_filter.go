package control

import (
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/webhook"
	"github.com/toolgate/toolgate/store"
)

// chooseEvents returns the events that a webhook is to hear of.
func chooseEvents(ctx context.Context, tx *store.Tx, before []string, asked *[]string) ([]string, error) {
	if asked == nil {
		return before, nil
	}
	for _, event := range *asked {
		if !slices.Contains(webhook.EventTypes, event) {
			return nil, invalid("events", "Choose among these events, or none for all: %s.", strings.Join(webhook.EventTypes, ", "))
		}
	}
	if len(*asked) == 0 && len(before) > 0 {
		return nil, refuseDuringUpgrade(ctx, tx, "An empty list of events")
	}
	return slices.Compact(slices.Sorted(slices.Values(*asked))), nil
}

// chooseWebhookServers returns the servers that a webhook is to hear of. One that has been deleted may stay.
func chooseWebhookServers(ctx context.Context, tx *store.Tx, before []uuid.UUID, asked *[]string) ([]uuid.UUID, error) {
	if asked == nil {
		return before, nil
	}
	chosen, err := chooseServers(ctx, tx, before, *asked)
	if err != nil {
		return nil, err
	}
	if len(chosen) == 0 || slices.Equal(chosen, before) {
		return chosen, nil
	}
	return chosen, refuseDuringUpgrade(ctx, tx, "A webhook's list of servers")
}
