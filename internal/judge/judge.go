// Package judge decides calls. It joins a stack of policies to what they cannot know: who calls, the
// server's catalogue, marks, approvals and counters. Live calls, shadows, dry runs and replays all
// go through it, each with its own [State], so all agree.
package judge

import (
	"time"

	"github.com/toolgate/toolgate/internal/catalogue"
	"github.com/toolgate/toolgate/internal/limit"
	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
)

// Caller is a grant with all that governs its calls.
type Caller struct {
	store.Access
	ServerPaused bool
	Policies     Stack
	Catalogue    *catalogue.Snapshot

	// signals, unless nil, stand in for the catalogue's in a simulation.
	signals []string
}

// Call is what is judged of a client's message.
type Call struct {
	Subject mcp.Subject
	// Name is the tool's, the prompt's or the resource's.
	Method, Name string
	Arguments    mcp.Value
	// Subscriptions are the resources that the call asks to hear of.
	Subscriptions []string
	// Session names the MCP session, if there is one.
	Session string
	// At is the time that expressions see.
	At time.Time
}

// CallOf returns what is judged of a message that is sent now.
func CallOf(message *mcp.Message, session string) Call {
	return Call{message.Subject, message.Method, message.Name, message.Arguments, message.Subscriptions, session, time.Now()}
}

// State is what one call's verdict depends on, and changes, outside its policies.
type State interface {
	// Marks returns the names of the agent's marks, in order. It is asked only if a policy reads them.
	Marks() ([]string, error)
	// Approve gives the verdict on a call that needs approval: that of reserve, if the call has it.
	Approve(verdict Verdict, reserve func() Verdict) Verdict
	// Reserve makes all of the verdict's charges and sets its marks, or does nothing.
	Reserve(verdict Verdict) (limit.Result, error)
}

// Judge gives a call its verdict, and charges it if it is allowed.
func (c *Caller) Judge(call Call, state State) Verdict { return Admit(c.Decide(call, state), state) }

// Admit is the second half of [Caller.Judge]: it takes a decision through approval and the counters.
func Admit(verdict Verdict, state State) Verdict {
	switch verdict.Verdict {
	case policy.Allow:
		return reserve(verdict, state)
	case policy.Approval:
		return state.Approve(verdict, func() Verdict { return reserve(verdict.approved(), state) })
	}
	return verdict
}

func reserve(verdict Verdict, state State) Verdict {
	result, err := state.Reserve(verdict)
	if err != nil {
		return unavailable(err)
	}
	if result.Admitted {
		return verdict
	}
	refusal := verdict.Charges[result.Exceeded].Exceeded(verdict.Name, result.RetryAfter)
	refusal.Redact = verdict.Redact
	return Verdict{Decision: refusal, Name: verdict.Name, RetryAfter: result.RetryAfter}.by(verdict.ChargedBy(result.Exceeded))
}
