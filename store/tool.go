package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
)

// ToolStatus is where a tool stands in review.
type ToolStatus string

// The values of [ToolStatus].
const (
	ToolAccepted ToolStatus = "accepted"
	ToolNew      ToolStatus = "new"
	ToolChanged  ToolStatus = "changed"
	ToolRemoved  ToolStatus = "removed"
)

// Tool is an entry in a server's catalogue.
type Tool struct {
	Name           string          `json:"name"`
	Definition     json.RawMessage `json:"definition" doc:"As the server last listed it"`
	Fingerprint    string          `json:"fingerprint"`
	Status         ToolStatus      `json:"status" enum:"accepted,new,changed,removed"`
	Paused         bool            `json:"paused"`
	FirstSeenAt    time.Time       `json:"first_seen_at"`
	SchemaWarnings []string        `json:"schema_warnings" db:"-" doc:"Why the input schema cannot check arguments, in whole or in part"`
}

const selectTools = `
	SELECT name, definition, fingerprint, status, paused, first_seen_at FROM tools WHERE org_id = $1 AND server_id = $2 `

// Tools lists a server's tools by name.
func (tx *Tx) Tools(ctx context.Context, server uuid.UUID, page Page) (List[Tool], error) {
	return paged(page, func(t Tool) string { return t.Name }, func(after string, limit int) ([]Tool, error) {
		return many[Tool](ctx, tx.conn, selectTools+`AND name > $3 ORDER BY name LIMIT $4`, tx.org, server, after, limit)
	})
}

// Catalogue returns all of a server's tools by name.
func (tx *Tx) Catalogue(ctx context.Context, server uuid.UUID) ([]Tool, error) {
	return many[Tool](ctx, tx.conn, selectTools+`ORDER BY name`, tx.org, server)
}

// Tool finds a tool by its exact name.
func (tx *Tx) Tool(ctx context.Context, server uuid.UUID, name string) (Tool, error) {
	return one[Tool](ctx, tx.conn, selectTools+`AND name = $3`, tx.org, server, name)
}

// SaveTools adds or overwrites tools, and raises the version by which nodes cache the catalogue.
func (tx *Tx) SaveTools(ctx context.Context, server uuid.UUID, tools ...Tool) error {
	batch := &pgx.Batch{}
	batch.Queue(`UPDATE servers SET catalogue_version = catalogue_version + 1 WHERE org_id = $1 AND id = $2`, tx.org, server)
	for _, t := range tools {
		batch.Queue(`
			INSERT INTO tools (org_id, server_id, name, definition, fingerprint, status, paused)
			VALUES ($1, $2, $3, $4, $5, $6, $7)
			ON CONFLICT (server_id, name) DO UPDATE SET definition = $4, fingerprint = $5, status = $6, paused = $7`,
			tx.org, server, t.Name, t.Definition, t.Fingerprint, t.Status, t.Paused)
	}
	return translate(tx.conn.SendBatch(ctx, batch).Close())
}
