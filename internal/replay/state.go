package replay

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/judge"
	"github.com/toolgate/toolgate/internal/limit"
	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
)

const (
	// roundLifetime is how long the gateway lets a call wait for its next round.
	roundLifetime = time.Hour
	// maxWaiting bounds the refunds, and the calls between rounds, that are remembered.
	maxWaiting = 50_000
	maxSkew    = time.Minute
)

// state is the counters and marks as they would have stood.
type state struct {
	tally *limit.Tally
	// now is by the counters' clock, which is skew ahead of the nodes'.
	now  time.Time
	skew time.Duration

	windows map[time.Duration]bool
	refunds []refund // in the order in which they fall due
	rounds  map[round]*payment
	sweepAt time.Time
	// earlier is the payment of the round that the present call continues, if it does.
	earlier *payment
}

type refund struct {
	due, charged time.Time
	charges      []limit.Charge
}

// Every round of a call is logged with the time at which the first one paid.
type round struct {
	grant  uuid.UUID
	paidAt int64
}

type payment struct {
	lapses time.Time
	made   bool
}

func newState(policies []*policy.Policy) *state {
	s := &state{tally: limit.NewTally(), windows: map[time.Duration]bool{}, rounds: map[round]*payment{}}
	for _, p := range policies {
		for _, charge := range p.Limits() {
			s.windows[charge.Window] = true
		}
	}
	return s
}

func duration(call *store.PastCall) time.Duration {
	return time.Duration(call.DurationMS) * time.Millisecond
}

func roundOf(call *store.PastCall) round { return round{call.GrantID, call.ChargedAt.UnixMicro()} }

// advance moves on to a call's time, and returns the clearings that are still to come.
func (s *state) advance(call *store.PastCall, clearings []store.Clearing) []store.Clearing {
	s.earlier = s.rounds[roundOf(call)]
	if skew := call.ChargedAt.Sub(call.At); s.earlier == nil && -maxSkew < skew && skew < maxSkew {
		s.skew = skew
	}
	s.now = call.At.Add(s.skew)

	for ; len(s.refunds) > 0 && (!s.refunds[0].due.After(call.At) || len(s.refunds) > maxWaiting); s.refunds = s.refunds[1:] {
		s.tally.Refund(s.refunds[0].charged, s.refunds[0].charges)
	}
	for ; len(clearings) > 0 && !clearings[0].At.After(s.now); clearings = clearings[1:] {
		if c := clearings[0]; c.AgentID != nil {
			s.tally.Unmark(*c.AgentID, c.Name)
		} else {
			s.tally.Reset(c.At, limit.Counter{Key: c.Name, Window: time.Duration(c.WindowSeconds) * time.Second, Calendar: c.Calendar})
		}
	}
	if call.At.After(s.sweepAt) {
		s.sweepAt = call.At.Add(roundLifetime)
		maps.DeleteFunc(s.rounds, func(_ round, paid *payment) bool { return paid.lapses.Before(call.At) })
	}
	if call.Outcome == store.OutcomeInputRequired && !call.ChargedAt.IsZero() && len(s.rounds) < maxWaiting {
		s.rounds[roundOf(call)] = &payment{lapses: call.At.Add(duration(call) + roundLifetime), made: s.earlier != nil && s.earlier.made}
	}
	return clearings
}

// pastState is the [judge.State] of one call of the log.
type pastState struct {
	*state
	call *store.PastCall
}

func (s pastState) Marks() ([]string, error) { return s.tally.Marks(s.now, s.call.AgentID), nil }

// Approve takes a call to be approved only if it did go to the server, or a person did approve it.
func (s pastState) Approve(verdict judge.Verdict, reserve func() judge.Verdict) judge.Verdict {
	if call := s.call; forwarded(call) || call.AskedApproval && call.Code == string(policy.CodeRateLimited) && call.Rule != "" {
		if reserved := reserve(); !reserved.Allowed() {
			return reserved
		}
	}
	return verdict
}

// Reserve also schedules the refund that the call's outcome would have earned.
func (s pastState) Reserve(verdict judge.Verdict) (limit.Result, error) {
	call, paidAt, continued := s.call, s.now, s.earlier != nil && s.earlier.made
	if continued {
		paidAt = call.ChargedAt
	} else if result := s.tally.Reserve(s.now, verdict.Counters); !result.Admitted {
		return result, nil
	}
	s.notePayment(call)
	s.mark(call, judge.Marks(verdict.Marks))

	if _, refunded := verdict.SplitCharges(call.Outcome); len(refunded) > 0 && (!continued || call.Outcome != store.OutcomeUnreachable) {
		due := call.At.Add(duration(call))
		place, _ := slices.BinarySearchFunc(s.refunds, due, func(r refund, due time.Time) int { return r.due.Compare(due) })
		s.refunds = slices.Insert(s.refunds, place, refund{due, paidAt, refunded})
	}
	return limit.Result{Admitted: true}, nil
}

func (s *state) notePayment(call *store.PastCall) {
	if paid := s.rounds[roundOf(call)]; paid != nil {
		paid.made = true
	}
}

// mark sets marks from the start of a call until their lifetime after its end.
func (s *state) mark(call *store.PastCall, marks []limit.Mark) {
	for _, mark := range marks {
		s.tally.Mark(call.AgentID, mark.Name, s.now.Add(duration(call)+mark.TTL))
	}
}

// chargeAsLogged lets a call that the draft does not govern, or cannot judge, charge and mark as it
// really did. To that it adds what the draft asks of the call as it is stored, if that passes.
func (s *state) chargeAsLogged(call *store.PastCall, stored judge.Verdict) (err error) {
	if !forwarded(call) {
		return nil
	}
	var charges []limit.Charge
	if call.Charges != nil && len(s.windows) > 0 {
		if charges, err = audit.ReadCharges(call.Charges); err != nil {
			return fmt.Errorf("reading the charges of call %s: %w", call.ID, err)
		}
		charges = slices.DeleteFunc(charges, func(c limit.Charge) bool { return !s.windows[c.Window] })
	}
	if call.Marks != nil {
		marks, err := audit.ReadMarks(call.Marks)
		if err != nil {
			return fmt.Errorf("reading the marks of call %s: %w", call.ID, err)
		}
		s.mark(call, marks)
	}
	paidAt := s.now
	if s.earlier != nil {
		paidAt = call.ChargedAt // its charges can only be refunds
	}
	s.tally.Add(paidAt, charges)
	if stored.Verdict == policy.Allow || stored.Verdict == policy.Approval {
		unlogged := stored
		unlogged.Charges, unlogged.Counters = nil, nil
		for i, charge := range stored.Counters {
			if !slices.ContainsFunc(charges, func(logged limit.Charge) bool { return logged.Counter == charge.Counter }) {
				unlogged.Charges, unlogged.Counters = append(unlogged.Charges, stored.Charges[i]), append(unlogged.Counters, charge)
			}
		}
		judge.Admit(unlogged, pastState{s, call})
	}
	s.notePayment(call)
	return nil
}
