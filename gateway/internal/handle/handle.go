// Package handle wraps the ids that a server gives out: sessions, events, tasks and requestState.
//
// A server cannot tell apart the grants that share its credential. So each id reaches the client
// inside a handle that no other grant can use, and that any node can open.
package handle

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/secret"
)

// Codec opens the handles that one request brings, and makes those of its reply.
type Codec struct {
	Keys *secret.Keyring
	// Scope is the id of the grant that alone can use the handles or, at the organisation's URL, of the agent.
	Scope uuid.UUID
	// EventPrefix tells, at that URL, whose event an id is.
	EventPrefix string

	// Session and LastEvent are zero until they are opened.
	Session   Session
	LastEvent Event
	// tasks has the handle of each task that is known to be the grant's, by the server's id.
	tasks map[string]string
}

// Session is an MCP session.
type Session struct {
	// ID is the server's. Digest names the session in counters and in the log, without being a key to it.
	ID, Digest string
	// Cookies are those that the server set as the session began, as a Cookie header has them.
	Cookies string
	// Client is set, and ID is no server's, if the gateway itself began the session.
	Client *Client
	handle string
}

// Event is the last event that a client saw of a stream.
type Event struct {
	ID string
	// Rules are those of the call whose stream it was.
	Rules ResultRules
}

// OpenSession sets Session from a client's handle.
func (c *Codec) OpenSession(handle string) error {
	var cookies []byte
	id, err := c.Keys.Unwrap(secret.SessionHandle, c.Scope, handle)
	if err != nil {
		if id, err = c.Keys.Unwrap(secret.CookieSessionHandle, c.Scope, handle); err != nil {
			return err
		}
		cookies, id, _ = bytes.Cut(id, []byte("\n"))
	}
	c.Session = Session{ID: string(id), Digest: sessionDigest(id), Cookies: string(cookies), handle: handle}
	return nil
}

func sessionDigest(id []byte) string {
	sum := sha256.Sum256(id)
	return hex.EncodeToString(sum[:8])
}

// Handle is the session's id as the client has it.
func (s Session) Handle() string { return s.handle }

// WrapSession returns the handle of a server's session, which began with these cookies.
func (c *Codec) WrapSession(id, cookies string) string {
	switch {
	case id == c.Session.ID:
		return c.Session.handle // the client compares it, and the keys may have rotated
	case cookies != "":
		return c.Keys.Wrap(secret.CookieSessionHandle, c.Scope, []byte(cookies+"\n"+id))
	}
	return c.Keys.Wrap(secret.SessionHandle, c.Scope, []byte(id))
}

// WrapCookies hides a session's later cookies from whoever can read Redis.
func (c *Codec) WrapCookies(cookies string) string {
	return c.Keys.Wrap(secret.CookiesHandle, c.Scope, []byte(cookies))
}

// OpenCookies reverses WrapCookies. For anything else it gives the cookies that the session began with.
func (c *Codec) OpenCookies(wrapped string) string {
	if cookies, err := c.Keys.Unwrap(secret.CookiesHandle, c.Scope, wrapped); err == nil {
		return string(cookies)
	}
	return c.Session.Cookies
}

// OpenEvent sets LastEvent from a client's handle.
func (c *Codec) OpenEvent(handle string) error {
	handle = strings.TrimPrefix(handle, c.EventPrefix)
	id, err := c.Keys.Unwrap(secret.CallEventHandle, c.Scope, handle)
	if err == nil {
		var rules []byte
		rules, id, _ = bytes.Cut(id, []byte("\n"))
		err = json.Unmarshal(rules, &c.LastEvent.Rules)
	} else {
		id, err = c.Keys.Unwrap(secret.EventHandle, c.Scope, handle)
	}
	c.LastEvent.ID = string(id)
	return err
}

// WrapEvent returns the handle of an event. It carries the rules, if they name a request.
func (c *Codec) WrapEvent(id []byte, rules ResultRules) []byte {
	if rules.Request != "" {
		return []byte(c.EventPrefix + c.Keys.Wrap(secret.CallEventHandle, c.Scope, slices.Concat(rules.Encode(), []byte("\n"), id)))
	}
	return []byte(c.EventPrefix + c.Keys.Wrap(secret.EventHandle, c.Scope, id))
}
