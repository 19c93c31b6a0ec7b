package admit

import (
	"context"
	"encoding/json"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/gateway/internal/handle"
	"github.com/toolgate/toolgate/gateway/internal/shadow"
	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/judge"
	"github.com/toolgate/toolgate/internal/limit"
	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/store"
)

// Ticket is an admitted call, from its reservation to its outcome.
type Ticket struct {
	Call
	// Paid says where this call, or an earlier round of it, was charged.
	Paid handle.Payment
	// Answered says that the server's response has been seen.
	Answered bool

	calls   *Calls
	verdict judge.Verdict
	logID   uuid.UUID
	// row is set from the reservation until the outcome is recorded.
	row    *store.Decision
	masked store.Masked
	result json.RawMessage
	shadow *shadow.Call
	// approval is the call's request for one, if it needed it.
	approval      uuid.UUID
	spentApproval bool
	// claim is the value by which the call holds its JSON-RPC id.
	claim string
}

// AsksForWork reports whether the call waits for a tool, a prompt or a resource.
func (t *Ticket) AsksForWork() bool {
	return t.IsRequest() && (t.Logged() || t.Method == mcp.MethodTaskResult)
}

// MaskedArguments returns the arguments that the server gets, or nil if they are the call's own.
func (t *Ticket) MaskedArguments() mcp.Value { return t.verdict.Masked }

// Finish ends a call: it gives back what the outcome earns, and records the call. Only the first
// outcome counts.
func (t *Ticket) Finish(outcome store.Outcome) {
	neverLeft := outcome == store.OutcomeUnreachable
	if neverLeft {
		t.restoreApproval()
	}
	if neverLeft || t.Answered {
		t.releaseID()
	}
	if t.row == nil {
		return
	}
	finished := *t.row
	finished.Outcome, finished.Result, t.row = outcome, t.result, nil
	if t.masked != (store.Masked{}) {
		finished.Masked = new(t.masked)
	}
	t.refund(&finished)
	admitter := t.calls.admitter
	t.observe(&finished, finished.Outcome)
	outcome = finished.Outcome
	admitter.Recorder.RecordFinish(&finished)
	if t.shadow != nil {
		admitter.Shadows.Finish(t.shadow, outcome)
	}
}

func (t *Ticket) restoreApproval() {
	if calls := t.calls; t.spentApproval {
		t.spentApproval = false
		if err := calls.admitter.Approvals.Restore(calls.ctx, calls.Caller.OrgID, t.approval); err != nil {
			calls.admitter.warn(calls.ctx, "the approval of a call that never left stays spent", err)
		}
	}
}

// refund gives back the charges that the row's outcome earns, and says so in the row.
func (t *Ticket) refund(row *store.Decision) {
	kept, refunded := t.verdict.SplitCharges(row.Outcome)
	if len(refunded) > 0 && row.Outcome != store.OutcomeUnreachable {
		if cancelled, err := t.wasCancelled(); cancelled {
			row.Outcome, refunded = store.OutcomeCancelled, nil
		} else if err != nil || t.sharesID() {
			refunded = nil // in doubt, the charge stays
		}
	}
	switch paid := t.Paid; {
	case len(refunded) == 0 || paid.At == 0:
	case paid.Call == row.ID:
		t.returnCharges(refunded)
		row.Charges = audit.Charges(kept, 1)
	case row.Outcome != store.OutcomeUnreachable && paid.Policy == *row.PolicyID && paid.PolicyVersion == t.rulesVersion():
		// An earlier round paid, and under the same policy it paid the same.
		t.returnCharges(refunded)
		row.Charges = audit.Charges(refunded, -1)
	}
}

// rulesVersion is the policy's version, with the guardrails' above it. It fits a JSON number.
func (t *Ticket) rulesVersion() int64 {
	caller := t.calls.Caller
	return int64(*caller.PolicyVersion) ^ int64(caller.Policies.Revision()>>32)<<20
}

// returnCharges runs before the reply leaves, so that a retry finds the room.
func (t *Ticket) returnCharges(charges []limit.Charge) {
	admitter, org, call := t.calls.admitter, t.calls.Caller.OrgID, t.Paid.Call
	at, tried := time.UnixMicro(t.Paid.At), time.Now()
	err := admitter.Counters.Refund(context.Background(), org, call, at, charges, 0)
	if err == nil {
		return
	}
	queued := admitter.retries.add(org, func(ctx context.Context) error {
		return admitter.Counters.Refund(ctx, org, call, at, charges, time.Since(tried))
	})
	if !queued {
		admitter.warn(t.calls.ctx, "too many refunds wait for Redis, so a charge stays", err)
	}
}
