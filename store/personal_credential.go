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
	// ReadsCatalogue is an admin's leave to list the server's tools with it.
	ReadsCatalogue bool
}

// IsKey reports whether the credential is headers that the person pasted.
func (c PersonalCredential) IsKey() bool { return c.GrantType == "" }

const personalCredentialColumns = connectionColumns + `, sealed, server_id, user_id, header_names, reads_catalogue`

// PersonalCredential finds a person's credential for a server.
func (tx *Tx) PersonalCredential(ctx context.Context, server, user uuid.UUID) (PersonalCredential, error) {
	return one[PersonalCredential](ctx, tx.conn, `
		SELECT `+personalCredentialColumns+` FROM personal_credentials WHERE org_id = $1 AND server_id = $2 AND user_id = $3`, tx.org, server, user)
}

// CreatePersonalCredential adds one for a person who has none for that server.
func (tx *Tx) CreatePersonalCredential(ctx context.Context, c PersonalCredential) error {
	return exec(ctx, tx.conn, `
		INSERT INTO personal_credentials (org_id, server_id, user_id, id, header_names, grant_type, issuer, resource, client_id, scopes, sealed, connected_by, reads_catalogue)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)`,
		tx.org, c.ServerID, c.UserID, c.ID, orEmpty(c.HeaderNames), c.GrantType, c.Issuer, c.Resource, c.ClientID, orEmpty(c.Scopes), c.Sealed, c.ConnectedBy,
		c.ReadsCatalogue)
}

// CatalogueCredential finds the credential that an admin has lent for reading a server's catalogue.
func (tx *Tx) CatalogueCredential(ctx context.Context, server uuid.UUID) (PersonalCredential, error) {
	return one[PersonalCredential](ctx, tx.conn, `
		SELECT `+personalCredentialColumns+` FROM personal_credentials WHERE org_id = $1 AND server_id = $2 AND reads_catalogue`, tx.org, server)
}

// SetCatalogueReader has a server's catalogue read with this person's credential or, with nil, nobody's.
func (tx *Tx) SetCatalogueReader(ctx context.Context, server uuid.UUID, user *uuid.UUID) error {
	const update = `UPDATE personal_credentials SET reads_catalogue = $3 WHERE org_id = $1 AND server_id = $2 AND `
	if err := exec(ctx, tx.conn, update+`reads_catalogue`, tx.org, server, false); err != nil || user == nil {
		return err
	}
	return execOne(ctx, tx.conn, update+`user_id = $4`, tx.org, server, true, user)
}

// EndCatalogueReading stops every catalogue being read with a person's credentials.
func (tx *Tx) EndCatalogueReading(ctx context.Context, user uuid.UUID) error {
	return exec(ctx, tx.conn, `UPDATE personal_credentials SET reads_catalogue = false WHERE org_id = $1 AND user_id = $2 AND reads_catalogue`, tx.org, user)
}

// DeletedConnection is a person's OAuth connection, with how its server was reached when it was deleted.
type DeletedConnection struct {
	PersonalCredential
	OrgSlug, URL, CACertificate string
}

// Bytes is roughly how much memory it takes.
func (c DeletedConnection) Bytes() int {
	return 500 + len(c.Sealed) + len(c.URL) + len(c.CACertificate)
}

// maxDeletedBytes bounds the connections that one deletion reads back.
const maxDeletedBytes = 16 << 20

// PersonalFilter chooses personal credentials. A nil field matches all.
type PersonalFilter struct {
	ServerID *uuid.UUID
	UserIDs  []uuid.UUID
	// SpareClient names a client whose connections are left out of [Tx.DeletedConnections].
	SpareClient string
}

// DeletePersonalCredentials removes credentials, and the sign-ins that the same people have begun there.
func (tx *Tx) DeletePersonalCredentials(ctx context.Context, f PersonalFilter) error {
	const matching = ` WHERE org_id = $1 AND ($2::uuid IS NULL OR server_id = $2) AND ($3::uuid[] IS NULL OR user_id = ANY ($3))`
	deleted, err := many[DeletedConnection](ctx, tx.conn, `
		WITH begun AS (DELETE FROM server_sign_ins`+matching+`), gone AS (DELETE FROM personal_credentials`+matching+` RETURNING *)
		SELECT id, server_id, user_id, grant_type, sealed, org_slug, url, ca_certificate FROM (
			SELECT c.id, c.server_id, c.user_id, c.grant_type, c.sealed, o.slug AS org_slug, s.url, s.ca_certificate,
				sum(500 + length(c.sealed) + length(s.url) + length(s.ca_certificate)) OVER (ORDER BY c.id) AS bytes
			FROM gone c JOIN servers s ON s.id = c.server_id JOIN organisations o ON o.id = c.org_id
			WHERE c.grant_type <> '' AND c.status = 'connected' AND c.client_id <> $4) live
		WHERE bytes <= $5`, tx.org, f.ServerID, f.UserIDs, f.SpareClient, maxDeletedBytes)
	tx.deleted = append(tx.deleted, deleted...)
	return err
}

// DeletedConnections are to be revoked once the transaction has committed.
func (tx *Tx) DeletedConnections() []DeletedConnection { return tx.deleted }
