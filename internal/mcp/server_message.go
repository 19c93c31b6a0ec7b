package mcp

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// ServerMessage is a JSON-RPC message from a server, read as far as the gateway acts on it.
type ServerMessage struct {
	ID     Value
	Method string
	Params Object
	Result Object
	// Failed is set in an error response.
	Failed bool

	raw      Value
	envelope Object
	edited   bool
}

// ParseServerMessage reads a message from a server.
func ParseServerMessage(text []byte) (*ServerMessage, error) {
	envelope, err := ParseObject(text)
	if err != nil {
		return nil, err
	}
	if err := checkKeys(envelope, "id", "method", "params", "result", "error"); err != nil {
		return nil, err
	}
	m := &ServerMessage{raw: text, envelope: envelope, ID: envelope.Get("id"), Method: envelope.Text("method")}
	m.Params = envelope.Object("params")
	m.Failed = envelope.Get("error").Kind() == '{'
	if result := envelope.Get("result"); result.Kind() == '{' {
		if m.Result, err = distinct(members(result)); err != nil {
			return nil, err
		}
	}
	return m, checkKeys(m.Result, resultKeys...)
}

// ParseToolList is [ParseServerMessage] for a reply whose tools may be known: a list that has been
// read before. It then reads only what stands around them.
func ParseToolList(text []byte, known Value) (*ServerMessage, error) {
	start := bytes.IndexByte(text, '[')
	if known.Kind() != '[' || start < 0 || !bytes.HasPrefix(text[start:], known) {
		return ParseServerMessage(text)
	}
	around := slices.Concat(text[:start], []byte("[]"), text[start+len(known):])
	m, err := ParseServerMessage(around)
	if err != nil || len(m.Result.Get("tools")) != 2 || &m.Result.Get("tools")[0] != &around[start] {
		return ParseServerMessage(text)
	}
	m.raw, m.Result = text, m.Result.With("tools", known)
	return m, nil
}

// The members that hold the entries of a list.
const (
	KeyTools     = "tools"
	KeyPrompts   = "prompts"
	KeyResources = "resources"
	KeyTemplates = "resourceTemplates"
)

var listKeys = []string{KeyTools, KeyPrompts, KeyResources, KeyTemplates}

// resultKeys are the members of a result that the gateway acts on.
var resultKeys = append([]string{"cacheScope", KeyRequestState}, listKeys...)

// Answers reports whether this is the response to the request with this id.
func (m *ServerMessage) Answers(id Value) bool {
	return m.Method == "" && id != nil && (bytes.Equal(m.ID, id) || IDKey(m.ID) == IDKey(id))
}

// IDKey is the same for two spellings of one id, such as 1 and 1.0, since servers re-encode ids.
func IDKey(id Value) string {
	if id.Kind() != '0' {
		return id.Kind().String() + Text(id)
	}
	number, _ := strconv.ParseFloat(string(id), 64)
	return strconv.FormatFloat(number, 'g', -1, 64)
}

// LooseIDKey is the same for two ids if some server could take them for one. Go's SDK cuts 1.5 to 1,
// and others compare ids as text.
func LooseIDKey(id Value) string {
	if id.Kind() != '0' {
		return Text(id)
	}
	number, _ := strconv.ParseFloat(string(id), 64)
	if math.Abs(number) >= 1<<63 {
		return "overflow"
	}
	return strconv.FormatInt(int64(number), 10)
}

// Unanswered reports whether the response is a bridge's word that the server gave none.
func (m *ServerMessage) Unanswered() bool {
	return m.Failed && m.ErrorCode() == CodeUpstream
}

// Lists reports whether the result has a list of tools, prompts, resources or their templates.
func (m *ServerMessage) Lists() bool {
	return slices.ContainsFunc(listKeys, func(key string) bool { return m.Result.Get(key) != nil })
}

// IsToolError reports whether the result says that the tool failed.
func (m *ServerMessage) IsToolError() bool { return m.Result.Get("isError").Kind() == 't' }

// SetResult sets one member of the result.
func (m *ServerMessage) SetResult(name string, value Value) {
	m.Result, m.edited = m.Result.With(name, value), true
}

// MarkPrivate keeps a result out of shared caches, since another grant may see less of it. One that
// must say how it is cached, and does not, is marked too.
func (m *ServerMessage) MarkPrivate(mustSay bool) {
	if scope := m.Result.Get("cacheScope"); m.Result != nil && Text(scope) != "private" && (scope != nil || mustSay && !m.NeedsInput()) {
		m.SetResult("cacheScope", String("private"))
	}
}

// EditList passes each entry of a list in the result through edit, which returns the entry to
// keep, or nil. An entry whose key cannot be read in exactly one way is dropped.
func (m *ServerMessage) EditList(list, key string, edit func(name string, entry Value) Value) error {
	value := m.Result.Get(list)
	if kind := value.Kind(); kind == 0 || kind == 'n' {
		return nil
	}
	entries, err := ParseArray(value)
	if errors.Is(err, errNotArray) {
		return nil // no client takes this for a list
	} else if err != nil {
		return fmt.Errorf("%s: %w", list, err)
	}
	kept, same := entries[:0], true
	for _, entry := range entries {
		var edited Value
		if members, err := ParseObject(entry); err == nil && checkKeys(members, key) == nil {
			edited = edit(members.Text(key), entry)
		}
		if same = same && string(edited) == string(entry); edited != nil {
			kept = append(kept, edited)
		}
	}
	if !same {
		m.SetResult(list, Array(kept))
	}
	return nil
}

// Bytes returns the message: exactly as it came, unless it was edited.
func (m *ServerMessage) Bytes() Value {
	if !m.edited {
		return m.raw
	}
	if m.Result == nil {
		return m.envelope.Value()
	}
	// The result is written in place, as it may be large.
	return m.envelope.appendTo(make(Value, 0, len(m.raw)+256), "result", m.Result)
}

// ErrorCode returns the code of an error response, or 0.
func (m *ServerMessage) ErrorCode() int {
	code, _ := strconv.Atoi(string(m.envelope.Object("error").Get("code")))
	return code
}
