package store

import (
	"context"

	"github.com/google/uuid"
)

// PersonalClient is the OAuth client with which people connect their own accounts at a server.
type PersonalClient struct {
	ID       uuid.UUID `json:"id"`
	Issuer   string    `json:"issuer"`
	ClientID string    `json:"client_id"`
	Scopes   []string  `json:"scopes" doc:"What people are asked for. If empty, those that the server asks for"`
	SetBy    string    `json:"set_by" doc:"Empty if Toolgate chose it at the first sign-in"`
	// Sealed is read only by [Tx.PersonalClient].
	Sealed []byte `json:"-"`
}

const personalClientColumns = `id, issuer, client_id, scopes, set_by`

// PersonalClient reads a server's client, with its sealed part.
func (tx *Tx) PersonalClient(ctx context.Context, server uuid.UUID) (PersonalClient, error) {
	return one[PersonalClient](ctx, tx.conn, `SELECT `+personalClientColumns+`, sealed FROM personal_clients WHERE org_id = $1 AND server_id = $2`, tx.org, server)
}

// ReplacePersonalClient sets or, with nil, removes a server's client.
func (tx *Tx) ReplacePersonalClient(ctx context.Context, server uuid.UUID, c *PersonalClient) error {
	if err := exec(ctx, tx.conn, `DELETE FROM personal_clients WHERE org_id = $1 AND server_id = $2`, tx.org, server); err != nil || c == nil {
		return err
	}
	return exec(ctx, tx.conn, `
		INSERT INTO personal_clients (org_id, server_id, `+personalClientColumns+`, sealed) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		tx.org, server, c.ID, c.Issuer, c.ClientID, orEmpty(c.Scopes), c.SetBy, c.Sealed)
}
