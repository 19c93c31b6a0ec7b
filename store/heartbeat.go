package store

import (
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// SeparatePool returns a handle with a few connections of its own, opened as they are needed. It is for
// work that the holders of all the others may be waiting for. Close it too.
func (db *DB) SeparatePool(connections int32) *DB {
	config := db.pool.Config()
	config.MaxConns, config.MinConns, config.MinIdleConns = connections, 0, 0
	pool, _ := pgxpool.NewWithConfig(context.Background(), config) // only a size below 1 is refused
	return withPool(pool, db.info)
}

// Heartbeat keeps a node registered as one that may hold unwritten decisions. It notes the last
// round that the node has flushed for, and returns the last that was started.
func (db *DB) Heartbeat(ctx context.Context, node uuid.UUID, flushed int64) (int64, error) {
	return db.round(ctx, `SELECT register_node($1, $2)`, node, flushed)
}

// DeregisterNode removes a node's registration.
func (db *DB) DeregisterNode(ctx context.Context, node uuid.UUID) error {
	return db.inRestrictedTx(ctx, uuid.Nil, uuid.Nil, func(conn pgx.Tx) error { return exec(ctx, conn, `SELECT check_out($1)`, node) })
}

// StartFlushRound asks every registered node to write all that it holds.
func (db *DB) StartFlushRound(ctx context.Context) (int64, error) {
	return db.round(ctx, `SELECT start_flush_round()`)
}

// FlushedRound returns the last round that every registered node has flushed for.
func (db *DB) FlushedRound(ctx context.Context) (int64, error) {
	return db.round(ctx, `SELECT flushed_round()`)
}

func (db *DB) round(ctx context.Context, sql string, args ...any) (int64, error) {
	return asAccount(ctx, db, uuid.Nil, func(conn pgx.Tx) (int64, error) { return scalar[int64](ctx, conn, sql, args...) })
}

// OutdatedNodeIsLive reports whether a node of schema 17 was at work in the last ten seconds.
func (tx *Tx) OutdatedNodeIsLive(ctx context.Context) (bool, error) {
	return scalar[bool](ctx, tx.conn, `SELECT outdated_node_is_live()`)
}
