package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/google/uuid"
)

// Change is an entry in the change log.
type Change struct {
	ID         uuid.UUID       `json:"id"`
	At         time.Time       `json:"at"`
	ActorID    *uuid.UUID      `json:"actor_id"`
	Actor      string          `json:"actor"`
	Action     string          `json:"action"`
	TargetID   uuid.UUID       `json:"target_id"`
	TargetName string          `json:"target_name"`
	Before     json.RawMessage `json:"before"`
	After      json.RawMessage `json:"after"`
}

// RecordChange adds to the change log.
func (tx *Tx) RecordChange(ctx context.Context, c Change) error {
	return exec(ctx, tx.conn, `
		INSERT INTO changes (org_id, id, actor_id, actor, action, target_id, target_name, before, after)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		tx.org, NewID(), c.ActorID, c.Actor, c.Action, c.TargetID, c.TargetName, c.Before, c.After)
}
