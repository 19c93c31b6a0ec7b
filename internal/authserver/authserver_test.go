package authserver

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"
	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"

	"github.com/toolgate/toolgate/internal/config"
	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/testenv/storetest"
	"github.com/toolgate/toolgate/store"
)

const (
	publicURL = "https://toolgate.example.com"
	callback  = "https://client.example.com/callback"
	verifier  = "a-verifier-that-is-long-enough-for-PKCE-0123456789"
)

// fixture is the endpoints with a control plane behind them, and a confidential client.
type fixture struct {
	*testing.T
	db         storetest.DB
	log        *storetest.Log
	service    *control.Service
	router     chi.Router
	id, secret string
}

func newFixture(t *testing.T, db storetest.DB) fixture {
	f := fixture{T: t, db: db, log: new(storetest.Log), router: chi.NewRouter()}
	f.service = control.New(control.Dependencies{
		Config: config.Config{PublicURL: publicURL, GatewayURL: publicURL}, DB: db.DB, Keys: db.Keys, Changed: func(store.OrgVersion) {},
	})
	Mount(f.router, f.service, f.log.Logger())
	client := f.expect(post(registerPath, `{"redirect_uris": ["`+callback+`"]}`), http.StatusCreated, "")
	f.id, f.secret = client.Get("client_id").Str, client.Get("client_secret").Str
	return f
}

func post(path, body string) *http.Request {
	request := httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)) //nolint:noctx // it is served in place
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return request
}

func (f fixture) asClient(path, body string) *http.Request {
	request := post(path, body)
	request.SetBasicAuth(url.QueryEscape(f.id), url.QueryEscape(f.secret))
	return request
}

func (f fixture) serve(request *http.Request) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	f.router.ServeHTTP(reply, request)
	return reply
}

func (f fixture) expect(request *http.Request, status int, code string) gjson.Result {
	f.Helper()
	reply := f.serve(request)
	body, header := gjson.Parse(reply.Body.String()), reply.Header()
	if reply.Code != status || body.Get("error").Str != code || header.Get("Cache-Control") != "no-store" || header.Get("Access-Control-Allow-Origin") != "*" {
		f.Fatalf("got %d %s with %v, want %d %s", reply.Code, body, header, status, code)
	}
	return body
}

// consent has an admin allow the client, and returns the form that redeems its code.
func (f fixture) consent() string {
	ctx, grant, admin := f.Context(), f.db.Grant(f), store.User{ID: store.NewID()}
	admin.Email = admin.ID.String() + "@example.com"
	storetest.Check(f, f.db.CreateUser(ctx, admin, false, grant.OrgID, func(tx *store.Tx) error { return tx.AddMember(ctx, admin.ID, store.RoleAdmin, false) }))
	admin, err := f.db.User(ctx, admin.ID)
	storetest.Check(f, err)
	consent, err := f.service.OAuth.Consent(ctx, control.Identity{User: admin}, url.Values{
		"client_id": {f.id}, "redirect_uri": {callback}, "response_type": {"code"}, "resource": {publicURL + "/mcp/" + grant.OrgSlug + "/jobs"},
		"code_challenge": {oauth2.S256ChallengeFromVerifier(verifier)}, "code_challenge_method": {"S256"},
	})
	storetest.Check(f, err)
	target, err := consent.Allow(ctx, grant.GrantID.String())
	storetest.Check(f, err)
	back, err := url.Parse(target)
	storetest.Check(f, err)
	return "grant_type=authorization_code&code=" + back.Query().Get("code") + "&code_verifier=" + verifier
}

func refreshForm(tokens gjson.Result) string {
	return "grant_type=refresh_token&refresh_token=" + tokens.Get("refresh_token").Str
}

func TestEndpoints(t *testing.T) {
	t.Parallel()
	db := storetest.Open(t)
	for name, test := range map[string]func(fixture){
		"the metadata names endpoints that a browser may call": metadataNamesEndpoints,
		"a malformed request is told why":                      malformedRequests,
		"a client proves itself in the header or the body":     clientAuthentication,
		"a reused refresh token ends the authorisation":        reuseEndsAuthorisation,
		"either token revokes the authorisation":               revocation,
	} {
		t.Run(name, func(t *testing.T) { t.Parallel(); test(newFixture(t, db)) })
	}
}

func metadataNamesEndpoints(f fixture) {
	document := f.expect(httptest.NewRequestWithContext(f.Context(), http.MethodGet, "/.well-known/oauth-authorization-server", nil), http.StatusOK, "")
	if document.Get("issuer").Str != publicURL || document.Get("code_challenge_methods_supported").Raw != `["S256"]` {
		f.Errorf("the metadata is %s", document)
	}
	for _, endpoint := range []string{"token_endpoint", "registration_endpoint", "revocation_endpoint"} {
		reply := f.serve(httptest.NewRequestWithContext(f.Context(), http.MethodOptions, document.Get(endpoint).Str, nil))
		if reply.Code != http.StatusNoContent || !strings.Contains(reply.Header().Get("Access-Control-Allow-Headers"), "Authorization") {
			f.Errorf("%s answers a preflight with %d and %v", endpoint, reply.Code, reply.Header())
		}
	}
}

func malformedRequests(f fixture) {
	long := strings.Repeat("a", maxBody)
	for _, c := range []struct{ path, body, code string }{
		{registerPath, `[]`, "invalid_client_metadata"},
		{registerPath, `{"redirect_uris": ["` + callback + `"], "logo_uri": "` + long + `"}`, "invalid_client_metadata"},
		{registerPath, `{"redirect_uris": ["http://client.example.com"]}`, "invalid_redirect_uri"},
		{tokenPath + "?grant_type=refresh_token&refresh_token=a", "", "invalid_request"},
		{tokenPath, "grant_type=refresh_token&refresh_token=a&refresh_token=b", "invalid_request"},
		{tokenPath, "grant_type=refresh_token&refresh_token=" + long, "invalid_request"},
		{tokenPath, "grant_type=refresh_token&refresh_token=a&client_id=another", "invalid_request"},
		{tokenPath, "grant_type=refresh_token&refresh_token=a", "invalid_grant"},
		{tokenPath, "grant_type=password", "unsupported_grant_type"},
		{revokePath, "token=", "invalid_request"},
	} {
		if f.expect(f.asClient(c.path, c.body), http.StatusBadRequest, c.code).Get("error_description").Str == "" {
			f.Errorf("%.60s is not told why", c.body)
		}
	}
}

func clientAuthentication(f fixture) {
	form, wrong := f.consent(), f
	wrong.secret = "wrong"
	if reply := f.serve(wrong.asClient(tokenPath, form)); reply.Code != http.StatusUnauthorized || reply.Header().Get("WWW-Authenticate") == "" {
		f.Errorf("a wrong secret got %d with %v", reply.Code, reply.Header())
	}
	f.expect(post(tokenPath, form+"&client_id="+f.id), http.StatusUnauthorized, "invalid_client")
	f.expect(newFixture(f.T, f.db).asClient(tokenPath, form), http.StatusBadRequest, "invalid_grant")
	f.expect(post(tokenPath, form+"&client_id="+f.id+"&client_secret="+f.secret), http.StatusOK, "")
}

func reuseEndsAuthorisation(f fixture) {
	form := f.consent()
	f.expect(f.asClient(tokenPath, form+"x"), http.StatusBadRequest, "invalid_grant")
	first := f.expect(f.asClient(tokenPath, form), http.StatusOK, "")
	second := f.expect(f.asClient(tokenPath, refreshForm(first)), http.StatusOK, "")
	if _, ok := f.db.Keys.ParseAnyAccess(second.Get("access_token").Str); !ok {
		f.Errorf("%s has no valid access token", second)
	}
	f.db.SQL(f.T, `UPDATE authorisations SET refreshed_at = refreshed_at - interval '1 minute' WHERE client_id = '`+f.id+`'`)
	f.expect(f.asClient(tokenPath, refreshForm(first)), http.StatusBadRequest, "invalid_grant")
	f.expect(f.asClient(tokenPath, refreshForm(second)), http.StatusBadRequest, "invalid_grant")
}

func revocation(f fixture) {
	f.expect(f.asClient(revokePath, "token=unknown"), http.StatusOK, "")
	for _, kind := range []string{"access_token", "refresh_token"} {
		tokens := f.expect(f.asClient(tokenPath, f.consent()), http.StatusOK, "")
		f.expect(f.asClient(revokePath, "token="+tokens.Get(kind).Str), http.StatusOK, "")
		f.expect(f.asClient(tokenPath, refreshForm(tokens)), http.StatusBadRequest, "invalid_grant")
	}
}

// After invalid_grant a client would discard its tokens.
func TestAFailureOfPostgresIsTemporaryAndGoesToTheLog(t *testing.T) {
	t.Parallel()
	f := newFixture(t, storetest.Open(t))
	form := f.consent()
	f.db.SQL(t, `ALTER TABLE authorisations RENAME TO hidden`)
	if body := f.expect(f.asClient(tokenPath, form), http.StatusServiceUnavailable, "temporarily_unavailable"); strings.Contains(body.Raw, "SQLSTATE") {
		t.Errorf("the client is told %s", body)
	}
	f.log.Await(t, "SQLSTATE")
	f.db.SQL(t, `ALTER TABLE hidden RENAME TO authorisations`)
	f.expect(f.asClient(tokenPath, form), http.StatusOK, "")
}
