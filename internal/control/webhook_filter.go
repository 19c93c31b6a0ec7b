package control

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/webhook"
	"github.com/toolgate/toolgate/store"
)

const maxWebhookServers = 500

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
func chooseWebhookServers(ctx context.Context, tx *store.Tx, before []uuid.UUID, asked *[]string) (chosen []uuid.UUID, _ error) {
	if asked == nil {
		return before, nil
	}
	if len(*asked) > maxWebhookServers {
		return nil, invalid("server_ids", "A webhook can name %d servers. Name none to hear of all.", maxWebhookServers)
	}
	for _, ref := range *asked {
		id, err := uuid.Parse(ref)
		if err != nil || !slices.Contains(before, id) {
			server, err := tx.Server(ctx, ref)
			if errors.Is(err, store.ErrNotFound) {
				return nil, invalid("server_ids", "The organisation has no server %q.", store.CleanText(ref, maxNameLength))
			} else if err != nil {
				return nil, err
			}
			id = server.ID
		}
		if !slices.Contains(chosen, id) {
			chosen = append(chosen, id)
		}
	}
	if len(chosen) == 0 || slices.Equal(chosen, before) {
		return chosen, nil
	}
	return chosen, refuseDuringUpgrade(ctx, tx, "A webhook's list of servers")
}
