package catalogue

import (
	"strings"

	"github.com/toolgate/toolgate/store"
)

// Snapshot is one version of a catalogue, ready to judge calls by. It never changes.
type Snapshot struct {
	paused []string
}

// NewSnapshot prepares a catalogue's entries.
func NewSnapshot(tools []store.Tool) *Snapshot {
	snapshot := &Snapshot{}
	for _, tool := range tools {
		if tool.Paused {
			snapshot.paused = append(snapshot.paused, tool.Name)
		}
	}
	return snapshot
}

// Paused reports whether a tool is paused, under any spelling that a lenient server would accept.
func (s *Snapshot) Paused(name string) bool {
	for _, paused := range s.paused {
		if strings.EqualFold(strings.TrimSpace(paused), strings.TrimSpace(name)) {
			return true
		}
	}
	return false
}
