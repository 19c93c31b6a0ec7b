package catalogue

import (
	"strings"

	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
)

// Snapshot is one version of a catalogue, ready to judge calls by. It never changes.
// A nil *Snapshot stands for no catalogue, and pins nothing.
type Snapshot struct {
	listed []policy.Tool
	tools  map[string]policy.Tool
	paused []string
	// unknown is the review that a name outside the catalogue needs.
	unknown policy.Review
}

var noSchema = policy.NewSchema(nil)

// NewSnapshot prepares a catalogue's entries.
func NewSnapshot(tools []store.Tool) *Snapshot {
	snapshot := &Snapshot{listed: []policy.Tool{}, tools: make(map[string]policy.Tool, len(tools))}
	for _, tool := range tools {
		if tool.Paused {
			snapshot.paused = append(snapshot.paused, tool.Name)
		}
		known := policy.Tool{Name: tool.Name, Schema: inputSchema(tool.Definition)}
		if snapshot.tools[tool.Name] = known; tool.Status != store.ToolRemoved {
			snapshot.listed = append(snapshot.listed, known)
		}
	}
	return snapshot
}

// FromDefinitions returns the catalogue of a server that has just listed these tools for the first time.
func FromDefinitions(definitions []mcp.Tool) *Snapshot {
	snapshot := NewSnapshot(reconcile(nil, definitions))
	snapshot.unknown = policy.ReviewUnlessNamed
	return snapshot
}

func inputSchema(definition []byte) *policy.Schema {
	members, _ := mcp.ParseObject(definition) // it was parsed on its way into the catalogue
	return policy.NewSchema(members.Get("inputSchema"))
}

// SchemaWarnings say what validation cannot check of a tool's arguments.
func SchemaWarnings(definition []byte) []string { return inputSchema(definition).Warnings() }

// Tools returns the tools that the server lists.
func (s *Snapshot) Tools() []policy.Tool {
	if s == nil {
		return nil
	}
	return s.listed
}

// Tool returns what is known of a name.
func (s *Snapshot) Tool(name string) policy.Tool {
	if s == nil {
		return policy.Tool{Name: name}
	}
	if tool, ok := s.tools[name]; ok {
		return tool
	}
	return policy.Tool{Name: name, Schema: noSchema, Review: s.unknown}
}

// Paused reports whether a tool is paused, under any spelling that a lenient server would accept.
func (s *Snapshot) Paused(name string) bool {
	if s == nil {
		return false
	}
	for _, paused := range s.paused {
		if strings.EqualFold(strings.TrimSpace(paused), strings.TrimSpace(name)) {
			return true
		}
	}
	return false
}
