package mcp

import "slices"

const (
	methodAcknowledged = "notifications/subscriptions/acknowledged"
	metaSubscription   = "io.modelcontextprotocol/subscriptionId"
	keyToolsChanged    = "toolsListChanged"
)

func notification(method string, params Object) Value {
	message := Object{{"jsonrpc", String("2.0")}, {"method", String(method)}}
	if params != nil {
		message = message.With("params", params.Value())
	}
	return message.Value()
}

func subscriptionParams(id Value) Object {
	if id == nil {
		return nil
	}
	return Object{{"_meta", Object{{metaSubscription, id}}.Value()}}
}

// ToolsChanged returns the notification of that. subscription is the id of the request that listens, if one does.
func ToolsChanged(subscription Value) Value {
	return notification(MethodToolsChanged, subscriptionParams(subscription))
}

// ToolsAcknowledgement returns the message that grants a subscription changes to the tools, and nothing else.
func ToolsAcknowledgement(subscription Value) Value {
	return notification(methodAcknowledged, subscriptionParams(subscription).With("notifications", Object{{keyToolsChanged, Value("true")}}.Value()))
}

// ListensForTools reports whether the request subscribes to changes to the tools.
func (m *Message) ListensForTools() bool {
	return m.Method == MethodListen && m.Params.Object("notifications").Get(keyToolsChanged).Kind() == 't'
}

// AcknowledgeTools adds changes to the tools to a subscription's acknowledgement. It reports whether
// the message is one, and whether the server itself had agreed to anything.
func (m *ServerMessage) AcknowledgeTools() (isAcknowledgement, serverAgreed bool) {
	if m.Method != methodAcknowledged {
		return false, false
	}
	params := m.envelope.Object("params")
	agreed := params.Object("notifications")
	m.envelope, m.edited = m.envelope.With("params", params.With("notifications", agreed.With(keyToolsChanged, Value("true")).Value()).Value()), true
	return true, len(agreed) > 0
}

// DeclareToolsChange makes the capabilities in a handshake's result say that the list of tools can change.
func (m *ServerMessage) DeclareToolsChange() {
	capabilities := m.Result.Object("capabilities")
	if tools := capabilities.Object("tools"); capabilities.Get("tools").Kind() == '{' && tools.Get("listChanged").Kind() != 't' {
		m.SetResult("capabilities", capabilities.With("tools", tools.With("listChanged", Value("true")).Value()).Value())
	}
}

// listChanges are the notifications that a list has changed, each with the key by which it is subscribed to.
var listChanges = [][2]string{
	{MethodToolsChanged, keyToolsChanged}, {"notifications/prompts/list_changed", "promptsListChanged"}, {"notifications/resources/list_changed", "resourcesListChanged"},
}

// IsListChange reports whether the message says that one of the server's lists has changed.
func (m *ServerMessage) IsListChange() bool {
	return slices.ContainsFunc(listChanges, func(change [2]string) bool { return change[0] == m.Method })
}

// ListChanges returns the notifications for the lists that a subscriptions/listen asks about, and the
// acknowledgement that grants it those alone. With no request, they are for every list.
func ListChanges(listen *Message) (notifications []Value, acknowledgement Value) {
	var id Value
	var agreed Object
	if listen != nil {
		id = listen.ID
	}
	for _, change := range listChanges {
		if listen == nil || listen.Params.Object("notifications").Get(change[1]).Kind() == 't' {
			notifications, agreed = append(notifications, notification(change[0], subscriptionParams(id))), agreed.With(change[1], Value("true"))
		}
	}
	if listen != nil {
		acknowledgement = notification(methodAcknowledged, subscriptionParams(id).With("notifications", agreed.Value()))
	}
	return notifications, acknowledgement
}
