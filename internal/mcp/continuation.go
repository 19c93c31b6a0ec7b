package mcp

import (
	"crypto/sha256"

	"github.com/go-json-experiment/json/jsontext"
)

// KeyRequestState is the member by which a call goes on after a result that asked for input.
const KeyRequestState = "requestState"

// Continuable reports whether the server may answer this method by asking for input.
func (m *Message) Continuable() bool {
	return m.Method == MethodCallTool || m.Method == MethodGetPrompt || m.Method == MethodReadResource
}

// NeedsInput reports whether the result asks the client for input, and to call again.
func (m *ServerMessage) NeedsInput() bool { return m.Result.Text("resultType") == "input_required" }

// Digest is the same for two calls only if they have one method, name and arguments. Key order,
// spacing and escapes do not count; the spelling of a number does.
func (m *Message) Digest() [sha256.Size]byte {
	arguments := m.Arguments
	if arguments == nil {
		arguments = Value("{}")
	}
	// Parse has checked the text, so this cannot fail.
	text, _ := jsontext.AppendFormat(append(String(m.Method), String(m.Name)...), arguments, jsontext.ReorderRawObjects(true))
	return sha256.Sum256(text)
}
