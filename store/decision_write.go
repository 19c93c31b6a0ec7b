package store

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"
)

const (
	// A plan made for particular arrays would copy them.
	prepareToRecord = `SELECT set_config('role', 'pg_database_owner', true), set_config('plan_cache_mode', 'force_generic_plan', true)`
	recordDecisions = `SELECT record_decisions($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13,
		$14, $15, $16, $17, $18, $19, $20, $21, $22, $23, $24, $25, $26, $27, $28, $29, $30, $31, $32)`
)

// RecordDecisions writes calls of any organisations in one transaction. Writing a call again is
// harmless, and gives it its outcome if it had none. A call may appear once in rows.
func (db *DB) RecordDecisions(ctx context.Context, rows []*Decision) error {
	if len(rows) == 0 {
		return nil
	}
	// In the order of the indexes, and in one order on two nodes that write the same calls.
	rows = slices.Clone(rows)
	slices.SortFunc(rows, func(a, b *Decision) int {
		if a.OrgID != b.OrgID {
			return bytes.Compare(a.OrgID[:], b.OrgID[:])
		}
		return bytes.Compare(a.ID[:], b.ID[:])
	})
	conn, err := db.pool.Acquire(ctx)
	if err != nil {
		return translate(err)
	}
	defer conn.Release()
	columns := decisionColumns(rows)
	defer columns.release()

	// The commit travels with the rows, so a node that freezes holds no locks.
	wire := conn.Conn().PgConn()
	pipeline := wire.StartPipeline(ctx)
	wire.Frontend().Send(bufferGrowth{bytes: len(columns.buffer) + 1024})
	pipeline.SendQueryParams(prepareToRecord, nil, nil, nil, nil)
	pipeline.SendQueryParams(recordDecisions, columns.each(), nil, []int16{pgx.BinaryFormatCode}, nil)
	return translate(cmp.Or(pipeline.Sync(), pipeline.Close()))
}

// bufferGrowth is a message of no bytes that enlarges the connection's buffer, which would otherwise be
// copied again for each array that it takes.
type bufferGrowth struct {
	pgproto3.FrontendMessage
	bytes int
}

func (r bufferGrowth) Encode(buffer []byte) ([]byte, error) { return slices.Grow(buffer, r.bytes), nil }

func decisionColumns(rows []*Decision) *arrays {
	a := arraysOf(rows)
	a.uuids(func(d *Decision) *uuid.UUID { return &d.OrgID })
	a.times(func(d *Decision) *time.Time { return &d.At })
	a.uuids(func(d *Decision) *uuid.UUID { return &d.ID })
	a.uuids(func(d *Decision) *uuid.UUID { return &d.ServerID })
	a.uuids(func(d *Decision) *uuid.UUID { return &d.AgentID })
	a.uuids(func(d *Decision) *uuid.UUID { return &d.GrantID })
	a.uuids(func(d *Decision) *uuid.UUID { return d.PolicyID })
	a.integers(func(d *Decision) *int { return d.PolicyVersion })
	a.texts(func(d *Decision) string { return d.Method })
	a.texts(func(d *Decision) string { return d.Tool })
	a.documents(func(d *Decision) []byte { return d.Arguments })
	a.texts(func(d *Decision) string { return d.Decision })
	a.texts(func(d *Decision) string { return d.Code })
	a.texts(func(d *Decision) string { return d.Rule })
	a.texts(func(d *Decision) string { return d.Message })
	a.uuids(func(d *Decision) *uuid.UUID { return d.ApprovalID })
	a.texts(func(d *Decision) string { return d.Session })
	a.texts(func(d *Decision) string { return d.ClientIP })
	a.texts(func(d *Decision) string { return d.TraceID })
	a.texts(func(d *Decision) string { return string(d.Outcome) })
	a.integers(func(d *Decision) *int { return &d.DurationMS })
	a.integers(func(d *Decision) *int { return &d.Count })
	a.documents(func(d *Decision) []byte { return d.Charges })
	a.times(func(d *Decision) *time.Time { return d.ChargedAt })
	a.documents(func(d *Decision) []byte { return d.Marks })
	a.documents(func(d *Decision) []byte { return d.Masked.stored() })
	a.uuids(func(d *Decision) *uuid.UUID { return d.UserID })
	a.names(func(d *Decision) string { return d.UserEmail })
	a.names(func(d *Decision) string { return d.AgentName })
	a.names(func(d *Decision) string { return d.GrantName })
	a.uuids(func(d *Decision) *uuid.UUID { return d.GuardrailID })
	a.documents(func(d *Decision) []byte { return d.Result })
	return a
}
