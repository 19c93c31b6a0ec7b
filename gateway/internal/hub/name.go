package hub

import (
	"crypto/sha256"
	"encoding/hex"
	"iter"
	"strings"

	"github.com/toolgate/toolgate/gateway/internal/access"
	"github.com/toolgate/toolgate/internal/mcp"
)

const (
	// A slug has no underscore, so the first separator ends it.
	separator = "__"
	// maxName is the most that models' APIs take.
	maxName = 64
	// A shortened name ends with hashMark and hashDigits of a hash of the whole.
	hashMark, hashDigits = "--", 12

	uriScheme = "toolgate://"
)

func isPlain(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' || r == '-'
}

func isShortened(name string) bool {
	start := len(name) - hashDigits
	return start >= 0 && strings.HasSuffix(name[:start], hashMark) && strings.Trim(name[start:], "0123456789abcdef") == ""
}

// qualified returns the name of a server's tool or prompt among all of an agent's. It depends on no other
// name, so it never changes. One that only looks shortened is shortened too, so no two are the same.
func qualified(slug, own string) string {
	name := slug + separator + own
	if len(name) <= maxName && !isShortened(name) && !strings.ContainsFunc(own, func(r rune) bool { return !isPlain(r) }) {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	// The tool's own name says more than the end of a long slug.
	const room = maxName - len(hashMark) - hashDigits
	name = slug[:min(len(slug), max(room-len(separator)-len(own), room/3))] + separator + strings.Map(func(r rune) rune {
		if isPlain(r) {
			return r
		}
		return '_'
	}, own)
	return name[:min(len(name), room)] + hashMark + hex.EncodeToString(sum[:hashDigits/2])
}

// findNamed reverses [qualified]. Whether the server has such a name is for its policy and itself to say.
func findNamed(agent *access.Caller, name string, ownNames func(*access.Caller) iter.Seq[string]) (*access.Caller, string) {
	slug, own, _ := strings.Cut(name, separator)
	if !isShortened(name) {
		return agent.GrantOn(slug), own
	}
	for _, grant := range agent.Grants {
		if !strings.HasPrefix(grant.ServerSlug, slug) {
			continue
		}
		for own := range ownNames(grant) {
			if qualified(grant.ServerSlug, own) == name {
				return grant, own
			}
		}
	}
	return nil, ""
}

// FindTool returns the grant that has a tool, or nil, and the tool's own name.
func FindTool(agent *access.Caller, name string) (*access.Caller, string) {
	return findNamed(agent, name, func(grant *access.Caller) iter.Seq[string] { return grant.Catalogue.Names() })
}

func promptNames(grant *access.Caller) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, entry := range grant.Entries[mcp.KeyPrompts] {
			if !yield(mcp.Members(entry).Text("name")) {
				return
			}
		}
	}
}

// qualifiedURI keeps the server's own at its end, so a template still expands.
func qualifiedURI(slug, own string) string { return uriScheme + slug + "/" + own }

func findResource(agent *access.Caller, uri string) (*access.Caller, string) {
	rest, ours := strings.CutPrefix(uri, uriScheme)
	if !ours {
		return nil, ""
	}
	slug, own, _ := strings.Cut(rest, "/")
	return agent.GrantOn(slug), own
}
