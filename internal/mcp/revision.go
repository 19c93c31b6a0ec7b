package mcp

// Headers of the Streamable HTTP transport, in Go's canonical spelling.
const (
	HeaderSession     = "Mcp-Session-Id"
	HeaderRevision    = "Mcp-Protocol-Version"
	HeaderLastEventID = "Last-Event-Id"
)

// Media types of replies.
const (
	MediaJSON = "application/json"
	MediaSSE  = "text/event-stream"
)

const metaRevision = "io.modelcontextprotocol/protocolVersion"

// Revision is a version of the protocol. Being dates, revisions sort as text.
type Revision string

// The revisions at which something that the gateway cares about changed.
const (
	Revision20250326 Revision = "2025-03-26"
	Revision20250618 Revision = "2025-06-18"
	Revision20251125 Revision = "2025-11-25"
	Revision20260728 Revision = "2026-07-28"
)

// Stateless reports whether the revision does without a handshake and sessions.
func (r Revision) Stateless() bool { return r >= Revision20260728 }

// HasCoreTasks reports whether a request that asks for a task must get one, or an error.
func (r Revision) HasCoreTasks() bool { return r == Revision20251125 }

// ResourceNotFound is the revision's error code for a resource that does not exist.
func (r Revision) ResourceNotFound() int {
	if r.Stateless() {
		return CodeInvalidParams
	}
	return CodeResourceNotFound
}

// Revision returns the revision that a message is written in, given its request's version header.
func (m *Message) Revision(header string) Revision {
	if stated := m.Meta.Text(metaRevision); stated != "" {
		return Revision(stated)
	}
	if header != "" {
		return Revision(header)
	}
	return Revision20250326
}
