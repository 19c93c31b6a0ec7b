package secret

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"strings"
)

// TokenKind is the prefix that tells people, and secret scanners, what a token opens.
type TokenKind string

// GrantToken opens a proxy URL.
const GrantToken TokenKind = "tgg_"

// AgentToken opens an organisation's URL.
const AgentToken TokenKind = "tga_"

// BridgeToken lets a bridge serve one server.
const BridgeToken TokenKind = "tgb_"

// APIKey opens the REST API.
const APIKey TokenKind = "tgk_"

// InvitationToken lets one person join an organisation.
const InvitationToken TokenKind = "tgi_"

// SCIMToken lets a directory manage one organisation's people.
const SCIMToken TokenKind = "tgs_"

const tokenBytes = 30

// TokenHash is all that is stored of a token. Tokens are random, so a fast hash is enough.
type TokenHash [sha256.Size]byte

// New returns a random token and its hash.
func (k TokenKind) New() (string, TokenHash) {
	raw := make([]byte, tokenBytes)
	rand.Read(raw)
	token := string(k) + strings.ToLower(base32.StdEncoding.EncodeToString(raw))
	return token, sha256.Sum256([]byte(token))
}

// Hash returns a token's hash, or false if it does not have this kind's form.
func (k TokenKind) Hash(token string) (TokenHash, bool) {
	if !strings.HasPrefix(token, string(k)) || len(token) != len(k)+base32.StdEncoding.EncodedLen(tokenBytes) {
		return TokenHash{}, false
	}
	return sha256.Sum256([]byte(token)), true
}
