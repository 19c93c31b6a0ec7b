package handle

import (
	"slices"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/secret"
)

// WrapRequest returns the id under which a client gets a server's request, so that two servers' ids
// never meet and its response can reach only that server, in this session.
func (c *Codec) WrapRequest(grant uuid.UUID, id []byte) string {
	return c.Keys.Wrap(secret.RequestHandle, c.Scope, slices.Concat([]byte(c.Session.Digest), grant[:], id))
}

// OpenRequest reverses [Codec.WrapRequest].
func (c *Codec) OpenRequest(handle string) (grant uuid.UUID, id []byte, ok bool) {
	content, err := c.Keys.Unwrap(secret.RequestHandle, c.Scope, handle)
	start := len(c.Session.Digest)
	if err != nil || start == 0 || len(content) <= start+len(grant) || string(content[:start]) != c.Session.Digest {
		return grant, nil, false
	}
	return uuid.UUID(content[start:]), content[start+len(grant):], true
}
