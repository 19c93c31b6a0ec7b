package gateway

import (
	"net/http"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/gateway/internal/admit"
	"github.com/toolgate/toolgate/gateway/internal/relay"
	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/policy"
)

const metaDecision = "dev.toolgate/decision"

// httpError is an HTTP error with a JSON-RPC body.
type httpError struct {
	status  int
	problem *mcp.Error
}

func httpErrorf(status, code int, format string, args ...any) *httpError {
	return &httpError{status, mcp.Errorf(code, format, args...)}
}

// reject answers the whole request with an error.
func (r *request) reject(refused *httpError) {
	switch header := r.response.Header(); refused {
	case noToken, badToken:
		header.Set("WWW-Authenticate", r.challenge(refused))
	case wrongMethod:
		header.Set("Allow", "POST, GET, DELETE")
	case tooFast, noRoom:
		header.Set("Retry-After", "1")
	case tooMany:
		header.Set("Retry-After", "1")
		header.Set("Connection", "close") // it takes a file too
	}
	var id mcp.Value
	if message := r.sole(); message != nil && message.IsRequest() {
		id = message.ID
	}
	r.response.SendJSON(refused.status, refused.problem.Response(id))
}

// reportFailure tells the client why its calls got no response from the server.
func (r *request) reportFailure(calls *admit.Calls, result relay.Result) {
	if streaming := r.response.Commit(); !streaming && !calls.AskForWork() && len(r.response.denials) == 0 {
		r.reject(&httpError{result.Status, result.Problem})
		return
	}
	// Clients show a JSON-RPC error to the model, but drop an HTTP error's body, or the session.
	var responses []mcp.Value
	for _, ticket := range calls.Awaited() {
		responses = append(responses, result.Problem.Response(ticket.ID))
	}
	r.response.Respond(http.StatusOK, responses...)
}

// denial returns the response to a call that was refused.
func denial(call *mcp.Message, revision mcp.Revision, refusal *admit.Refusal) mcp.Value {
	decision := mcp.Object{{Name: "id", Value: mcp.String(refusal.LogID.String())}, {Name: "code", Value: mcp.String(string(refusal.Code))}}
	if seconds := refusal.RetrySeconds(); seconds > 0 {
		decision = decision.With("retry_after_seconds", mcp.Int(seconds))
	}
	if g := refusal.Guardrail; g != nil {
		decision = decision.With("guardrail_id", mcp.String(g.ID.String())).With("guardrail", mcp.String(g.Name))
	}
	if refusal.Approval != uuid.Nil {
		decision = decision.With("approval_id", mcp.String(refusal.Approval.String()))
	}
	text := "Policy violation: " + refusal.Message
	if refusal.Code == policy.CodeUnavailable || refusal.Code == policy.CodeApprovalPending {
		text = refusal.Message
	}

	// An error's data is the decision, and has it under its name in a result too.
	problem := &mcp.Error{Code: mcp.CodeDenied, Message: text, Data: decision.With(metaDecision, decision.Value()).Value()}
	switch subject := call.Subject; {
	case refusal.Code == policy.CodeHidden:
		// Nothing may tell it from a tool that does not exist.
		problem = mcp.Errorf(mcp.CodeInvalidParams, "%s", refusal.Message)
	case subject == mcp.SubjectTool && call.AsksForTask() && revision.HasCoreTasks():
		// The client expects a task, so a tool's result would not be valid.
	case subject == mcp.SubjectTool:
		return mcp.ToolFailure(call.ID, revision, text, mcp.Object{{Name: metaDecision, Value: decision.Value()}})
	case refusal.Code == policy.CodeUnavailable:
		problem.Code = mcp.CodeUnavailable
	case subject == mcp.SubjectResource || call.Method == mcp.MethodListen:
		problem.Code = revision.ResourceNotFound()
	case subject == mcp.SubjectUnknown:
		problem.Code = mcp.CodeMethodNotFound
	default:
		problem.Code = mcp.CodeInvalidParams
	}
	return problem.Response(call.ID)
}
