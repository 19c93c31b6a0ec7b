package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"

	"github.com/google/uuid"
)

// HandleKind keeps a handle of one kind from standing in for another.
type HandleKind byte

// The kinds of value that a server gives out and a client brings back.
const (
	SessionHandle HandleKind = iota + 1
	EventHandle
	TaskHandle
	StateHandle
	// CallEventHandle is an event's id together with what is known of its call.
	CallEventHandle
	// CookieSessionHandle is a session's id together with the cookies that came with it.
	CookieSessionHandle
	// CookiesHandle is a session's later cookies, as Redis keeps them.
	CookiesHandle

	sealNonce

	// ClientSessionHandle is a session that the gateway itself has begun with a client.
	ClientSessionHandle
	// ServerSessionHandle is one that it has begun with a server, as Redis keeps it.
	ServerSessionHandle
	// RequestHandle is the id of a server's request to a client, together with the grant to answer through.
	RequestHandle
)

var handleEncoding = base64.RawURLEncoding.Strict()

// Wrap hides content in a handle that only this grant can bring back. The same input gives the
// same handle, because clients compare ids: its authentication tag is the cipher's IV, as in SIV.
func (r *Keyring) Wrap(kind HandleKind, grant uuid.UUID, content []byte) string {
	k := r.keys[0]
	tag := k.tag(kind, grant, content)
	handle := make([]byte, headerSize+len(tag)+len(content))
	copy(handle, k.header)
	copy(handle[headerSize:], tag)
	cipher.NewCTR(k.handleMask, tag).XORKeyStream(handle[headerSize+len(tag):], content)
	return handleEncoding.EncodeToString(handle)
}

// Unwrap reverses [Keyring.Wrap].
func (r *Keyring) Unwrap(kind HandleKind, grant uuid.UUID, handle string) ([]byte, error) {
	raw, err := handleEncoding.DecodeString(handle)
	if err != nil {
		return nil, ErrUnreadable
	}
	k, rest, err := r.keyFor(raw)
	if err != nil || len(rest) < aes.BlockSize {
		return nil, ErrUnreadable
	}
	tag, content := rest[:aes.BlockSize], rest[aes.BlockSize:]
	cipher.NewCTR(k.handleMask, tag).XORKeyStream(content, content)
	if !hmac.Equal(tag, k.tag(kind, grant, content)) {
		return nil, ErrUnreadable
	}
	return content, nil
}

func (k *key) tag(kind HandleKind, grant uuid.UUID, content []byte) []byte {
	mac := hmac.New(sha256.New, k.handleMAC)
	mac.Write([]byte{byte(kind)})
	mac.Write(grant[:])
	mac.Write(content)
	return mac.Sum(nil)[:aes.BlockSize]
}
