package mcp

import "strings"

// Translated returns a client's message for a server that speaks the other kind of revision, or needs
// another id. It claims no capabilities there, since the two kinds ask a client for input differently.
func (m *Message) Translated(from, to Revision, id Value) *Message {
	copied := *m
	if id != nil {
		copied.SetID(id)
	}
	if from.Stateless() == to.Stateless() || m.Method == "" {
		return &copied
	}
	meta := m.Meta.With(metaRevision, nil).With(metaCapabilities, nil).With(metaClient, nil).With(metaLogLevel, nil)
	if to.Stateless() {
		meta = append(meta, Member{metaRevision, String(string(to))}, Member{metaCapabilities, Value("{}")}, Member{metaClient, toolgate})
	}
	if copied.Meta = meta; len(meta) == 0 {
		copied.SetParam("_meta", nil)
	} else {
		copied.SetParam("_meta", meta.Value())
	}
	return &copied
}

// SetID changes the message's id.
func (m *Message) SetID(id Value) {
	m.ID, m.envelope = id, m.envelope.With("id", id)
	m.Raw = m.envelope.Value()
}

// SetMirrors replaces the headers that mirror the body with those that a revision asks for.
func (m *Message) SetMirrors(header map[string][]string, revision Revision, mirrors []Mirror) {
	for name := range header {
		if name == HeaderMethod || name == HeaderName || strings.HasPrefix(name, HeaderParamPrefix) {
			delete(header, name)
		}
	}
	if !revision.Stateless() || m.Method == "" {
		return
	}
	header[HeaderMethod] = []string{m.Method}
	if name := m.MirroredName(); name != "" {
		header[HeaderName] = []string{EncodeHeader(name)}
	}
	for _, mirror := range mirrors {
		switch value := argument(m.Params.Get("arguments"), mirror.Path); value.Kind() {
		case '"':
			header[HeaderParamPrefix+mirror.Header] = []string{EncodeHeader(Text(value))}
		case '0', 't', 'f':
			header[HeaderParamPrefix+mirror.Header] = []string{string(value)}
		}
	}
}

// IsRequest reports whether the server expects a response.
func (m *ServerMessage) IsRequest() bool { return m.Method != "" && m.ID != nil }

// SetID changes the message's id.
func (m *ServerMessage) SetID(id Value) {
	m.ID, m.envelope, m.edited = id, m.envelope.With("id", id), true
}

// Fail turns a response into an error.
func (m *ServerMessage) Fail(problem *Error) {
	text := problem.Response(m.ID)
	*m = ServerMessage{ID: m.ID, Failed: true, raw: text, envelope: members(text)}
}

// CompleteResult adds what a stateless revision requires of a result, and earlier ones do not have.
func (m *ServerMessage) CompleteResult(cacheable bool) {
	if m.Result == nil {
		return
	}
	if m.SetResult("resultType", String("complete")); cacheable {
		m.SetResult("ttlMs", Int(0))
	}
}
