package mcp

import "slices"

const (
	metaCapabilities = "io.modelcontextprotocol/clientCapabilities"
	metaClient       = "io.modelcontextprotocol/clientInfo"
	metaServer       = "io.modelcontextprotocol/serverInfo"
	metaLogLevel     = "io.modelcontextprotocol/logLevel"
)

// revisions are those that the gateway speaks itself, newest first.
var revisions = []Revision{Revision20260728, Revision20251125, Revision20250618, Revision20250326}

var toolgate = Object{{"name", String("toolgate")}, {"version", String("1")}}.Value()

// AgreedRevision is the one with which the gateway answers an initialize.
func (m *Message) AgreedRevision() Revision {
	if asked := Revision(m.Params.Text("protocolVersion")); slices.Contains(revisions[1:], asked) {
		return asked
	}
	return revisions[1]
}

// CheckRevision refuses one that the gateway does not speak.
func CheckRevision(asked Revision) *Error {
	if slices.Contains(revisions, asked) {
		return nil
	}
	problem := Errorf(CodeBadRevision, "Unsupported protocol version %.40q.", asked)
	problem.Data = Object{{"supported", supportedRevisions()}, {"requested", String(string(asked))}}.Value()
	return problem
}

func supportedRevisions() Value {
	names := make([]Value, len(revisions))
	for i, revision := range revisions {
		names[i] = String(string(revision))
	}
	return Array(names)
}

// Greeting returns the gateway's own response to an initialize or a server/discover.
func (m *Message) Greeting(revision Revision, capabilities Object, instructions string) Value {
	result := Object{{"capabilities", capabilities.Value()}}
	if instructions != "" {
		result = result.With("instructions", String(instructions))
	}
	if m.Method == MethodDiscover {
		return UncachedResult(m.ID, revision, result.With("supportedVersions", supportedRevisions()).With("_meta", Object{{metaServer, toolgate}}.Value()))
	}
	return response(m.ID, "result", result.With("protocolVersion", String(string(m.AgreedRevision()))).With("serverInfo", toolgate))
}

// ClientCapabilities returns what a request says that its client can do for a server during a call:
// elicitation and sampling, with their known options. So it is small, whatever the client sent.
func (m *Message) ClientCapabilities() Value {
	declared, kept := m.Meta.Object(metaCapabilities), Object{}
	if m.Method == MethodInitialize {
		declared = m.Params.Object("capabilities")
	}
	for _, known := range [][]string{{"elicitation", "form", "url"}, {"sampling", "context", "tools"}} {
		if declared.Get(known[0]).Kind() != '{' {
			continue
		}
		var options Object
		for _, option := range known[1:] {
			if declared.Object(known[0]).Get(option).Kind() == '{' {
				options = options.With(option, Value("{}"))
			}
		}
		kept = kept.With(known[0], options.Value())
	}
	return kept.Value()
}

// Initialize returns the request with which the gateway begins a session of its own.
func Initialize(id Value, revision Revision, capabilities Value) Value {
	params := Object{{"protocolVersion", String(string(revision))}, {"capabilities", capabilities}, {"clientInfo", toolgate}}
	return Object{{"jsonrpc", String("2.0")}, {"id", id}, {"method", String(MethodInitialize)}, {"params", params.Value()}}.Value()
}

// Initialized returns the notification that ends a handshake.
func Initialized() Value { return notification(MethodInitialized, nil) }

// Cancellation returns the notification that cancels a request.
func Cancellation(id Value) Value { return notification(MethodCancelled, Object{{"requestId", id}}) }
