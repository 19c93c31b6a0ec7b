package secret

import (
	"crypto/rand"
	"crypto/sha256"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/google/uuid"
)

// AccessClaims are what an OAuth access token says.
type AccessClaims struct {
	jwt.RegisteredClaims
	Org           uuid.UUID `json:"org"`
	Authorisation uuid.UUID `json:"sid"`
}

// NewAccessClaims binds a token to one proxy URL for a while.
func NewAccessClaims(issuer, proxyURL string, org, user, authorisation uuid.UUID, lifetime time.Duration) AccessClaims {
	now := time.Now()
	return AccessClaims{Org: org, Authorisation: authorisation, RegisteredClaims: jwt.RegisteredClaims{
		ID: rand.Text(), Issuer: issuer, Subject: user.String(), Audience: jwt.ClaimStrings{proxyURL},
		IssuedAt: jwt.NewNumericDate(now), ExpiresAt: jwt.NewNumericDate(now.Add(lifetime)),
	}}
}

// AuthorisationHash is the stored token that an authorisation's access tokens stand for.
// No bearer token hashes to it, since the text has no [TokenKind]'s prefix.
func AuthorisationHash(id uuid.UUID) TokenHash {
	return sha256.Sum256(append([]byte("authorisation "), id[:]...))
}

// ParseAnyAccess checks an access token, whichever proxy URL it is for.
func (r *Keyring) ParseAnyAccess(token string) (claims AccessClaims, ok bool) {
	if _, _, err := jwt.NewParser().ParseUnverified(token, &claims); err != nil || len(claims.Audience) != 1 {
		return claims, false
	}
	return claims, r.ParseJWT(token, claims.Audience[0], &claims) == nil
}
