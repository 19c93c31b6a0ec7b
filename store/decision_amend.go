package store

import (
	"context"
	"encoding/json"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/redact"
)

// Masked counts what a policy masked in transit.
type Masked struct {
	Arguments redact.Count `json:"arguments,omitzero"`
	Results   redact.Count `json:"results,omitzero"`
}

func (m *Masked) stored() json.RawMessage {
	if m == nil {
		return nil
	}
	text, _ := json.Marshal(m) // integers always encode
	return text
}

// Amendment adds to a call's row after its own request has ended.
type Amendment struct {
	OrgID, ID uuid.UUID
	// Outcome, if set, replaces one that says the result was not seen.
	Outcome Outcome
	Masked  redact.Count
	// Result, if set, is kept unless the row has one.
	Result json.RawMessage
}

// Amend changes a row, and reports whether it was there and had ended.
func (tx *Tx) Amend(ctx context.Context, a Amendment) (bool, error) {
	return scalar[bool](ctx, tx.conn, `SELECT amend_decision($1, $2, $3, $4, $5, $6) IS TRUE`,
		DecisionTime(a.ID), a.ID, string(a.Outcome), a.Masked.Secrets, a.Masked.PII, a.Result)
}
