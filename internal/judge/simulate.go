package judge

import (
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/catalogue"
	"github.com/toolgate/toolgate/internal/limit"
	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
)

// ErrUnreadable marks a call that the gateway would refuse before any policy saw it.
var ErrUnreadable = errors.New("the gateway would refuse this call unread")

// Simulation judges calls as a gateway would, with counters of its own and no server behind it.
// It is not safe for concurrent use.
type Simulation struct {
	ServerPaused bool
	// Signals, unless nil, are taken for those of the tool that is called.
	Signals    []string
	Guardrails Guardrails

	policy    *policy.Policy
	catalogue *catalogue.Snapshot
	tally     *limit.Tally
}

// NewSimulation starts with empty counters. A nil catalogue pins nothing.
func NewSimulation(policy *policy.Policy, catalogue *catalogue.Snapshot) *Simulation {
	return &Simulation{policy: policy, catalogue: catalogue, tally: limit.NewTally()}
}

// ImaginaryGrant is a grant that is its own agent and has no owner. Equal names give the same grant.
func ImaginaryGrant(name string) store.Access {
	id := uuid.NewSHA1(uuid.Nil, []byte(name))
	return store.Access{GrantID: id, GrantName: name, AgentID: id, AgentName: name, PolicyID: &uuid.UUID{}}
}

// Call judges a call made at the given time, and charges it if it is allowed.
func (s *Simulation) Call(access store.Access, session, tool string, arguments []byte, at time.Time) (Verdict, error) {
	params := mcp.Object{}.With("name", mcp.String(tool))
	if len(arguments) > 0 {
		params = params.With("arguments", arguments)
	}
	message, refusal := mcp.Parse(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":%s}`, []byte(params.Value())))
	if refusal != nil {
		return Verdict{}, fmt.Errorf("%w: %s", ErrUnreadable, refusal.Message)
	}
	caller := Caller{Access: access, ServerPaused: s.ServerPaused, Policies: s.Guardrails.Stack(s.policy, access), Catalogue: s.catalogue, signals: s.Signals}
	call := CallOf(message, session)
	call.At = at
	return caller.Judge(call, simulatedState{s.tally, access.AgentID, at}), nil
}

// Mark gives an agent marks for the calls that it makes at the given time.
func (s *Simulation) Mark(access store.Access, names []string, at time.Time) error {
	for _, name := range names {
		if name == "" {
			return errors.New("a mark needs a name")
		}
		s.tally.Mark(access.AgentID, name, at.Add(time.Second))
	}
	return nil
}

// simulatedState is the [State] of a call that nobody approves.
type simulatedState struct {
	tally *limit.Tally
	agent uuid.UUID
	now   time.Time
}

func (s simulatedState) Marks() ([]string, error) { return s.tally.Marks(s.now, s.agent), nil }

func (simulatedState) Approve(verdict Verdict, _ func() Verdict) Verdict { return verdict }

func (s simulatedState) Reserve(verdict Verdict) (limit.Result, error) {
	result := s.tally.Reserve(s.now, verdict.Counters)
	if result.Admitted {
		for _, mark := range verdict.Marks {
			s.tally.Mark(s.agent, mark.Name, s.now.Add(mark.TTL))
		}
	}
	return result, nil
}
