package gateway

import (
	"net/http"

	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/policy"
)

const metaDecision = "dev.toolgate/decision"

// refusal is an HTTP error with a JSON-RPC body.
type refusal struct {
	status  int
	problem *mcp.Error
}

func refuse(status, code int, format string, args ...any) *refusal {
	return &refusal{status, mcp.Errorf(code, format, args...)}
}

func (x *exchange) refuse(r *refusal) {
	x.challenge(r)
	var id mcp.Value
	if x.call != nil && x.call.IsRequest() {
		id = x.call.ID
	}
	x.client.sendJSON(r.status, r.problem.Response(id))
}

// deny records a call that is not forwarded, and tells the client why.
func (x *exchange) deny(c *call) {
	id := x.Recorder.Refused(x.describe(c))
	decision := mcp.Object{{Name: "id", Value: mcp.String(id.String())}, {Name: "code", Value: mcp.String(string(c.verdict.Code))}}
	if seconds := c.verdict.RetrySeconds(); seconds > 0 {
		decision = decision.With("retry_after_seconds", mcp.Int(seconds))
	}
	status := http.StatusOK
	if !c.IsRequest() {
		status = http.StatusForbidden // a notification has no response to carry the denial
	}
	x.client.sendJSON(status, x.denial(c, mcp.Object{{Name: metaDecision, Value: decision.Value()}}))
}

func (x *exchange) denial(c *call, meta mcp.Object) mcp.Value {
	text := "Policy violation: " + c.verdict.Message
	if c.verdict.Code == policy.CodeUnavailable {
		text = c.verdict.Message
	}
	problem := &mcp.Error{Code: mcp.CodeDenied, Message: text, Data: meta.Value()}
	switch subject := c.Subject; {
	case c.verdict.Code == policy.CodeHidden:
		// Nothing may tell it from a tool that does not exist.
		problem = mcp.Errorf(mcp.CodeInvalidParams, "%s", c.verdict.Message)
	case subject == mcp.SubjectTool:
		return mcp.ToolFailure(c.ID, x.revision, text, meta)
	case c.verdict.Code == policy.CodeUnavailable:
		problem.Code = mcp.CodeUnavailable
	case subject == mcp.SubjectResource || c.Method == mcp.MethodListen:
		problem.Code = x.revision.ResourceNotFound()
	case subject == mcp.SubjectPrompt || subject == mcp.SubjectTemplate:
		problem.Code = mcp.CodeInvalidParams
	case subject == mcp.SubjectUnknown:
		problem.Code = mcp.CodeMethodNotFound
	}
	return problem.Response(c.ID)
}
