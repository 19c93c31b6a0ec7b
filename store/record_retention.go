package store

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
)

// PurgeLogs erases the organisation's decisions and changes. It fails unless the organisation has
// been deleted.
func (tx *Tx) PurgeLogs(ctx context.Context) error { return exec(ctx, tx.conn, `SELECT purge_logs()`) }

// maintain works as the database's owner, across organisations.
func (db *DB) maintain(ctx context.Context, sql string, args ...any) error {
	return pgx.BeginFunc(ctx, db.pool, func(conn pgx.Tx) error { return exec(ctx, conn, sql, args...) })
}

// CreateDecisionPartition gives the week of a moment its own partition of the decision log.
func (db *DB) CreateDecisionPartition(ctx context.Context, moment time.Time) error {
	return db.maintain(ctx, `SELECT open_decision_week($1)`, moment)
}

// ExpireRecords drops old deliveries and requests for approval, what has lapsed in the ledger, the logs
// of deleted organisations, and the weeks of decisions that ended more than retentionDays ago. With
// 0 days, those are kept for ever.
func (db *DB) ExpireRecords(ctx context.Context, retentionDays int) error {
	var deleted []uuid.UUID
	err := db.pool.QueryRow(ctx, `SELECT array(SELECT deleted_orgs_with_logs())`).Scan(&deleted)
	for _, org := range deleted {
		err = errors.Join(err, db.InOrg(ctx, org, func(tx *Tx) error { return tx.PurgeLogs(ctx) }))
	}
	if retentionDays > 0 {
		err = errors.Join(err, db.maintain(ctx, `SELECT expire_decisions($1)`, retentionDays), db.maintain(ctx, `SELECT expire_shadows($1)`, retentionDays))
	}
	return errors.Join(err, db.maintain(ctx, `SELECT expire_deliveries()`), db.maintain(ctx, `SELECT expire_ledger()`),
		db.maintain(ctx, `SELECT expire_logged_people($1)`, retentionDays),
		db.maintain(ctx, `DELETE FROM approvals WHERE expires_at < now() - interval '30 days'`))
}
