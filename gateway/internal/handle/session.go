package handle

import (
	"crypto/rand"
	"strings"

	"github.com/toolgate/toolgate/internal/secret"
)

// Client is what a client said of itself in its handshake, as far as its servers are told.
type Client struct {
	Revision string
	// Capabilities is a small JSON object.
	Capabilities string
}

// BeginClientSession sets Session to a new one between the gateway and a client.
func (c *Codec) BeginClientSession(client Client) {
	id := rand.Text()
	handle := c.Keys.Wrap(secret.ClientSessionHandle, c.Scope, []byte(id+"\n"+client.Revision+"\n"+client.Capabilities))
	c.Session = Session{ID: id, Digest: sessionDigest([]byte(id)), Client: &client, handle: handle}
}

// OpenClientSession is [Codec.OpenSession] for one that [Codec.BeginClientSession] began.
func (c *Codec) OpenClientSession(handle string) error {
	content, err := c.Keys.Unwrap(secret.ClientSessionHandle, c.Scope, handle)
	if err == nil {
		id, revision, capabilities := threeLines(content)
		c.Session = Session{ID: id, Digest: sessionDigest([]byte(id)), Client: &Client{revision, capabilities}, handle: handle}
	}
	return err
}

// ServerSession is one that the gateway has begun with a server.
type ServerSession struct {
	// ID is empty if the server keeps no sessions.
	ID, Revision, Cookies string
}

// WrapServerSession hides a session from whoever can read Redis.
func (c *Codec) WrapServerSession(s ServerSession) string {
	return c.Keys.Wrap(secret.ServerSessionHandle, c.Scope, []byte(s.ID+"\n"+s.Cookies+"\n"+s.Revision))
}

// OpenServerSession reverses [Codec.WrapServerSession].
func (c *Codec) OpenServerSession(wrapped string) (s ServerSession, ok bool) {
	content, err := c.Keys.Unwrap(secret.ServerSessionHandle, c.Scope, wrapped)
	s.ID, s.Cookies, s.Revision = threeLines(content)
	return s, err == nil
}

func threeLines(content []byte) (first, second, rest string) {
	first, rest, _ = strings.Cut(string(content), "\n")
	second, rest, _ = strings.Cut(rest, "\n")
	return first, second, rest
}
