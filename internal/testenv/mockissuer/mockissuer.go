// Package mockissuer publishes keys as an OpenID Connect issuer does, and signs whatever a test wants.
package mockissuer

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
)

// Issuer has one key at a time.
type Issuer struct {
	*httptest.Server
	// KeyFetches counts the requests for its keys.
	KeyFetches atomic.Int64

	key atomic.Pointer[jose.JSONWebKey]
	t   testing.TB
}

// Start serves an issuer on loopback until the test ends.
func Start(t testing.TB) *Issuer {
	i := &Issuer{t: t}
	i.Rotate("first")
	i.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		base := "http://" + r.Host
		answer := map[string]any{"issuer": base, "jwks_uri": base + "/keys", "authorization_endpoint": base + "/authorize", "token_endpoint": base + "/token"}
		if r.URL.Path == "/keys" {
			i.KeyFetches.Add(1)
			answer = map[string]any{"keys": []any{map[string]string{"kty": "of the future"}, i.key.Load().Public()}}
		}
		_ = json.NewEncoder(w).Encode(answer)
	}))
	t.Cleanup(i.Close)
	return i
}

// Rotate replaces the key. The id may be empty.
func (i *Issuer) Rotate(id string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		i.t.Fatal(err)
	}
	i.key.Store(&jose.JSONWebKey{Key: key, KeyID: id})
}

// Sign returns a token that is good for 20 minutes. Each set of claims overrides those before, and nil removes one.
func (i *Issuer) Sign(typ string, sets ...map[string]any) string {
	claims := map[string]any{"iss": i.URL, "sub": "someone", "jti": rand.Text(), "iat": time.Now().Unix(), "exp": time.Now().Add(20 * time.Minute).Unix()}
	for _, set := range sets {
		maps.Copy(claims, set)
	}
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: i.key.Load()}, new(jose.SignerOptions).WithType(jose.ContentType(typ)))
	if err != nil {
		i.t.Fatal(err)
	}
	token, err := jwt.Signed(signer).Claims(claims).Serialize()
	if err != nil {
		i.t.Fatal(err)
	}
	return token
}
