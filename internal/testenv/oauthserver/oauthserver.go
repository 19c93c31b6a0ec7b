// Package oauthserver puts an MCP server behind a strict OAuth authorisation server, on loopback.
// It rotates refresh tokens, and fails the test if a client breaks a rule or reuses one.
package oauthserver

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/oauth2"
)

// The client that a person has registered by hand.
const (
	ClientID     = "by-hand"
	ClientSecret = "secret-by-hand"
)

// Settings can be changed at any time, with [Server.Set].
type Settings struct {
	// Challenge is the WWW-Authenticate header of a 401.
	Challenge string
	// Resource and Metadata are the two documents, served at ResourcePath and MetadataPath.
	Resource, Metadata         map[string]any
	ResourcePath, MetadataPath string
	// Lifetime is the expires_in of new tokens.
	Lifetime int
	// Failure, if set, is the error with which the token endpoint answers.
	Failure string
	// BeforeToken runs as a token request arrives.
	BeforeToken func()
}

// Server is a protected MCP server and its authorisation server, each on its own origin.
type Server struct {
	URL, Issuer string

	t        testing.TB
	mu       sync.Mutex
	settings Settings
	counts   map[string]int
	secrets  map[string]string
	codes    map[string]url.Values
	access   map[string]bool
	refresh  map[string]bool
	// accounts says who signed in for each token, where the sign-in named them with login_hint.
	accounts map[string]string
}

// Protect serves mcp at /v1/mcp to holders of a token. Every token starts with "secret-".
func Protect(t testing.TB, mcp http.Handler) *Server {
	s := &Server{
		t: t, counts: map[string]int{}, secrets: map[string]string{ClientID: ClientSecret},
		codes: map[string]url.Values{}, access: map[string]bool{}, refresh: map[string]bool{}, accounts: map[string]string{},
	}
	authority := httptest.NewServer(http.HandlerFunc(s.serveAuthority))
	resource := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.admit(w, r) {
			mcp.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(authority.Close)
	t.Cleanup(resource.Close)
	s.URL, s.Issuer = resource.URL+"/v1/mcp", authority.URL+"/tenant"
	s.Set(func(settings *Settings) {
		*settings = Settings{
			Challenge: fmt.Sprintf(`Bearer resource_metadata="%s/described", scope="jobs:read"`, resource.URL), Lifetime: 3600,
			ResourcePath: "/described", MetadataPath: "/.well-known/oauth-authorization-server/tenant",
			Resource: map[string]any{"resource": s.URL, "authorization_servers": []string{s.Issuer}, "scopes_supported": []string{"jobs:all"}},
			Metadata: map[string]any{
				"issuer": s.Issuer, "authorization_endpoint": authority.URL + "/authorize", "token_endpoint": authority.URL + "/token",
				"registration_endpoint": authority.URL + "/register", "revocation_endpoint": authority.URL + "/revoke",
				"code_challenge_methods_supported": []string{"S256"}, "authorization_response_iss_parameter_supported": true,
			},
		}
	})
	return s
}

// Set changes the settings.
func (s *Server) Set(change func(*Settings)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.settings)
}

// Expire ends every access token.
func (s *Server) Expire() { s.Set(func(*Settings) { clear(s.access) }) }

// Account is who the token in a request's header was issued for.
func (s *Server) Account(header http.Header) (name string) {
	s.Set(func(*Settings) { name = s.accounts[strings.TrimPrefix(header.Get("Authorization"), "Bearer ")] })
	return name
}

// Revoke ends an account's tokens, as its holder might at the provider.
func (s *Server) Revoke(account string) { s.Set(func(*Settings) { s.revoke(account) }) }

func (s *Server) revoke(account string) {
	maps.DeleteFunc(s.access, func(token string, _ bool) bool { return s.accounts[token] == account })
	for token := range s.refresh {
		if account != "" && s.accounts[token] == account {
			s.refresh[token] = false
		}
	}
}

// RefreshTokens returns those that have yet to be used.
func (s *Server) RefreshTokens() (tokens []string) {
	s.Set(func(*Settings) { tokens = slices.Collect(maps.Keys(s.refresh)) })
	return tokens
}

// AcceptRefreshToken makes a token from an earlier run good for one use.
func (s *Server) AcceptRefreshToken(token string) { s.Set(func(*Settings) { s.refresh[token] = true }) }

// Count is how many requests came for a path of the authorisation server or a grant type, or got "401".
func (s *Server) Count(what string) (n int) {
	s.Set(func(*Settings) { n = s.counts[what] })
	return n
}

func (s *Server) admit(w http.ResponseWriter, r *http.Request) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case r.URL.Path == s.settings.ResourcePath:
		answer(w, http.StatusOK, s.settings.Resource)
	case r.URL.Path != "/v1/mcp":
		http.NotFound(w, r)
	case s.access[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]:
		return true
	default:
		if s.counts["401"]++; s.settings.Challenge != "" {
			w.Header().Set("Www-Authenticate", s.settings.Challenge)
		}
		w.WriteHeader(http.StatusUnauthorized)
	}
	return false
}

func (s *Server) serveAuthority(w http.ResponseWriter, r *http.Request) {
	var before func()
	if s.Set(func(settings *Settings) { before = settings.BeforeToken }); before != nil && r.URL.Path == "/token" {
		before()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counts[r.URL.Path]++
	switch r.URL.Path {
	case s.settings.MetadataPath:
		answer(w, http.StatusOK, s.settings.Metadata)
	case "/register":
		var client map[string]any
		s.require(json.NewDecoder(r.Body).Decode(&client) == nil && client["application_type"] != nil, "an application_type")
		id, secret := rand.Text(), "secret-"+rand.Text()
		s.secrets[id] = secret
		answer(w, http.StatusCreated, map[string]any{"client_id": id, "client_secret": secret})
	case "/authorize":
		s.authorise(w, r.URL.Query())
	case "/token":
		s.token(w, r)
	case "/revoke":
		s.require(s.refresh[r.PostFormValue("token")] || s.access[r.PostFormValue("token")], "a live token to revoke")
		account := s.accounts[r.PostFormValue("token")]
		s.counts["revoked "+account]++
		s.revoke(account)
	case "/favicon.ico":
	default:
		http.NotFound(w, r)
	}
}

// authorise shows a page whose one link, "Allow", leads back to the client. Location holds it too.
func (s *Server) authorise(w http.ResponseWriter, asked url.Values) {
	s.require(asked.Get("code_challenge_method") == "S256" && asked.Get("response_type") == "code", "the code flow with S256")
	s.require(asked.Get("resource") == s.settings.Resource["resource"], "the resource in the authorisation request")
	code := rand.Text()
	s.codes[code] = maps.Clone(asked)
	back := asked.Get("redirect_uri") + "?" + url.Values{"code": {code}, "state": asked["state"], "iss": {s.Issuer}}.Encode()
	w.Header().Set("Location", back)
	_, _ = fmt.Fprintf(w, `<!doctype html><a href="%s">Allow</a>`, html.EscapeString(back))
}

func (s *Server) token(w http.ResponseWriter, r *http.Request) {
	grant := r.PostFormValue("grant_type")
	s.counts[grant]++
	s.require(r.PostFormValue("resource") == s.settings.Resource["resource"], "the resource in the token request")
	id, secret, basic := r.BasicAuth()
	if !basic {
		id = r.PostFormValue("client_id")
	}
	failure := s.settings.Failure
	if want, known := s.secrets[id]; secret != want || !known && !strings.HasPrefix(id, "https://") {
		failure = "invalid_client"
	}
	if live, known := s.refresh[r.PostFormValue("refresh_token")]; known && !live {
		failure = "invalid_grant"
	}
	if failure != "" {
		answer(w, http.StatusBadRequest, map[string]any{"error": failure, "error_description": r.PostFormValue("refresh_token")})
		return
	}
	account := s.accounts[r.PostFormValue("refresh_token")]
	switch grant {
	case "authorization_code":
		asked := s.codes[r.PostFormValue("code")]
		account = asked.Get("login_hint")
		delete(s.codes, r.PostFormValue("code"))
		s.require(asked.Get("code_challenge") == oauth2.S256ChallengeFromVerifier(r.PostFormValue("code_verifier")), "an unused code with its verifier")
		s.require(asked.Get("client_id") == id && asked.Get("redirect_uri") == r.PostFormValue("redirect_uri"), "the code's client and redirect URI")
	case "refresh_token":
		s.require(s.refresh[r.PostFormValue("refresh_token")], "an unused refresh token")
		delete(s.refresh, r.PostFormValue("refresh_token"))
	default:
		s.require(grant == "client_credentials" && basic, "a known grant type")
	}
	access, refresh := "secret-"+rand.Text(), "secret-"+rand.Text()
	s.access[access], s.accounts[access], s.accounts[refresh] = true, account, account
	issued := map[string]any{"access_token": access, "token_type": "bearer", "expires_in": s.settings.Lifetime}
	if grant != "client_credentials" {
		s.refresh[refresh], issued["refresh_token"] = true, refresh
	}
	answer(w, http.StatusOK, issued)
}

func (s *Server) require(met bool, what string) {
	if !met {
		s.t.Errorf("the authorisation server requires %s", what)
	}
}

func answer(w http.ResponseWriter, status int, body map[string]any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
