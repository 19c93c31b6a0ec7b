// Package replay puts the decision log to use: it judges past calls by a draft policy, and learns a
// policy from them. Both take calls one at a time, oldest first, and keep none of them.
package replay

import (
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/catalogue"
	"github.com/toolgate/toolgate/internal/judge"
	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
)

// ErrTooManyCounters stops a run that would outgrow its memory.
var ErrTooManyCounters = errors.New("these calls keep too many counters going at once: choose a shorter period, or one grant")

const (
	maxCounters = 100_000
	// A replay starts early, so that counters and marks are not empty when its period begins.
	markLeadIn, longestLeadIn = 24 * time.Hour, 32 * 24 * time.Hour
)

// Selection says which of a server's calls to use.
type Selection struct {
	Server store.Server
	// PolicyID and GrantID, unless zero, keep to the calls made under that policy, or with that grant.
	PolicyID, GrantID uuid.UUID
	Since, Until      time.Time
}

func (s *Selection) scan() store.Scan {
	return store.Scan{ServerID: s.Server.ID, GrantID: s.GrantID, Since: s.Since, Until: s.Until}
}

func (s *Selection) includes(call *store.PastCall) bool {
	return call.ServerID == s.Server.ID && (s.GrantID == uuid.Nil || call.GrantID == s.GrantID) && (s.PolicyID == uuid.Nil || call.PolicyID == s.PolicyID)
}

// Replay judges past calls by a draft.
type Replay struct {
	// Clearings are those since the start of [Replay.Scan], oldest first.
	Clearings []store.Clearing

	selection  Selection
	draft      *policy.Policy
	catalogue  *catalogue.Snapshot
	callers    map[uuid.UUID]*judge.Caller
	inspection *inspection
	state      *state
	report     *reporter
}

// New prepares a replay. Pauses, and changed definitions that await review, are no doing of the
// draft's, so it leaves them out.
func New(draft *policy.Policy, selection Selection, tools []store.Tool, callers []store.Access) *Replay {
	server, unpaused := selection.Server, make([]store.Tool, len(tools))
	if server.OnChange == store.OnChangeBlock {
		server.OnChange = store.OnChangeKeep
	}
	for i, tool := range tools {
		unpaused[i], unpaused[i].Paused = tool, false
	}
	r := &Replay{
		selection: selection, draft: draft, catalogue: catalogue.NewSnapshot(server, unpaused),
		callers: map[uuid.UUID]*judge.Caller{}, state: newState(draft), report: newReporter(selection),
	}
	r.inspection = newInspection(draft, r.catalogue, tools)
	for _, access := range callers {
		r.callers[access.GrantID] = r.newCaller(access)
	}
	return r
}

func (r *Replay) newCaller(access store.Access) *judge.Caller {
	access.PolicyID, access.ServerSlug = &r.selection.PolicyID, r.selection.Server.Slug
	return &judge.Caller{Access: access, Policies: judge.NewStack(r.draft), Catalogue: r.catalogue}
}

// Scan is the part of the log that [Replay.Add] must be given.
func (r *Replay) Scan() store.Scan {
	scan, leadIn := r.selection.scan(), time.Duration(0)
	for _, limit := range r.draft.Limits() {
		leadIn = max(leadIn, limit.Window+limit.Window/60)
		switch limit.Scope {
		case policy.ScopeGrant, policy.ScopeSession:
		case policy.ScopePolicy, policy.ScopeServer:
			scan.Surroundings = scan.Surroundings || scan.GrantID != uuid.Nil
		default:
			scan.Surroundings = true
		}
	}
	if r.inspection.readsMarks {
		scan.Surroundings, leadIn = true, max(leadIn, markLeadIn)
		marks, _ := r.draft.Effects()
		for _, mark := range marks {
			leadIn = max(leadIn, mark.TTL)
		}
	}
	scan.Since = scan.Since.Add(-min(leadIn, longestLeadIn))
	return scan
}

// Add judges the next call.
func (r *Replay) Add(call *store.PastCall) error {
	r.Clearings = r.state.advance(call, r.Clearings)
	if r.state.tally.Size() > maxCounters {
		return ErrTooManyCounters
	}
	if !r.selection.includes(call) {
		return r.state.chargeAsLogged(call, judge.Verdict{})
	}
	switch policy.Code(call.Code) {
	case policy.CodePaused, policy.CodeUnavailable, policy.CodeUnreviewed:
		r.report.skip(call)
		return nil
	}
	caller := r.callers[call.GrantID]
	if caller == nil {
		caller = r.newCaller(store.Access{ServerID: call.ServerID, GrantID: call.GrantID, AgentID: call.AgentID})
	}
	verdict, doubt := r.decide(caller, call)
	if doubt != "" {
		r.report.unknown(call, caller, doubt, call.Count)
		return r.state.chargeAsLogged(call, verdict)
	}
	repeats := call.Count
	if repeats > 1 && r.inspection.needsArguments(call) {
		r.report.unknown(call, caller, DoubtShared, repeats-1)
		repeats = 1
	}
	// Once one of a flood is refused or charges nothing, the rest fare the same.
	for ; repeats > 0; repeats-- {
		admitted := judge.Admit(verdict, pastState{r.state, call})
		if !admitted.Allowed() || len(admitted.Charges) == 0 {
			r.report.add(call, caller, admitted, repeats)
			break
		}
		r.report.add(call, caller, admitted, 1)
	}
	return nil
}

// Report sums up the calls so far.
func (r *Replay) Report() Impact { return r.report.finish() }
