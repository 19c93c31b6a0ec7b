package admit

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/gateway/internal/handle"
	"github.com/toolgate/toolgate/gateway/internal/shadow"
	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/fair"
	"github.com/toolgate/toolgate/internal/judge"
	"github.com/toolgate/toolgate/internal/limit"
	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
)

// A continuation's nonce must be kept until it expires, or the call could go on twice for one charge.
var spentContinuations = limit.Keyspace{Prefix: "continued", Max: 100_000}

// liveState is the [judge.State] of a real call. It fills in the call's ticket as the call is judged.
type liveState struct {
	ticket Ticket

	// marks are the agent's, if a policy read them.
	marks     []string
	marksRead bool
	// continued says that the call has spent its continuation, so an earlier round has paid for it.
	continued bool

	needsApproval bool
	// holdUntil is when the call stops waiting for approval, and approvalOpenFor how long its request stays open.
	holdUntil       time.Time
	approvalOpenFor time.Duration
}

// judge returns the call's verdict. A held call is judged again whenever its organisation changes,
// as it does when a person decides.
func (s *liveState) judge() judge.Verdict {
	calls := s.ticket.calls
	for {
		s.needsApproval, s.marksRead = false, false
		verdict := s.judgeOnce()
		if verdict.Verdict != policy.Approval || !s.awaitChange() {
			return verdict
		}
		caller, problem := calls.Client.Authenticate()
		if problem != nil {
			return judge.Deny(policy.CodeUnavailable, "%s", problem.Message)
		}
		calls.Caller = caller
	}
}

// judgeOnce is [judge.Caller.Judge] within the organisation's shares of admissions and of the processors.
func (s *liveState) judgeOnce() (verdict judge.Verdict) {
	calls := s.ticket.calls
	org, admitting := calls.Caller.OrgID, &calls.admitter.admitting
	var checks []*judge.Guardrail
	if s.ticket.Subject == mcp.SubjectTool {
		checks = calls.Caller.Policies.Checks()
	}
	// Outside checks and approvals wait for others, which must not use up admissions.
	var postponed bool
	admitting.Run(org, func() {
		fair.CPU.Run(org, func() { verdict = calls.Caller.Decide(judge.CallOf(s.ticket.Message, calls.Session.Digest), s) })
		if verdict.Verdict != policy.Deny && s.ticket.needsServer() {
			if why := calls.Caller.Unconnected(); why != "" {
				verdict = judge.Deny(policy.CodeNotConnected, "%s", why)
			}
		}
		if postponed = verdict.Verdict == policy.Approval || verdict.Allowed() && len(checks) > 0; !postponed {
			verdict = judge.Admit(verdict, s)
		}
	})
	if postponed {
		verdict = judge.Admit(s.ticket.askChecks(checks, verdict), s)
	}
	return verdict
}

// Marks implements [judge.State]. It gives up the processor while it waits for Redis.
func (s *liveState) Marks() ([]string, error) {
	calls := s.ticket.calls
	fair.CPU.Release(calls.Caller.OrgID, 1)
	defer fair.CPU.Acquire(context.Background(), calls.Caller.OrgID, 1) //nolint:errcheck // only a context could fail it
	marked, err := calls.admitter.Marks.Marks(calls.ctx, calls.Caller.OrgID, calls.Caller.AgentID)
	if err != nil {
		s.reportFailure(err)
	}
	s.marks, s.marksRead = marked.Names(), true
	return s.marks, err
}

// Reserve implements [judge.State]. It also puts the call in the journal.
func (s *liveState) Reserve(verdict judge.Verdict) (limit.Result, error) {
	t, calls := &s.ticket, s.ticket.calls
	if t.verdict = verdict; !t.Logged() {
		return limit.Result{Admitted: true}, nil
	}
	admitter, caller, row := calls.admitter, calls.Caller, t.describe(verdict)
	reservation := limit.Reservation{Org: row.OrgID, Call: row.ID, Agent: row.AgentID, Marks: judge.Marks(verdict.Marks)}
	if s.spendContinuation(); !s.continued {
		reservation.Charges = verdict.Counters
	} else if t.Paid.At != 0 {
		row.ChargedAt = new(time.UnixMicro(t.Paid.At)) // where a refund belongs
	}
	if t.logID = row.ID; verdict.Masked != nil {
		row.Masked = &store.Masked{Arguments: verdict.MaskedCount}
	}

	asked := time.Now()
	// The client's leaving must not leave the reservation's fate open.
	result, err := admitter.Recorder.Admit(context.WithoutCancel(calls.ctx), reservation, row)
	admitter.metrics.reservationTime.Observe(time.Since(asked).Seconds())
	if err != nil {
		result, err = s.reservationFailed(err, reservation, row)
	} else if !s.continued {
		t.Paid = handle.Payment{Call: row.ID, At: result.At.UnixMicro(), Policy: *caller.PolicyID, PolicyVersion: t.rulesVersion()}
	}
	if result.Admitted {
		t.row, t.Paid.Approval = row, t.approval
	}
	return result, err
}

// reservationFailed lets a call pass uncharged only if Redis is away and its policies allow that.
func (s *liveState) reservationFailed(err error, reservation limit.Reservation, row *store.Decision) (limit.Result, error) {
	s.reportFailure(err)
	if errors.Is(err, audit.ErrNotRegistered) {
		return limit.Result{}, fmt.Errorf("%w: %w", judge.ErrCannotRecord, err)
	}
	if errors.Is(err, limit.ErrJournalFull) || errors.Is(err, limit.ErrLost) {
		return limit.Result{}, err
	}
	// It may yet land, so it is cancelled by its id. With no room for that a charge may stay, which errs on the strict side.
	admitter := s.ticket.calls.admitter
	admitter.retries.add(row.OrgID, func(ctx context.Context) error { return admitter.Counters.Cancel(ctx, reservation) })
	if row.Charges = nil; s.ticket.verdict.NeedsCounters {
		return limit.Result{}, err
	}
	admitter.Recorder.RecordStart(row)
	return limit.Result{Admitted: true}, nil
}

func (s *liveState) reportFailure(err error) {
	calls := s.ticket.calls
	calls.admitter.metrics.reservationErrors.Inc()
	calls.admitter.warn(calls.ctx, "a call could not be reserved", err)
}

// spendContinuation sets continued if this call is the first to spend its continuation. Any other
// call is a new one, which the server starts afresh.
func (s *liveState) spendContinuation() {
	t, calls := &s.ticket, s.ticket.calls
	if t.Continues == nil || s.continued {
		return
	}
	key := spentContinuations.Key(calls.Caller.OrgID, t.Continues.Nonce.String())
	first, err := calls.admitter.Values.Lease(context.WithoutCancel(calls.ctx), key, uuid.NewString(), handle.ContinuationLifetime+time.Minute)
	if err != nil {
		calls.admitter.warn(calls.ctx, "a continued call is taken for a new one", err)
	}
	if s.continued = first; first {
		t.Paid = t.Continues.Paid
		t.SetParam(mcp.KeyRequestState, t.Continues.ServerState)
	}
}

// submitShadow hands a copy of the call to the grant's shadow policy, if it has one. It never waits.
func (s *liveState) submitShadow(verdict judge.Verdict) {
	t, calls := &s.ticket, s.ticket.calls
	if calls.Caller.ShadowID == nil || !t.Logged() {
		return
	}
	live := shadow.Live{
		Verdict: verdict.Verdict, Unavailable: verdict.Code == policy.CodeUnavailable,
		MarksRead: s.marksRead, MarksSeen: s.marks, Masked: t.maskedInLog(verdict),
	}
	if verdict.Guardrail != nil && verdict.Code == policy.CodeRateLimited || verdict.Code == policy.CodeCheckDenied || verdict.Code == policy.CodeNotConnected {
		live.Refusal = &judge.Verdict{Decision: verdict.Decision, Guardrail: verdict.Guardrail}
	}
	// A person's answer is not the policy's. A limit that refuses an approved call is.
	limited := t.approval != uuid.Nil && verdict.Code == policy.CodeRateLimited
	if live.Approved = s.needsApproval && (limited || verdict.Allowed()); s.needsApproval && !limited {
		live.Verdict = policy.Approval
	}
	if verdict.Allowed() {
		live.MarksSet = verdict.Marks
	}
	copied := &shadow.Call{
		Call: judge.CallOf(t.Message, calls.Session.Digest), Caller: &calls.Caller.Caller, LogID: t.logID, Live: live,
		Continued: s.continued, HideMessage: calls.Caller.Server.LogArguments == store.LogHash,
	}
	if queued := calls.admitter.Shadows.Submit(copied); queued {
		t.shadow = copied
	}
}
