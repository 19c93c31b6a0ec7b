package web_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/toolgate/toolgate/internal/testenv/stack"
)

// provider is an OpenID provider that vouches for whatever a test says. Of the claims, "userinfo" is its
// answer there, or a status, and "graph" the groups that it gives at Entra's kind of address.
type provider struct {
	URL    string
	claims sync.Map // by code, which is the access token too
}

func newProvider(t *testing.T) *provider {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	p, routes := &provider{}, http.NewServeMux()
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	p.URL = server.URL
	claimsOf := func(code string) jwt.MapClaims {
		found, _ := p.claims.Load(strings.TrimPrefix(code, "Bearer "))
		claims, _ := found.(jwt.MapClaims)
		return claims
	}
	routes.HandleFunc("/.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"issuer":%q,"authorization_endpoint":"%[1]s/authorize","token_endpoint":"%[1]s/token","jwks_uri":"%[1]s/keys","userinfo_endpoint":"%[1]s/me"}`, p.URL)
	})
	routes.HandleFunc("/keys", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"keys":[{"kty":"RSA","alg":"RS256","e":"AQAB","n":%q}]}`, base64.RawURLEncoding.EncodeToString(key.N.Bytes()))
	})
	routes.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		claims, verifier := claimsOf(r.FormValue("code")), sha256.Sum256([]byte(r.FormValue("code_verifier")))
		if _, secret, _ := r.BasicAuth(); secret != "secret" || claims["challenge"] != base64.RawURLEncoding.EncodeToString(verifier[:]) {
			http.Error(w, "invalid_grant", http.StatusBadRequest)
			return
		}
		token, _ := jwt.NewWithClaims(jwt.SigningMethodRS256, claims).SignedString(key)
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]string{"access_token": r.FormValue("code"), "token_type": "Bearer", "id_token": token})
	})
	routes.HandleFunc("GET /me", func(w http.ResponseWriter, r *http.Request) {
		claims := claimsOf(r.Header.Get("Authorization"))
		if status, ok := claims["userinfo"].(int); ok {
			w.WriteHeader(status)
			return
		}
		info := jwt.MapClaims{"sub": claims["sub"]}
		more, _ := claims["userinfo"].(jwt.MapClaims)
		maps.Copy(info, more)
		_ = json.NewEncoder(w).Encode(info)
	})
	routes.HandleFunc("POST /getMemberObjects", func(w http.ResponseWriter, r *http.Request) {
		_ = json.NewEncoder(w).Encode(map[string]any{"value": claimsOf(r.Header.Get("Authorization"))["graph"]})
	})
	return p
}

// visit starts at a URL, perhaps signed in, and goes to the provider and back. It returns the new sign-in token or "", and the last reply.
func (p *provider) visit(t *testing.T, startURL, session string, said jwt.MapClaims) (string, stack.Reply) {
	t.Helper()
	start := stack.Send(t, http.MethodGet, startURL, "", "Cookie", "toolgate_session="+session).Want(http.StatusSeeOther)
	target, _ := url.Parse(start.Header.Get("Location"))
	asked, code := target.Query(), rand.Text()
	claims := jwt.MapClaims{
		"iss": p.URL, "aud": "toolgate", "exp": time.Now().Add(time.Minute).Unix(), "nonce": asked.Get("nonce"), "state": asked.Get("state"),
		"challenge": asked.Get("code_challenge"), "sub": "1", "email": "ada@example.com", "email_verified": true,
	}
	maps.Copy(claims, said)
	p.claims.Store(code, claims)
	back := stack.Send(t, http.MethodGet, fmt.Sprint(asked.Get("redirect_uri"), "?code=", code, "&state=", claims["state"]), "",
		"Cookie", "toolgate_session="+session+"; "+start.Header.Get("Set-Cookie"))
	for _, cookie := range (&http.Response{Header: back.Header}).Cookies() {
		if cookie.Name == "toolgate_session" {
			return cookie.Value, back
		}
	}
	return "", back
}

// signOn is visit for the installation's provider.
func (p *provider) signOn(t *testing.T, s *stack.Stack, said jwt.MapClaims) string {
	token, _ := p.visit(t, s.URL+"/login/sso", "", said)
	return token
}

// serve makes this the team's own provider, and returns where its people sign in.
func (p *provider) serve(team stack.Team, more stack.Fields) string {
	settings := stack.Fields{"issuer": p.URL, "client_id": "toolgate", "client_secret": "secret"}
	maps.Copy(settings, more)
	return team.Do(http.MethodPut, "/sso", settings).Want(http.StatusOK).Omits("secret").Text("sign_in_url")
}
