package secret

import "github.com/golang-jwt/jwt/v5"

// SignJWT returns a token that [Keyring.ParseJWT] accepts until it expires.
func (r *Keyring) SignJWT(claims jwt.Claims) (string, error) {
	return jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString(r.keys[0].signing)
}

// ParseJWT checks a token's signature, expiry and audience, and fills claims.
func (r *Keyring) ParseJWT(token, audience string, claims jwt.Claims) error {
	var keys jwt.VerificationKeySet
	for _, k := range r.keys {
		keys.Keys = append(keys.Keys, k.signing)
	}
	_, err := jwt.ParseWithClaims(token, claims, func(*jwt.Token) (any, error) { return keys, nil },
		jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Alg()}), jwt.WithAudience(audience), jwt.WithExpirationRequired())
	return err
}
