package gateway

import (
	"net/http"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/gateway/internal/admit"
	"github.com/toolgate/toolgate/gateway/internal/relay"
	"github.com/toolgate/toolgate/internal/judge"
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
	// At the organisation's URL, an HTTP error would speak for all the agent's servers. A resumed stream that
	// ends empty fails only its own call.
	switch streaming, message := r.response.Commit(), r.sole(); {
	case r.editor != nil && message == nil:
		r.response.BeginStream()
		return
	case r.editor != nil && !message.IsRequest():
		r.response.Respond(http.StatusAccepted)
		return
	case r.editor == nil && !streaming && !calls.AskForWork() && len(r.response.denials) == 0:
		r.reject(&httpError{result.Status, result.Problem})
		return
	}
	// Clients show a JSON-RPC error to the model, but drop an HTTP error's body, or the session.
	var responses []mcp.Value
	for _, ticket := range calls.Awaited() {
		response := result.Problem.Response(ticket.ID)
		if result.Problem.Code == mcp.CodeDenied { // its person's authorisation has turned out to be lost
			response = r.denial(&ticket.Call, &admit.Refusal{Verdict: judge.Deny(policy.CodeNotConnected, "%s", result.Problem.Message), LogID: ticket.Paid.Call})
		}
		responses = append(responses, response)
	}
	r.response.Respond(http.StatusOK, responses...)
}

// denial returns the response to a call that was refused.
func (r *request) denial(call *admit.Call, refusal *admit.Refusal) mcp.Value {
	revision := r.revision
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
	if refusal.Code == policy.CodeUnavailable || refusal.Code == policy.CodeApprovalPending || refusal.Code == policy.CodeNotConnected {
		text = refusal.Message
	}

	// An error's data is the decision, and has it under its name in a result too.
	problem := &mcp.Error{Code: mcp.CodeDenied, Message: text, Data: decision.With(metaDecision, decision.Value()).Value()}
	switch subject := call.Subject; {
	case refusal.Code == policy.CodeHidden:
		// Nothing may tell it from a tool that does not exist.
		problem = mcp.Errorf(mcp.CodeInvalidParams, "%s", refusal.Message)
	case refusal.Code == policy.CodeNotConnected && r.canAskToConnect(call):
		return call.AskToOpen(revision, refusal.LogID.String(), r.caller.ConnectURL, text, mcp.Object{{Name: metaDecision, Value: decision.Value()}})
	case subject == mcp.SubjectTool && call.AsksForTask() && revision.HasCoreTasks():
		// The client expects a task, so a tool's result would not be valid.
	case subject == mcp.SubjectTool:
		return mcp.ToolFailure(call.ID, revision, text, mcp.Object{{Name: metaDecision, Value: decision.Value()}})
	case refusal.Code == policy.CodeNotConnected:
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

// canAskToConnect reports whether the client can open the page at which its person connects. It is asked
// once for a call, or a client that answers by itself would go round for ever.
func (r *request) canAskToConnect(call *admit.Call) bool {
	if !r.caller.ObtainedByOwner || !call.Continuable() || call.AskedToConnect {
		return false
	}
	if client := r.handles.Session.Client; client != nil {
		return mcp.Revision(client.Revision) == mcp.Revision20251125 && mcp.OpensURLs(mcp.Value(client.Capabilities))
	}
	return r.revision.Stateless() && mcp.OpensURLs(call.ClientCapabilities())
}
