package store

import (
	"context"

	"github.com/google/uuid"
)

// Credential is a sealed set of headers for a server. It is one grant's if GrantID is set.
// It is replaced, never edited, so its id can key a connection pool.
type Credential struct {
	ID          uuid.UUID
	ServerID    uuid.UUID
	GrantID     *uuid.UUID
	HeaderNames []string
	Sealed      []byte
}

// Credentials returns the server's own credential and then the grant's, where they exist.
func (tx *Tx) Credentials(ctx context.Context, server uuid.UUID, grant *uuid.UUID) ([]Credential, error) {
	return many[Credential](ctx, tx.conn, `
		SELECT id, server_id, grant_id, header_names, sealed FROM credentials
		WHERE org_id = $1 AND server_id = $2 AND (grant_id IS NULL OR grant_id = $3)
		ORDER BY grant_id NULLS FIRST`, tx.org, server, grant)
}

// CreateCredential adds a credential.
func (tx *Tx) CreateCredential(ctx context.Context, c Credential) error {
	return exec(ctx, tx.conn, `
		INSERT INTO credentials (org_id, id, server_id, grant_id, header_names, sealed) VALUES ($1, $2, $3, $4, $5, $6)`,
		tx.org, c.ID, c.ServerID, c.GrantID, c.HeaderNames, c.Sealed)
}

// DeleteCredential removes a grant's credential or, with no grant, the server's own.
func (tx *Tx) DeleteCredential(ctx context.Context, server uuid.UUID, grant *uuid.UUID) error {
	return exec(ctx, tx.conn, `
		DELETE FROM credentials WHERE org_id = $1 AND server_id = $2 AND grant_id IS NOT DISTINCT FROM $3`, tx.org, server, grant)
}

// DeleteAllCredentials removes a server's credential and those of all its grants.
func (tx *Tx) DeleteAllCredentials(ctx context.Context, server uuid.UUID) error {
	return exec(ctx, tx.conn, `DELETE FROM credentials WHERE org_id = $1 AND server_id = $2`, tx.org, server)
}
