package issuer

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	json "github.com/go-json-experiment/json"
)

// Leeway is how far an issuer's clock may be from ours.
const Leeway = 30 * time.Second

const maxTokenBytes = 64 << 10

var (
	algorithms = []jose.SignatureAlgorithm{jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA}

	errMalformed = errors.New("the token is not a signed JWT")
)

// Expected says who must have signed a token, and for whom.
type Expected struct{ Issuer, Audience string }

// Token is the content of a JWT.
type Token struct {
	// Type is the typ header.
	Type    string
	Subject string
	Claims  map[string]any
	Expiry  time.Time
}

// From reports whether the token names issuerURL as its issuer. Google also writes its own without the scheme.
func (t Token) From(issuerURL string) bool {
	named, _ := t.Claims["iss"].(string)
	return named == issuerURL || named == "accounts.google.com" && issuerURL == "https://accounts.google.com"
}

// Audiences returns the aud claim, which may be one text or a list.
func (t Token) Audiences() (names []string) {
	list, ok := t.Claims["aud"].([]any)
	if !ok {
		list = []any{t.Claims["aud"]}
	}
	for _, item := range list {
		if name, ok := item.(string); ok {
			names = append(names, name)
		}
	}
	return names
}

// Peek reads a token without verifying it, to choose what to verify it against.
func Peek(raw string) (Token, error) {
	if len(raw) > maxTokenBytes || strings.Count(raw, ".") != 2 {
		return Token{}, errMalformed
	}
	var header, claims map[string]any
	parts := strings.Split(raw, ".")
	if !decode(parts[0], &header) || !decode(parts[1], &claims) {
		return Token{}, errMalformed
	}
	token := Token{Claims: claims}
	token.Type, _ = header["typ"].(string)
	token.Subject, _ = claims["sub"].(string)
	return token, nil
}

func decode(part string, into any) bool {
	text, err := base64.RawURLEncoding.DecodeString(part)
	return err == nil && json.Unmarshal(text, into) == nil
}

// Verify checks a token's algorithm, issuer, signature, audience and times. orgSlug is empty for the installation's own provider.
func (c *Cache) Verify(ctx context.Context, orgSlug, raw string, want Expected) (Token, error) {
	token, err := Peek(raw)
	if err != nil {
		return Token{}, err
	}
	signed, err := jwt.ParseSigned(raw, algorithms)
	if wrong, ok := errors.AsType[*jose.ErrUnexpectedSignatureAlgorithm](err); ok {
		return Token{}, fmt.Errorf("the token's algorithm is %.20q, and only those with a public key are accepted", wrong.Got)
	} else if err != nil {
		return Token{}, errMalformed
	}
	if !token.From(want.Issuer) {
		named, _ := token.Claims["iss"].(string)
		return Token{}, fmt.Errorf("the token's issuer is %.200q, not %q", named, want.Issuer)
	}
	if err := c.checkSignature(ctx, orgSlug, want.Issuer, signed); err != nil {
		return Token{}, err
	}
	if audiences := token.Audiences(); want.Audience == "" || !slices.Contains(audiences, want.Audience) {
		return Token{}, fmt.Errorf("the token's audience is %.200q, not %q", strings.Join(audiences, ", "), want.Audience)
	}
	if token.Subject == "" {
		return Token{}, errors.New("the token has no subject")
	}
	if token.Expiry, err = checkTimes(signed, c.now()); err != nil {
		return Token{}, err
	}
	return token, nil
}

func (c *Cache) checkSignature(ctx context.Context, orgSlug, issuerURL string, signed *jwt.JSONWebToken) error {
	header := signed.Headers[0]
	signedIt := func(key jose.JSONWebKey) bool {
		return (header.KeyID == "" || key.KeyID == "" || key.KeyID == header.KeyID) &&
			(key.Algorithm == "" || key.Algorithm == header.Algorithm) && signed.Claims(key.Key) == nil
	}
	// If none of the cached keys fits, the issuer may have rotated them.
	for _, since := range []time.Time{{}, c.now()} {
		if keys, err := c.keys(ctx, orgSlug, issuerURL, since); err != nil || slices.ContainsFunc(keys, signedIt) {
			return err
		}
	}
	return errors.New("the token's signature fits none of the issuer's keys")
}

func checkTimes(verified *jwt.JSONWebToken, now time.Time) (expiry time.Time, _ error) {
	var times struct {
		Expiry    *jwt.NumericDate `json:"exp"`
		NotBefore *jwt.NumericDate `json:"nbf"`
		IssuedAt  *jwt.NumericDate `json:"iat"`
	}
	if verified.UnsafeClaimsWithoutVerification(&times) != nil || times.Expiry == nil {
		return expiry, errors.New("the token has no expiry, or a time that is not a number")
	}
	if expiry = times.Expiry.Time(); now.Add(-Leeway).After(expiry) {
		return expiry, fmt.Errorf("the token expired at %s", expiry.UTC().Format(time.RFC3339))
	}
	for _, start := range []time.Time{times.NotBefore.Time(), times.IssuedAt.Time()} {
		if start.After(now.Add(Leeway)) {
			return expiry, fmt.Errorf("the token is not yet valid: its time starts at %s", start.UTC().Format(time.RFC3339))
		}
	}
	return expiry, nil
}
