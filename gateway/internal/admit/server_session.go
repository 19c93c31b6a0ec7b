package admit

import (
	"context"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/toolgate/toolgate/internal/limit"
)

// Where the gateway is a server's client, Redis keeps the server's session under the agent's. One that
// is forgotten is opened again.
var serverSessions = limit.Keyspace{Prefix: "server-session", Max: 100_000, Evicts: true}

const serverSessionLifetime = 7 * 24 * time.Hour

// A node's copy saves a round trip. If it is out of date the server refuses it, and Redis is asked again.
func newServerSessionCache() *otter.Cache[limit.Key, string] {
	return otter.Must(&otter.Options[limit.Key, string]{
		MaximumWeight: 16 << 20, ExpiryCalculator: otter.ExpiryWriting[limit.Key, string](10 * time.Minute),
		Weigher: func(_ limit.Key, session string) uint32 { return uint32(len(session) + 300) },
	})
}

// serverSessionKey holds the credential and the identity, so that no session is used with another than it was opened with.
func (c *Calls) serverSessionKey() limit.Key {
	caller := c.Caller
	return serverSessions.Key(caller.OrgID, caller.GrantID.String()+c.Session.Digest+digest(string(caller.Endpoint.Credential[:])+string(caller.Holder.ID[:])+caller.Server.URL))
}

// ServerSession returns what [Calls.SaveServerSession] has kept, or "".
func (c *Calls) ServerSession() string {
	key := c.serverSessionKey()
	session, cached := c.admitter.serverSessions.GetIfPresent(key)
	if !cached {
		if session, _ = c.admitter.Values.Get(c.ctx, key); session != "" {
			c.admitter.serverSessions.Set(key, session)
		}
	}
	return session
}

// SaveServerSession keeps a session in place of an earlier one, which may be "". It returns the one to
// use, which is another request's if that came first.
func (c *Calls) SaveServerSession(earlier, session string) string {
	c.ForgetServerSession(earlier)
	key := c.serverSessionKey()
	first, err := c.admitter.Values.Lease(context.WithoutCancel(c.ctx), key, session, serverSessionLifetime)
	if err != nil {
		c.admitter.warn(c.ctx, "a server's session could not be shared with other nodes", err)
	} else if !first {
		if other := c.ServerSession(); other != "" {
			return other
		}
	}
	c.admitter.serverSessions.Set(key, session)
	return session
}

// ForgetServerSession drops a session, unless another has replaced it.
func (c *Calls) ForgetServerSession(session string) {
	key := c.serverSessionKey()
	if c.admitter.serverSessions.Invalidate(key); session != "" {
		_ = c.admitter.Values.Release(context.WithoutCancel(c.ctx), key, session) // or the server refuses it again
	}
}
