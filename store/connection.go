package store

import (
	"context"
	"time"

	"github.com/google/uuid"
)

// ServerConnection is Toolgate's OAuth authorisation at a server. Connecting again makes a new one.
type ServerConnection struct {
	ID           uuid.UUID `json:"id"`
	Status       string    `json:"status" enum:"connected,lost"`
	StatusDetail string    `json:"status_detail" doc:"Why the authorisation was lost"`
	GrantType    string    `json:"grant_type" enum:"authorization_code,client_credentials"`
	Issuer       string    `json:"issuer"`
	Resource     string    `json:"resource"`
	ClientID     string    `json:"client_id"`
	Scopes       []string  `json:"scopes"`
	WantedScopes []string  `json:"wanted_scopes" doc:"Further scopes that the server has asked for. Connecting again requests them"`
	ConnectedBy  string    `json:"connected_by"`
	CreatedAt    time.Time `json:"created_at"`
	// UserID is set if the connection is a person's own.
	UserID *uuid.UUID `json:"-"`
	// Sealed holds the client and its tokens. Only [Tx.ServerConnection] reads it.
	Sealed []byte `json:"-"`
}

// Lost reports whether someone has to connect again.
func (c *ServerConnection) Lost() bool { return c != nil && c.Status == "lost" }

const connectionColumns = `id, status, status_detail, grant_type, issuer, resource, client_id, scopes, wanted_scopes, connected_by, created_at`

func (c ServerConnection) table() string {
	if c.UserID != nil {
		return "personal_credentials"
	}
	return "server_connections"
}

// ServerConnection reads a connection again, with its sealed part. Only its ID and UserID need be set.
func (tx *Tx) ServerConnection(ctx context.Context, c ServerConnection) (ServerConnection, error) {
	now, err := one[ServerConnection](ctx, tx.conn, `SELECT `+connectionColumns+`, sealed FROM `+c.table()+` WHERE org_id = $1 AND id = $2`, tx.org, c.ID)
	now.UserID = c.UserID
	return now, err
}

// CreateServerConnection connects a server that has no connection.
func (tx *Tx) CreateServerConnection(ctx context.Context, server uuid.UUID, c ServerConnection) error {
	if err := tx.ClearFailure(ctx, server); err != nil {
		return err
	}
	return exec(ctx, tx.conn, `
		INSERT INTO server_connections (org_id, server_id, id, grant_type, issuer, resource, client_id, scopes, sealed, connected_by)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`,
		tx.org, server, c.ID, c.GrantType, c.Issuer, c.Resource, c.ClientID, orEmpty(c.Scopes), c.Sealed, c.ConnectedBy)
}

// DeleteServerConnection removes a server's connection and the sign-ins that have begun.
func (tx *Tx) DeleteServerConnection(ctx context.Context, server uuid.UUID) error {
	return exec(ctx, tx.conn, `
		WITH begun AS (DELETE FROM server_sign_ins WHERE org_id = $1 AND server_id = $2)
		DELETE FROM server_connections WHERE org_id = $1 AND server_id = $2`, tx.org, server)
}

// LockServerConnection takes the right to renew c's tokens, or returns [ErrNotFound] if another node
// has it or has used it since c was read. The lock outlives the transaction, so that a slow
// authorisation server holds none of the Postgres connections that all tenants share.
func (tx *Tx) LockServerConnection(ctx context.Context, c ServerConnection, limit time.Duration) error {
	return execOne(ctx, tx.conn, `
		UPDATE `+c.table()+` SET locked_until = now() + $4
		WHERE org_id = $1 AND id = $2 AND sealed = $3 AND status = 'connected' AND (locked_until IS NULL OR locked_until < now())`,
		tx.org, c.ID, c.Sealed, limit)
}

// UnlockServerConnection writes how a renewal of the sealed value went, unless that has been replaced.
func (tx *Tx) UnlockServerConnection(ctx context.Context, c ServerConnection, renewed []byte) error {
	return exec(ctx, tx.conn, `
		UPDATE `+c.table()+` SET locked_until = NULL, sealed = $4, status = $5, status_detail = $6
		WHERE org_id = $1 AND id = $2 AND sealed = $3`, tx.org, c.ID, c.Sealed, renewed, c.Status, c.StatusDetail)
}

// AddWantedScopes notes scopes that the server has asked for and the connection lacks, up to 50.
func (tx *Tx) AddWantedScopes(ctx context.Context, c ServerConnection, scopes []string) error {
	return exec(ctx, tx.conn, `
		UPDATE `+c.table()+` SET wanted_scopes = ARRAY(SELECT unnest(wanted_scopes || $3::text[]) EXCEPT SELECT unnest(scopes) ORDER BY 1 LIMIT 50)
		WHERE org_id = $1 AND id = $2`, tx.org, c.ID, scopes)
}

// SetOAuthIssuer notes the authorisation server that a server asks for, or that it asks for none.
func (tx *Tx) SetOAuthIssuer(ctx context.Context, server uuid.UUID, issuer string) error {
	return exec(ctx, tx.conn, `UPDATE servers SET oauth_issuer = $3 WHERE org_id = $1 AND id = $2 AND oauth_issuer <> $3`, tx.org, server, issuer)
}

// ServerSignIn is a connection that waits for a person to sign in.
type ServerSignIn struct {
	ServerID, UserID  uuid.UUID
	StateHash, Sealed []byte
}

// BeginServerSignIn saves a sign-in in place of the person's last one for that server.
func (tx *Tx) BeginServerSignIn(ctx context.Context, s ServerSignIn, lifetime time.Duration) error {
	return exec(ctx, tx.conn, `
		INSERT INTO server_sign_ins (org_id, server_id, user_id, state_hash, sealed, expires_at) VALUES ($1, $2, $3, $4, $5, now() + $6)
		ON CONFLICT (server_id, user_id) DO UPDATE SET state_hash = $4, sealed = $5, expires_at = now() + $6, browser_hash = NULL`,
		tx.org, s.ServerID, s.UserID, s.StateHash, s.Sealed, lifetime)
}

// BindServerSignIn ties a person's sign-in to the first browser that opens it.
func (tx *Tx) BindServerSignIn(ctx context.Context, user uuid.UUID, stateHash, browserHash []byte) (ServerSignIn, error) {
	return one[ServerSignIn](ctx, tx.conn, `
		UPDATE server_sign_ins SET browser_hash = $4
		WHERE org_id = $1 AND user_id = $2 AND state_hash = $3 AND coalesce(browser_hash, $4) = $4 AND expires_at > now()
		RETURNING server_id, user_id, state_hash, sealed`, tx.org, user, stateHash, browserHash)
}

// TakeServerSignIn uses up a sign-in.
func (tx *Tx) TakeServerSignIn(ctx context.Context, user uuid.UUID, stateHash, browserHash []byte) (ServerSignIn, error) {
	return one[ServerSignIn](ctx, tx.conn, `
		DELETE FROM server_sign_ins WHERE org_id = $1 AND user_id = $2 AND state_hash = $3 AND browser_hash = $4 AND expires_at > now()
		RETURNING server_id, user_id, state_hash, sealed`, tx.org, user, stateHash, browserHash)
}
