package store

import (
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
)

// SealedTable is a table with a column "sealed". Its methods' callers are the operator's commands,
// so they work as the database's owner, across organisations.
type SealedTable struct {
	Name string
	// id leads an index, columns are the others that a value is bound to, and idle is when it may be replaced.
	id, columns, idle string
}

// The tables that hold sealed values.
var (
	SealedCredentials = SealedTable{"credentials", "id", "server_id, grant_id,", "true"}
	// A renewal writes its new tokens only over the value that it read, so that must stay until it ends.
	SealedConnections = SealedTable{"server_connections", "id", "server_id,", "(locked_until IS NULL OR locked_until < now())"}
	SealedPersonal    = SealedTable{"personal_credentials", "id", "server_id, user_id,", SealedConnections.idle}
	SealedClients     = SealedTable{"personal_clients", "id", "server_id,", "true"}
	SealedSignIns     = SealedTable{"server_sign_ins", "server_id", "server_id, user_id, state_hash,", "true"}
	SealedWebhooks    = SealedTable{"webhooks", "id", "", "true"}
	SealedProviders   = SealedTable{"identity_providers", "org_id", "", "true"}
	SealedChecks      = SealedTable{"guardrails", "id", "", "true"}
	SealedApprovals   = SealedTable{"approvals", "id", "", "true"}
)

// SealedValue is a sealed value, with those of the ids that its table binds it to.
type SealedValue struct {
	OrgID, ID, ServerID, UserID uuid.UUID
	GrantID                     *uuid.UUID
	StateHash, Sealed           []byte
}

// SealedUnderOtherKeys returns the next few values, by id, that do not start with header.
func (db *DB) SealedUnderOtherKeys(ctx context.Context, table SealedTable, header []byte, after uuid.UUID) (values []SealedValue, _ error) {
	err := pgx.BeginFunc(ctx, db.pool, func(conn pgx.Tx) (err error) {
		values, err = many[SealedValue](ctx, conn, `
			SELECT org_id, `+table.id+` AS id, `+table.columns+` sealed FROM `+table.Name+`
			WHERE `+table.id+` > $1 AND substring(sealed FOR length($2::bytea)) <> $2
			ORDER BY `+table.id+` FETCH FIRST 100 ROWS WITH TIES`, after, header)
		return err
	})
	return values, err
}

// ReplaceSealed swaps a value for the same under another key. It returns [ErrNotFound] if the value
// has changed since it was read, or is about to.
func (db *DB) ReplaceSealed(ctx context.Context, table SealedTable, old SealedValue, sealed []byte) error {
	return pgx.BeginFunc(ctx, db.pool, func(conn pgx.Tx) error {
		return execOne(ctx, conn, `UPDATE `+table.Name+` SET sealed = $3 WHERE `+table.id+` = $1 AND sealed = $2 AND `+table.idle, old.ID, old.Sealed, sealed)
	})
}
