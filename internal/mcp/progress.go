package mcp

import (
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// ProgressToken returns the token under which the client wants progress, or nil.
func (m *Message) ProgressToken() Value {
	if token := m.Meta.Get("progressToken"); token.Kind() == '"' || token.Kind() == '0' {
		return token
	}
	return nil
}

// Progress returns a notification of progress.
func Progress(token Value, progress int, message string) Value {
	params := Object{{"progressToken", token}, {"progress", Int(progress)}, {"message", String(message)}}
	return notification(MethodProgress, params)
}

// RaiseProgress adds to the progress and total of a notification with this token.
func (m *ServerMessage) RaiseProgress(token Value, by int) {
	if m.Method != MethodProgress || IDKey(m.Params.Get("progressToken")) != IDKey(token) {
		return
	}
	params := m.envelope.Object("params")
	for _, name := range []string{"progress", "total"} {
		if number, err := strconv.ParseFloat(string(params.Get(name)), 64); err == nil {
			params = params.With(name, jsontext.AppendFloat(nil, number+float64(by), 64))
		}
	}
	m.envelope, m.edited = m.envelope.With("params", params.Value()), true
}
