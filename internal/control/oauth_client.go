package control

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/toolgate/toolgate/internal/egress"
)

// A registered client's id is its sealed registration, so strangers can register and store nothing.
const (
	clientPrefix   = "tgc_"
	maxClientID    = 4096
	maxRedirectURI = 1000
)

// ClientAuthMethods are the ways in which a client can prove itself at the token endpoint.
var ClientAuthMethods = []string{"none", "client_secret_basic", "client_secret_post"}

// OAuthGrantTypes are what the token endpoint takes.
var OAuthGrantTypes = []string{"authorization_code", "refresh_token", jwtBearer}

// ClientMetadata is what a client says of itself (RFC 7591).
type ClientMetadata struct {
	ID           string   `json:"client_id"`
	Name         string   `json:"client_name"`
	RedirectURIs []string `json:"redirect_uris"`
	AuthMethod   string   `json:"token_endpoint_auth_method"`
	GrantTypes   []string `json:"grant_types"`
}

// RegisteredClient answers a registration.
type RegisteredClient struct {
	ClientMetadata
	IssuedAt        int64    `json:"client_id_issued_at"`
	Secret          string   `json:"client_secret,omitempty"`
	SecretExpiresAt int64    `json:"client_secret_expires_at"`
	ResponseTypes   []string `json:"response_types"`
}

type oauthClient struct {
	Name         string   `json:"n"`
	RedirectURIs []string `json:"r"`
	SecretHash   []byte   `json:"s,omitempty"`
	// Nonce gives two like registrations ids of their own.
	Nonce string `json:"x,omitempty"`
}

// RegisterClient gives a client an id, and a secret unless it asks for none.
func (o OAuth) RegisterClient(in ClientMetadata) (RegisteredClient, error) {
	in.Name, in.AuthMethod = cmp.Or(in.Name, "Unnamed client"), cmp.Or(in.AuthMethod, "client_secret_basic")
	if !slices.Contains(ClientAuthMethods, in.AuthMethod) {
		return RegisteredClient{}, oauthRefusal("invalid_client_metadata", "token_endpoint_auth_method must be one of %s.", strings.Join(ClientAuthMethods, ", "))
	}
	client, err := in.client()
	if err != nil {
		return RegisteredClient{}, err
	}
	in.GrantTypes = OAuthGrantTypes
	out := RegisteredClient{ClientMetadata: in, IssuedAt: time.Now().Unix(), ResponseTypes: []string{"code"}}
	if client.Nonce = rand.Text(); in.AuthMethod != "none" {
		out.Secret = rand.Text()
		hash := sha256.Sum256([]byte(out.Secret))
		client.SecretHash = hash[:]
	}
	out.ID, out.Name, out.RedirectURIs = sealText(o.service, clientPrefix, client), client.Name, client.RedirectURIs
	if len(out.ID) > maxClientID {
		return RegisteredClient{}, oauthRefusal("invalid_redirect_uri", "The redirect URIs are too long together. Register fewer.")
	}
	return out, nil
}

// client leaves out unsafe redirect URIs, since clients list every one that they might use.
func (m ClientMetadata) client() (oauthClient, error) {
	name, err := cleanName("client_name", m.Name)
	if err != nil {
		return oauthClient{}, oauthRefusal("invalid_client_metadata", "%s", err)
	}
	uris := slices.DeleteFunc(slices.Clone(m.RedirectURIs), func(uri string) bool { return safeRedirect(uri) == nil })
	onlyAsserts := slices.Contains(m.GrantTypes, jwtBearer) && !slices.Contains(m.GrantTypes, "authorization_code")
	if len(uris) == 0 && !onlyAsserts {
		return oauthClient{}, oauthRefusal("invalid_redirect_uri", "redirect_uris needs a URI that is HTTPS, HTTP on loopback or an application's own scheme, in ASCII and with no user or fragment.")
	}
	return oauthClient{Name: name, RedirectURIs: uris}, nil
}

// safeRedirect parses a URI to which a code may be sent, or returns nil.
func safeRedirect(uri string) *url.URL {
	// Browsers read a backslash as a slash, and a host outside ASCII can pass for another.
	misleading := func(r rune) bool { return r <= ' ' || r > '~' || r == '\\' || r == '#' }
	u, err := url.Parse(uri)
	if err != nil || len(uri) > maxRedirectURI || strings.ContainsFunc(uri+u.Host, misleading) || u.User != nil || u.Opaque != "" {
		return nil
	}
	if u.Scheme == "https" && u.Hostname() != "" || u.Scheme == "http" && egress.IsLoopback(u.Hostname()) || isPrivateUse(u.Scheme) && u.Host+u.Path != "" {
		return u
	}
	return nil
}

// publicScheme matches the schemes that are no application's own: a browser would run them, show them,
// or send the code across a network.
var publicScheme = regexp.MustCompile(`^(|.*https?|.*script|data|file|filesystem|blob|about|view-source|jar|wss?|[st]?ftps?|ssh|telnet|gopher|smb|cifs|nfs|davs?|` +
	`ldaps?|mailto|tel|sms|intent|content|resource|res|web\+.*|ms-.*|search-ms|microsoft-edge.*|(google)?chromes?(-.*)?|edge|firefox.*|opera|brave|(moz|safari-web)-extension)$`)

// isPrivateUse reports whether a scheme may be one that an installed application has claimed (RFC 8252,
// section 7.1). Real clients do not all use a reversed domain for it.
func isPrivateUse(scheme string) bool { return !publicScheme.MatchString(scheme) }

// redirectsTo matches exactly, but for the port on loopback, which a native client picks as it runs (RFC 8252).
func (c oauthClient) redirectsTo(uri string) bool {
	portless := func(uri string) string {
		if u := safeRedirect(uri); u != nil && u.Scheme == "http" && u.Port() != "" {
			return strings.Replace(uri, u.Host, strings.TrimSuffix(u.Host, ":"+u.Port()), 1)
		}
		return uri
	}
	return safeRedirect(uri) != nil && slices.ContainsFunc(c.RedirectURIs, func(listed string) bool { return portless(listed) == portless(uri) })
}

// ClientCredentials say which client calls the token endpoint.
type ClientCredentials struct{ ID, Secret string }

func (o OAuth) authenticateClient(given ClientCredentials) error {
	if isDocumentURL(given.ID) {
		return nil // Such a client is public: PKCE and rotation stand in for a secret.
	}
	client, ok := openText[oauthClient](o.service, clientPrefix, given.ID)
	hash := sha256.Sum256([]byte(given.Secret))
	if !ok || client.SecretHash != nil && subtle.ConstantTimeCompare(client.SecretHash, hash[:]) != 1 {
		return oauthRefusal(OAuthInvalidClient, "The client is unknown, or its secret is wrong.")
	}
	return nil
}
