package secret

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"regexp"

	"github.com/golang-jwt/jwt/v5"
	"github.com/google/uuid"
)

const identityKeyPrefix = "toolgate-"

var base64URL = base64.RawURLEncoding.EncodeToString

// IdentityToken matches whatever [Keyring.SignIdentity] makes, on any node. Base64 spells the first
// 30 bytes of the header the same whatever follows.
var IdentityToken = regexp.MustCompile(base64URL([]byte(`{"alg":"ES256","kid":"` + identityKeyPrefix)[:30]) + `[\w-]*(\.[\w-]+){0,2}`)

// IdentityKey is a public key that verifies identities, as a JWK.
type IdentityKey struct {
	Type      string `json:"kty"`
	Curve     string `json:"crv"`
	Algorithm string `json:"alg"`
	Use       string `json:"use"`
	ID        string `json:"kid"`
	X         string `json:"x"`
	Y         string `json:"y"`
}

// identityKey is derived anew each time, so it needs no storage and rotates with the ring.
func (k *key) identityKey(org uuid.UUID) (*ecdsa.PrivateKey, IdentityKey) {
	for attempt := byte(0); ; attempt++ {
		mac := hmac.New(sha256.New, k.identity)
		mac.Write(append(org[:], attempt))
		private, err := ecdsa.ParseRawPrivateKey(elliptic.P256(), mac.Sum(nil))
		if err != nil {
			continue // one value in four billion is out of the curve's range
		}
		point, _ := private.PublicKey.Bytes() // it is valid; a tag, then x and y
		id := sha256.Sum256(point)
		return private, IdentityKey{"EC", "P-256", "ES256", "sig", identityKeyPrefix + base64URL(id[:12]), base64URL(point[1:33]), base64URL(point[33:])}
	}
}

// SignIdentity returns an ES256 token under an organisation's own key.
func (r *Keyring) SignIdentity(org uuid.UUID, claims jwt.Claims) (string, error) {
	private, public := r.keys[0].identityKey(org)
	token := jwt.NewWithClaims(jwt.SigningMethodES256, claims)
	token.Header["kid"] = public.ID
	return token.SignedString(private)
}

// IdentityKeys returns an organisation's public key under each key of the ring.
func (r *Keyring) IdentityKeys(org uuid.UUID) []IdentityKey {
	keys := make([]IdentityKey, len(r.keys))
	for i, k := range r.keys {
		_, keys[i] = k.identityKey(org)
	}
	return keys
}
