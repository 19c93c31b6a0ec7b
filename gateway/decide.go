package gateway

import (
	"time"

	"github.com/toolgate/toolgate/internal/judge"
	"github.com/toolgate/toolgate/internal/limit"
	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
)

// call is one message from the client, and what has been settled about it so far.
type call struct {
	*mcp.Message
	verdict judge.Verdict

	// row is set from the reservation until the outcome is recorded.
	row        *store.Decision
	charges    []limit.Charge
	reservedAt time.Time
	answered   bool
}

var passes = judge.Verdict{Decision: policy.Decision{Verdict: policy.Allow, Code: policy.CodeAllowed}}

func (x *exchange) decide(c *call) {
	switch c.Subject() {
	case mcp.SubjectProtocol:
		c.verdict = passes
	case mcp.SubjectTool:
		c.verdict = x.grant.Tool(c.Name, c.Arguments)
	case mcp.SubjectPrompt, mcp.SubjectResource:
		c.verdict = x.grant.ByDefault(c.Name)
	case mcp.SubjectCompletion, mcp.SubjectUnknown:
		c.verdict = x.grant.ByDefault(c.Method)
	}
}

// logged reports whether the call goes in the log even when it is allowed. Upkeep does not.
func (c *call) logged() bool {
	subject := c.Subject()
	return subject != mcp.SubjectProtocol && subject != mcp.SubjectCompletion
}
