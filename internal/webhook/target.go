package webhook

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"strings"
	"time"

	"github.com/google/uuid"
	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/toolgate/toolgate/internal/secret"
)

// Target is the sealed part of a webhook, or of a guardrail's check. The URL is here because, as with Slack, knowing it can be
// enough to post.
type Target struct {
	URL, Secret string
	// Earlier are the secrets that sign too, each for a while after it was replaced.
	Earlier []earlierSecret `json:",omitempty"`
}

type earlierSecret struct {
	Secret string
	Until  time.Time
}

// Rotate returns the target with a new secret. The earlier ones sign for at most overlap more.
func (t Target) Rotate(now time.Time, overlap time.Duration) Target {
	next, end := Target{URL: t.URL, Secret: NewSecret()}, now.Add(overlap)
	for _, earlier := range append([]earlierSecret{{t.Secret, end}}, t.Earlier...) {
		if earlier.Until.After(end) {
			earlier.Until = end
		}
		if earlier.Until.After(now) {
			next.Earlier = append(next.Earlier, earlier)
		}
	}
	return next
}

// sign returns the value of the signature header, which has one signature for each secret in force.
func (t Target) sign(id string, now time.Time, content []byte) (string, error) {
	secrets := []string{t.Secret}
	for _, earlier := range t.Earlier {
		if earlier.Until.After(now) {
			secrets = append(secrets, earlier.Secret)
		}
	}
	signatures := make([]string, len(secrets))
	for i, key := range secrets {
		signer, err := standard.NewWebhook(key)
		if err != nil {
			return "", err
		}
		if signatures[i], err = signer.Sign(id, now, content); err != nil {
			return "", err
		}
	}
	return strings.Join(signatures, " "), nil
}

// NewSecret returns a random signing secret, in the form that Standard Webhooks libraries take.
func NewSecret() string {
	raw := make([]byte, 32)
	rand.Read(raw)
	return "whsec_" + base64.StdEncoding.EncodeToString(raw)
}

// Seal encrypts the target for one webhook.
func (t Target) Seal(keys *secret.Keyring, webhook uuid.UUID) []byte {
	plain, _ := json.Marshal(t) // strings and recent times always encode
	return keys.Seal(plain, row(webhook))
}

func row(webhook uuid.UUID) string { return "webhook " + webhook.String() }

// OpenTarget reverses [Target.Seal].
func OpenTarget(keys *secret.Keyring, id uuid.UUID, sealed []byte) (target Target, _ error) {
	plain, err := keys.Open(sealed, row(id))
	if err == nil {
		err = json.Unmarshal(plain, &target)
	}
	return target, err
}
