package gateway

import (
	"context"
	"encoding/binary"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/internal/secret"
)

// continuationLifetime is how long a person has to answer a server's question.
const continuationLifetime = time.Hour

var foreignState = mcp.Errorf(mcp.CodeInvalidParams, "requestState was altered, or is not this grant's. Make the call again without it.")

// continuation is what a requestState handle holds, before the server's own state.
type continuation struct {
	// Nonce is spent when the call goes on.
	Nonce   uuid.UUID
	Expires int64
	Digest  [32]byte
	Paid    payment
}

// payment says where a call was charged, so that a later round can give the charge back.
type payment struct {
	Call uuid.UUID
	// At is in microseconds by the counters' clock, and zero if nothing was charged.
	At            int64
	Policy        uuid.UUID
	PolicyVersion int64
	// Approval is the one that the call spent, if any.
	Approval uuid.UUID
}

func (x *exchange) payment(call uuid.UUID, at time.Time) payment {
	return payment{Call: call, At: at.UnixMicro(), Policy: *x.grant.PolicyID, PolicyVersion: int64(*x.grant.PolicyVersion)}
}

// wrapState gives a result that asks for input our state, whether or not the server sent its own.
func (x *exchange) wrapState(message *mcp.ServerMessage, answered *call) {
	next := continuation{Nonce: uuid.New(), Expires: time.Now().Add(continuationLifetime).Unix()}
	if answered != nil && answered.Continuable() {
		next.Digest, next.Paid = answered.Digest(), answered.paid
	}
	content, _ := binary.Append(nil, binary.BigEndian, next) // it has a fixed size
	content = append(content, message.Result.Get(mcp.KeyRequestState)...)
	message.SetResult(mcp.KeyRequestState, mcp.String(x.Keys.Wrap(secret.StateHandle, x.grant.GrantID, content)))
}

// openState takes our state out of a call, and notes whether it could continue an earlier one.
func (x *exchange) openState(c *call) *mcp.Error {
	handle := c.Params.Get(mcp.KeyRequestState)
	if kind := handle.Kind(); kind == 0 || kind == 'n' || string(handle) == `""` {
		return nil
	}
	var earlier continuation
	content, _ := x.Keys.Unwrap(secret.StateHandle, x.grant.GrantID, mcp.Text(handle))
	size, err := binary.Decode(content, binary.BigEndian, &earlier)
	if err != nil {
		return foreignState
	}
	c.SetParam(mcp.KeyRequestState, nil)
	if earlier.Digest == c.Digest() && time.Now().Unix() < earlier.Expires {
		if c.continues = &earlier; len(content) > size {
			c.serverState = content[size:]
		}
	}
	return nil
}

// resume spends the call's continuation and reports whether it was the first to. Any other call is
// a new one, which the server starts afresh.
func (x *exchange) resume(c *call) bool {
	if c.continues == nil || c.resumed {
		return c.resumed
	}
	ctx := context.WithoutCancel(x.request.Context())
	c.resumed, _ = x.Counters.Remember(ctx, x.grant.OrgID, "continued:"+c.continues.Nonce.String(), continuationLifetime+time.Minute)
	if c.resumed {
		c.paid = c.continues.Paid
		c.SetParam(mcp.KeyRequestState, c.serverState)
	}
	return c.resumed
}
