package handle

import (
	"encoding/binary"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/secret"
)

// ContinuationLifetime is how long a person has to answer a server's question.
const ContinuationLifetime = time.Hour

// Continuation is what a requestState handle holds: how a call that asked for input may go on.
type Continuation struct {
	continuationHeader
	// ServerState is the server's own requestState, if it sent one.
	ServerState []byte
}

// continuationHeader is encoded field by field, so the fields keep their order and size.
type continuationHeader struct {
	// Nonce is spent when the call goes on.
	Nonce   uuid.UUID
	Expires int64
	// Digest is that of the call, or zero if no call may go on with this state.
	Digest [32]byte
	Paid   Payment
}

// Payment says where a call was charged, so that a later round can give the charge back.
type Payment struct {
	Call uuid.UUID
	// At is in microseconds by the counters' clock, and zero if nothing was charged.
	At            int64
	Policy        uuid.UUID
	PolicyVersion int64
	// Approval is the one that the call spent, if any.
	Approval uuid.UUID
}

// WrapState returns the requestState with which the call that has this digest can go on, once.
func (c *Codec) WrapState(digest [32]byte, paid Payment, serverState []byte) string {
	header := continuationHeader{Nonce: uuid.New(), Expires: time.Now().Add(ContinuationLifetime).Unix(), Digest: digest, Paid: paid}
	content, _ := binary.Append(nil, binary.BigEndian, header) // it has a fixed size
	return c.Keys.Wrap(secret.StateHandle, c.Scope, append(content, serverState...))
}

// OpenState reads the requestState of a call with this digest. It returns nil for one that is the
// grant's, but has expired or belongs to another call.
func (c *Codec) OpenState(handle string, digest [32]byte) (*Continuation, error) {
	content, err := c.Keys.Unwrap(secret.StateHandle, c.Scope, handle)
	if err != nil {
		return nil, err
	}
	var earlier Continuation
	size, err := binary.Decode(content, binary.BigEndian, &earlier.continuationHeader)
	if err != nil || earlier.Digest != digest || time.Now().Unix() >= earlier.Expires {
		return nil, err
	}
	if len(content) > size {
		earlier.ServerState = content[size:]
	}
	return &earlier, nil
}
