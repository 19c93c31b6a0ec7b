package judge

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/toolgate/toolgate/internal/limit"
	"github.com/toolgate/toolgate/policy"
)

// longestCounter bounds a key that holds a tool's name, which the caller chooses.
const longestCounter = 600

// Counters names the counters that a layer's charges fall on for this caller. session is empty
// where there is no MCP session.
func (c *Caller) Counters(layer Layer, charges []policy.Charge, session string) []limit.Charge {
	if len(charges) == 0 {
		return nil
	}
	counters := make([]limit.Charge, len(charges))
	for i, charge := range charges {
		// The key is kept in Postgres too, which takes neither NUL nor invalid UTF-8.
		if len(charge.Counter) > longestCounter || strings.ContainsRune(charge.Counter, 0) || !utf8.ValidString(charge.Counter) {
			charge.Counter = fmt.Sprintf("%x", sha256.Sum256([]byte(charge.Counter)))
		}
		key := layer.CounterPrefix + string(charge.Scope) + ":" + c.holder(layer, charge.Scope, session) + ":" + charge.Counter
		counters[i] = limit.Charge{
			Counter: limit.Counter{Key: key, Window: charge.Window, Calendar: charge.Calendar},
			Cost:    int64(charge.Cost), Max: int64(charge.Max),
		}
	}
	return counters
}

// holder is whose count a scope means.
func (c *Caller) holder(layer Layer, scope policy.Scope, session string) string {
	switch {
	case scope == policy.ScopeOrg, scope == policy.ScopePolicy && layer.Guardrail != nil:
		return ""
	case scope == policy.ScopeServer:
		return c.ServerID.String()
	case scope == policy.ScopePolicy && c.PolicyID != nil:
		return c.PolicyID.String()
	case scope == policy.ScopeOwner && c.OwnerID != nil:
		return c.OwnerID.String()
	case scope == policy.ScopeOwner || scope == policy.ScopeAgent:
		return c.AgentID.String()
	case scope == policy.ScopeSession:
		return c.GrantID.String() + "/" + session
	}
	return c.GrantID.String()
}
