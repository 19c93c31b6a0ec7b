package audit

import (
	"context"
	"encoding/json"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/store"
)

// writeRows writes rows of the log, and returns how many of them need no further attempt.
func (r *Recorder) writeRows(ctx context.Context, db *store.DB, rows []*store.Decision) (done int, _ error) {
	write := func(rows []*store.Decision) error {
		ctx, cancel := context.WithTimeout(ctx, writeTimeout)
		defer cancel()
		return db.RecordDecisions(ctx, dedupe(rows))
	}
	return store.WriteBatch(rows, write, func(row *store.Decision, cause error) error {
		// The charges and marks are given up last, since a rebuild of Redis needs them.
		reduced, lost := withoutContent(*row), "its arguments and message"
		err := write([]*store.Decision{&reduced})
		if store.IsRejection(err) {
			reduced.Charges, reduced.Marks, lost = nil, nil, "its arguments, message, charges and marks"
			err = write([]*store.Decision{&reduced})
		}
		if store.IsRejection(err) {
			err, lost = nil, "all of it"
		}
		if err == nil {
			r.log.Error("Postgres rejects a row of the decision log", "lost", lost, "error", cause, "org", row.OrgID,
				"decision", row.ID, "grant", row.GrantID, "code", row.Code, "outcome", row.Outcome, "count", row.Count)
		}
		return err
	})
}

// withoutContent drops or cleans all of a row that a client, a server or a policy's author wrote.
func withoutContent(row store.Decision) store.Decision {
	row.Arguments, row.Result, row.Message = json.RawMessage(`"not stored"`), nil, "This entry could not be stored whole."
	for _, text := range []*string{&row.Method, &row.Tool, &row.Rule, &row.Session, &row.ClientIP, &row.TraceID} {
		*text = store.CleanText(*text, mcp.MaxToolName)
	}
	return row
}

// dedupe keeps the last row of a call that is in the batch both as running and as finished.
func dedupe(batch []*store.Decision) []*store.Decision {
	rows := make([]*store.Decision, 0, len(batch))
	running := map[uuid.UUID]int{}
	for _, row := range batch {
		if at, ok := running[row.ID]; ok {
			rows[at] = row
			continue
		}
		if row.Outcome == store.OutcomeRunning {
			running[row.ID] = len(rows)
		}
		rows = append(rows, row)
	}
	return rows
}
