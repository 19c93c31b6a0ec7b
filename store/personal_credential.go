package store

import (
	"context"

	"github.com/google/uuid"
)

// PersonalCredential is a person's own account at a server: an OAuth connection or, with no grant type,
// a sealed set of headers. Its UserID is always set.
type PersonalCredential struct {
	ServerConnection
	ServerID    uuid.UUID
	HeaderNames []string
}

// IsKey reports whether the credential is headers that the person pasted.
func (c PersonalCredential) IsKey() bool { return c.GrantType == "" }

const personalCredentialColumns = connectionColumns + `, sealed, server_id, user_id, header_names`

// PersonalCredential finds a person's credential for a server.
func (tx *Tx) PersonalCredential(ctx context.Context, server, user uuid.UUID) (PersonalCredential, error) {
	return one[PersonalCredential](ctx, tx.conn, `
		SELECT `+personalCredentialColumns+` FROM personal_credentials WHERE org_id = $1 AND server_id = $2 AND user_id = $3`, tx.org, server, user)
}

// CreatePersonalCredential adds one for a person who has none for that server.
func (tx *Tx) CreatePersonalCredential(ctx context.Context, c PersonalCredential) error {
	return exec(ctx, tx.conn, `
		INSERT INTO personal_credentials (org_id, server_id, user_id, id, header_names, grant_type, issuer, resource, client_id, scopes, sealed, connected_by)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`,
		tx.org, c.ServerID, c.UserID, c.ID, orEmpty(c.HeaderNames), c.GrantType, c.Issuer, c.Resource, c.ClientID, orEmpty(c.Scopes), c.Sealed, c.ConnectedBy)
}
