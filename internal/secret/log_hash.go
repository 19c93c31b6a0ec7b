package secret

import (
	"encoding/hex"

	"github.com/google/uuid"
)

// loggedContent keeps the log's hashes apart from the tags of handles.
const loggedContent HandleKind = 0xff

// LogHash stands for content in an organisation's log. It shows that two calls were alike, and
// cannot be matched against guesses without the key.
func (r *Keyring) LogHash(org uuid.UUID, content []byte) string {
	return "hmac:" + hex.EncodeToString(r.keys[0].tag(loggedContent, org, content))
}
