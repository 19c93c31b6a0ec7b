package mcp

// ownInput names the gateway's own request among those of a result that asks for input.
const ownInput = "dev.toolgate/connect"

// OpensURLs reports whether a client with these capabilities can be asked to open a page.
func OpensURLs(capabilities Value) bool {
	declared, _ := ParseObject(capabilities)
	return declared.Object("elicitation").Get("url") != nil
}

// AskToOpen returns the response that has the client open a page and then make the call again.
// meta goes with it, and id names the request for revisions that need that.
func (m *Message) AskToOpen(revision Revision, id, url, message string, meta Object) Value {
	params := Object{{"mode", String("url")}, {"url", String(url)}, {"message", String(message)}}
	if !revision.Stateless() {
		data := meta.With("elicitations", Array([]Value{params.With("elicitationId", String(id)).Value()}))
		return (&Error{Code: CodeURLElicitation, Message: message, Data: data.Value()}).Response(m.ID)
	}
	request := Object{{"method", String("elicitation/create")}, {"params", params.Value()}}
	return response(m.ID, "result", Object{{"resultType", String("input_required")}, {"inputRequests", Object{{ownInput, request.Value()}}.Value()}, {"_meta", meta.Value()}})
}

// DropOwnInput takes the client's answer to [Message.AskToOpen] out of a call, and reports whether there was one.
func (m *Message) DropOwnInput() (answered bool) {
	if answered = m.Params.Object("inputResponses").Get(ownInput) != nil; answered {
		m.SetParam("inputResponses", nil)
	}
	return answered
}
