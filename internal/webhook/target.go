package webhook

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

// Target is the sealed part of a webhook. The URL is here because, as with Slack, knowing it can be
// enough to post.
type Target struct{ URL, Secret string }

// NewSecret returns a random signing secret, in the form that Standard Webhooks libraries take.
func NewSecret() string {
	raw := make([]byte, 32)
	rand.Read(raw)
	return "whsec_" + base64.StdEncoding.EncodeToString(raw)
}

// Seal encrypts the target for one webhook.
func (t Target) Seal(keys *secret.Keyring, webhook uuid.UUID) []byte {
	plain, _ := json.Marshal(t) // strings always encode
	return keys.Seal(plain, "webhook "+webhook.String())
}

// OpenTarget reverses [Target.Seal].
func OpenTarget(keys *secret.Keyring, hook store.Webhook) (target Target, _ error) {
	plain, err := keys.Open(hook.Sealed, "webhook "+hook.ID.String())
	if err == nil {
		err = json.Unmarshal(plain, &target)
	}
	return target, err
}
