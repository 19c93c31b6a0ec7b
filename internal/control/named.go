package control

import (
	"context"
	"errors"
	"slices"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/store"
)

// maxNamed is the most servers or groups that a webhook or a guardrail can name.
const maxNamed = 500

// chooseServers finds servers by id or slug. One that was chosen before may have been deleted since.
func chooseServers(ctx context.Context, tx *store.Tx, before []uuid.UUID, asked []string) ([]uuid.UUID, error) {
	return chooseNamed("server", before, asked, func(ref string) (uuid.UUID, error) {
		server, err := tx.Server(ctx, ref)
		return server.ID, err
	})
}

func chooseNamed(what string, before []uuid.UUID, asked []string, find func(ref string) (uuid.UUID, error)) (chosen []uuid.UUID, _ error) {
	if len(asked) > maxNamed {
		return nil, invalid(what+"_ids", "At most %d %ss can be named. Name none to mean all.", maxNamed, what)
	}
	for _, ref := range asked {
		id, err := uuid.Parse(ref)
		if err != nil || !slices.Contains(before, id) {
			if id, err = find(ref); errors.Is(err, store.ErrNotFound) {
				return nil, invalid(what+"_ids", "The organisation has no %s %q.", what, store.CleanText(ref, maxNameLength))
			} else if err != nil {
				return nil, err
			}
		}
		if !slices.Contains(chosen, id) {
			chosen = append(chosen, id)
		}
	}
	return chosen, nil
}
