// Package replay puts the decision log to use: it judges past calls by a draft policy, and learns a
// policy from them. Both take calls one at a time, oldest first, and keep none of them.
package replay

import (
	"errors"
	"slices"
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

// Selection says which calls to use.
type Selection struct {
	// Server is zero for every server.
	Server store.Server
	// PolicyID and GrantID, unless zero, keep to the calls made under that policy, or with that grant.
	PolicyID, GrantID uuid.UUID
	Since, Until      time.Time
}

func (s *Selection) scan() store.Scan {
	return store.Scan{ServerID: s.Server.ID, GrantID: s.GrantID, Since: s.Since, Until: s.Until}
}

func (s *Selection) includes(call *store.PastCall) bool {
	return (s.Server.ID == uuid.Nil || call.ServerID == s.Server.ID) && (s.GrantID == uuid.Nil || call.GrantID == s.GrantID) && (s.PolicyID == uuid.Nil || call.PolicyID == s.PolicyID)
}

// Replay judges past calls by a draft.
type Replay struct {
	// Clearings are those since the start of [Replay.Scan], oldest first.
	Clearings []store.Clearing

	selection Selection
	// own stands in for every grant's policy. It is the draft, unless guardrail is.
	own        *policy.Policy
	guardrail  *judge.Guardrail
	guardrails judge.Guardrails
	// policies are all of those.
	policies []*policy.Policy
	servers  map[uuid.UUID]*server
	callers  map[uuid.UUID]*judge.Caller
	state    *state
	report   *reporter
}

// Server is one whose calls are replayed, with its tools and who holds its grants.
type Server struct {
	store.Server
	Tools   []store.Tool
	Callers []store.Access
}

type server struct {
	slug       string
	catalogue  *catalogue.Snapshot
	inspection *inspection
}

// New prepares the replay of a server's policy, under the guardrails as they are now.
func New(draft *policy.Policy, guardrails judge.Guardrails, selection Selection, only Server) *Replay {
	guardrails = slices.DeleteFunc(slices.Clone(guardrails), func(g *judge.Guardrail) bool { return !g.CoversServer(only.ID) })
	return newReplay(&Replay{selection: selection, own: draft, guardrails: guardrails}, only)
}

// NewForGuardrail prepares the replay of a guardrail. What else was decided about a call is taken as it was logged.
func NewForGuardrail(draft *judge.Guardrail, selection Selection, servers []Server) *Replay {
	return newReplay(&Replay{selection: selection, own: judge.Permissive, guardrail: draft, guardrails: judge.Guardrails{draft}}, servers...)
}

// newReplay leaves out pauses, and changed definitions that await review, which are no doing of the draft's.
func newReplay(r *Replay, servers ...Server) *Replay {
	r.policies = []*policy.Policy{r.own}
	for _, g := range r.guardrails {
		r.policies = append(r.policies, g.Policy)
	}
	r.servers, r.callers, r.state, r.report = map[uuid.UUID]*server{}, map[uuid.UUID]*judge.Caller{}, newState(r.policies), newReporter(r.selection)
	r.report.draft = r.guardrail
	for _, s := range servers {
		unpaused := slices.Clone(s.Tools)
		for i := range unpaused {
			unpaused[i].Paused = false
		}
		if s.OnChange == store.OnChangeBlock {
			s.OnChange = store.OnChangeKeep
		}
		snapshot := catalogue.NewSnapshot(s.Server, unpaused)
		r.servers[s.ID] = &server{s.Slug, snapshot, newInspection(r.policies, snapshot, s.Tools)}
		for _, access := range s.Callers {
			r.callers[access.GrantID] = r.newCaller(r.servers[s.ID], access)
		}
	}
	return r
}

func (r *Replay) newCaller(s *server, access store.Access) *judge.Caller {
	access.PolicyID, access.ServerSlug = &r.selection.PolicyID, s.slug
	return &judge.Caller{Access: access, Policies: r.guardrails.Stack(r.own, access), Catalogue: s.catalogue}
}

// Scan is the part of the log that [Replay.Add] must be given.
func (r *Replay) Scan() store.Scan {
	scan, leadIn := r.selection.scan(), time.Duration(0)
	readsMarks := slices.ContainsFunc(r.policies, (*policy.Policy).ReadsAnyMarks)
	if readsMarks {
		scan.Surroundings, leadIn = true, markLeadIn
	}
	for _, p := range r.policies {
		for _, limit := range p.Limits() {
			leadIn = max(leadIn, limit.Window+limit.Window/60)
			switch {
			case limit.Scope == policy.ScopeGrant, limit.Scope == policy.ScopeSession:
			case limit.Scope == policy.ScopeServer, limit.Scope == policy.ScopePolicy && p == r.own:
				scan.Surroundings = scan.Surroundings || scan.GrantID != uuid.Nil
			default:
				scan.Surroundings = true
			}
		}
		if marks, _ := p.Effects(); readsMarks {
			for _, mark := range marks {
				leadIn = max(leadIn, mark.TTL)
			}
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
	s := r.servers[call.ServerID]
	if s == nil || !r.selection.includes(call) {
		return r.state.chargeAsLogged(call, judge.Verdict{})
	}
	switch policy.Code(call.Code) {
	case policy.CodePaused, policy.CodeUnavailable, policy.CodeUnreviewed:
		r.report.skip(call)
		return nil
	}
	caller := r.callers[call.GrantID]
	if caller == nil {
		caller = r.newCaller(s, store.Access{ServerID: call.ServerID, GrantID: call.GrantID, AgentID: call.AgentID})
	}
	if r.guardrail != nil && loggedVerdict(call) == policy.Deny && call.GuardrailID != r.guardrail.ID {
		r.report.count(call, &r.report.Unchanged, call.Count)
		return nil
	}
	verdict, doubt := r.decide(s.inspection, caller, call)
	verdict = r.withLogged(verdict, caller, call)
	if doubt != "" {
		r.report.unknown(call, caller, doubt, call.Count)
		return r.state.chargeAsLogged(call, verdict)
	}
	repeats := call.Count
	if repeats > 1 && s.inspection.needsArguments(call) {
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

// withLogged adds to a verdict what the replay cannot ask again: an outside check's refusal and,
// beside a guardrail, another policy's need of approval.
func (r *Replay) withLogged(verdict judge.Verdict, caller *judge.Caller, call *store.PastCall) judge.Verdict {
	refusedBy := func(g *judge.Guardrail) bool { return g.ID == call.GuardrailID }
	switch {
	case verdict.Verdict == policy.Deny:
	case call.Code == string(policy.CodeCheckDenied) && slices.ContainsFunc(caller.Policies.Checks(), refusedBy):
		return judge.Deny(policy.CodeCheckDenied, "An outside check refused this call.")
	case r.guardrail != nil && verdict.Allowed() && loggedVerdict(call) == policy.Approval && !refusedBy(r.guardrail):
		verdict.Verdict = policy.Approval
	}
	return verdict
}

// Report sums up the calls so far.
func (r *Replay) Report() Impact { return r.report.finish() }
