package mcp

import "bytes"

// Rename changes which tool, prompt or resource the message reaches for.
func (m *Message) Rename(name string) {
	if m.Name = name; m.Method != MethodComplete {
		m.SetParam(methods[m.Method].names, String(name))
	} else if m.Subject == SubjectPrompt {
		m.SetParam("ref", m.Params.Object("ref").With("name", String(name)).Value())
	} else {
		m.SetParam("ref", m.Params.Object("ref").With("uri", String(name)).Value())
	}
}

// SetArguments replaces a call's arguments with an object or, given nil, with none.
func (m *Message) SetArguments(arguments Value) {
	m.Arguments = arguments
	m.SetParam("arguments", arguments)
}

// DropExtensions takes out of a request what would have a server start a task, or use another extension.
func (m *Message) DropExtensions() {
	if m.Params.Get("task") != nil {
		m.SetParam("task", nil)
	}
	if declared := m.Meta.Object(metaCapabilities); declared.Get("extensions") != nil {
		m.Meta = m.Meta.With(metaCapabilities, declared.With("extensions", nil).Value())
		m.SetParam("_meta", m.Meta.Value())
	}
}

// Members splits an object that has been read before.
func Members(object []byte) Object { return members(object) }

// SetParam sets one parameter of a server's request or notification.
func (m *ServerMessage) SetParam(name string, value Value) {
	m.Params = m.Params.With(name, value)
	m.envelope, m.edited = m.envelope.With("params", m.Params.Value()), true
}

// EditURIs passes through edit the URI of each resource that a result holds or links to.
func (m *ServerMessage) EditURIs(edit func(string) string) {
	withURI := func(holder Value) Value {
		members, err := ParseObject(holder)
		if err != nil || members.Text("uri") == "" {
			return holder
		}
		return members.With("uri", String(edit(members.Text("uri")))).Value()
	}
	inContent := func(block Value) Value {
		switch members, _ := ParseObject(block); members.Text("type") {
		case "resource_link":
			return withURI(block)
		case "resource":
			return members.With("resource", withURI(members.Get("resource"))).Value()
		}
		return block
	}
	inMessage := func(message Value) Value {
		members, err := ParseObject(message)
		if err != nil {
			return message
		}
		return members.With("content", inContent(members.Get("content"))).Value()
	}
	for key, editEntry := range map[string]func(Value) Value{"content": inContent, "contents": withURI, "messages": inMessage} {
		if list := m.Result.Get(key); bytes.Contains(list, []byte(`"uri"`)) {
			m.SetResult(key, editElements(list, editEntry, false))
		}
	}
}
