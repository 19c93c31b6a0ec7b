package gateway

import (
	"net/http"

	"github.com/toolgate/toolgate/gateway/internal/access"
	"github.com/toolgate/toolgate/gateway/internal/admit"
	"github.com/toolgate/toolgate/gateway/internal/handle"
	"github.com/toolgate/toolgate/gateway/internal/hub"
	"github.com/toolgate/toolgate/gateway/internal/relay"
	"github.com/toolgate/toolgate/internal/fair"
	"github.com/toolgate/toolgate/internal/mcp"
)

var (
	wrongMethod    = httpErrorf(http.StatusMethodNotAllowed, mcp.CodeInvalidRequest, "A proxy URL takes POST, GET and DELETE.")
	unknownSession = httpErrorf(http.StatusNotFound, mcp.CodeUnknownSession, "There is no such session. Start a new one.")
	unknownEvent   = httpErrorf(http.StatusNotFound, mcp.CodeUnknownSession, "Last-Event-ID is not an event of this grant.")
	foreignState   = mcp.Errorf(mcp.CodeInvalidParams, "requestState was altered, or is not this grant's. Make the call again without it.")
)

// parse reads the request's messages. At the organisation's URL it may answer them too.
func (r *request) parse() (answered bool, refused *httpError) {
	switch r.http.Method {
	case http.MethodPost:
		refused = r.parseBody()
	case http.MethodGet, http.MethodDelete:
	default:
		refused = wrongMethod
	}
	switch {
	case refused != nil:
	case r.atHub():
		answered, refused = r.route()
	default:
		if r.handles = (handle.Codec{Keys: r.gateway.keys, Scope: r.caller.GrantID}); r.openSession() != nil {
			refused = unknownSession
		}
	}
	if answered || refused != nil {
		return answered, refused
	}
	return false, r.openHandles()
}

// openHandles checks each message against its headers, and puts the server's own ids in place of handles.
func (r *request) openHandles() *httpError {
	for i := range r.messages {
		if problem := r.checkMirrors(r.messages[i].Message); problem != nil {
			return r.recordUnreadable(http.StatusBadRequest, problem)
		}
		if problem := openCallHandles(&r.handles, &r.messages[i]); problem != nil && r.response.batch {
			return r.recordUnreadable(http.StatusBadRequest, problem)
		} else if problem != nil {
			return r.recordUnreadable(http.StatusOK, problem)
		}
	}
	if event := first(r.http.Header, mcp.HeaderLastEventID); event != "" {
		if err := r.handles.OpenEvent(event); err != nil {
			return unknownEvent
		}
	}
	return nil
}

// openSession opens the request's session, if it has one. At the organisation's URL that is the gateway's
// own, as it is with a personal server, so that it outlasts a change of credential.
func (r *request) openSession() error {
	session, own := first(r.http.Header, mcp.HeaderSession), r.atHub() || r.caller.Server.Personal()
	switch message := r.sole(); {
	case own && message != nil && message.Method == mcp.MethodInitialize:
		r.handles.BeginClientSession(handle.Client{Revision: string(message.AgreedRevision()), Capabilities: string(message.ClientCapabilities())})
	case own && session != "":
		return r.handles.OpenClientSession(session)
	case session != "":
		return r.handles.OpenSession(session)
	}
	return nil
}

func (r *request) parseBody() *httpError {
	body, refused := r.readBody()
	// A body can be held back until after a revocation, a pause or a policy edit.
	if refused == nil && !r.caller.Current() {
		refused = r.authenticate()
	}
	if refused != nil {
		return refused
	}
	version := first(r.http.Header, mcp.HeaderRevision)
	var problem *mcp.Error
	messages := make([]*mcp.Message, 1)
	fair.ForBytes(r.caller.OrgID, len(body), func() {
		if r.response.batch = mcp.IsBatch(body); r.response.batch {
			messages, problem = mcp.ParseBatch(body, version)
		} else {
			messages[0], problem = mcp.Parse(body)
		}
		if problem != nil {
			messages = mcp.ParseAllLoosely(body)
		}
	})
	for _, message := range messages {
		r.messages = append(r.messages, admit.Call{Message: message})
	}
	switch {
	case problem == nil:
		r.revision = messages[0].Revision(version)
		return nil
	case problem.Code == mcp.CodeMethodNotFound:
		return r.recordUnreadable(http.StatusNotFound, problem)
	}
	return r.recordUnreadable(http.StatusBadRequest, problem)
}

// checkMirrors refuses headers that would tell a server's router something other than the body does.
func (r *request) checkMirrors(message *mcp.Message) *mcp.Error {
	if r.editor != nil {
		return nil // those of its own name were checked before it was routed, and the server gets new ones
	}
	if problem := message.CheckHeaders(r.http.Header); problem != nil || message.Subject != mcp.SubjectTool {
		return problem
	}
	return message.CheckParamHeaders(r.http.Header, r.caller.Catalogue.HeaderArguments(message.Name))
}

// openCallHandles takes our requestState out of a call, and opens the handles of its tasks.
func openCallHandles(handles *handle.Codec, call *admit.Call) *mcp.Error {
	if state := call.Params.Get(mcp.KeyRequestState); state.Kind() != 0 && state.Kind() != 'n' && string(state) != `""` {
		call.SetParam(mcp.KeyRequestState, nil)
		var err error
		if call.Continues, err = handles.OpenState(mcp.Text(state), call.Digest()); err != nil {
			return foreignState
		}
	}
	call.AskedToConnect = call.DropOwnInput()
	if known := call.EditTasks(handles.OpenTask); !known {
		return relay.UnknownTask
	}
	return nil
}

// recordUnreadable logs every tool call of the request, as one fault refuses a whole batch.
func (r *request) recordUnreadable(status int, problem *mcp.Error) *httpError {
	if r.atHub() {
		// A decision is a grant's, so only a call that names one of the agent's servers has a place in the log.
		var grant *access.Caller
		if message := r.sole(); message != nil {
			grant, message.Name = hub.FindTool(r.caller, message.Name)
		}
		if r.caller = grant; grant == nil {
			return &httpError{status, problem}
		}
	}
	calls := r.newCalls()
	for _, call := range r.messages {
		calls.RecordUnreadable(call, problem.Message)
	}
	return &httpError{status, problem}
}
