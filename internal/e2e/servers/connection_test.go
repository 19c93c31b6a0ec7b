package servers

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/go-chi/chi/v5"

	"github.com/toolgate/toolgate/internal/config"
	"github.com/toolgate/toolgate/internal/testenv"
	"github.com/toolgate/toolgate/internal/testenv/oauthserver"
	"github.com/toolgate/toolgate/internal/testenv/stack"
	"github.com/toolgate/toolgate/web"
)

type settings = oauthserver.Settings

// protected is a registered server that wants OAuth, and its admin's browser.
type protected struct {
	*oauthserver.Server
	t       *testing.T
	mcp     *stack.Upstream
	team    stack.Team
	server  stack.Server
	site    chi.Router
	cookies string
}

func protect(t *testing.T, s *stack.Stack, team stack.Team, changes ...func(*settings)) *protected {
	p := &protected{t: t, team: team, mcp: stack.NewUpstream(t, "list_jobs"), site: chi.NewRouter()}
	p.Server = oauthserver.Protect(t, p.mcp)
	for _, change := range changes {
		p.Set(change)
	}
	p.server = team.Register(p.URL)
	web.Mount(p.site, s.Control, slog.New(slog.NewTextHandler(t.Output(), nil)))
	return p
}

func (p *protected) visit(status int, address string) *httptest.ResponseRecorder {
	p.t.Helper()
	request, reply := httptest.NewRequest(http.MethodGet, address, nil), httptest.NewRecorder()
	request.Header.Set("Cookie", "toolgate_session="+p.team.Token+"; __Host-toolgate_session="+p.team.Token+p.cookies)
	p.site.ServeHTTP(reply, request)
	if reply.Code != status {
		p.t.Fatalf("%s: got %d, want %d\n%s", address, reply.Code, status, reply.Body)
	}
	for _, cookie := range reply.Result().Cookies() {
		p.cookies += "; " + cookie.Name + "=" + cookie.Value
	}
	return reply
}

// signIn goes as far as the address to which the authorisation server sends the browser back.
func (p *protected) signIn(body string) string {
	p.t.Helper()
	start := p.server.Expect(200, "POST /connection", cmp.Or(body, "{}")).Want(200).Text("sign_in_url")
	return stack.Send(p.t, http.MethodGet, p.visit(303, start).Header().Get("Location"), "").Header.Get("Location")
}

func (p *protected) connect(body string) stack.Agent {
	p.t.Helper()
	p.visit(303, p.signIn(body))
	p.server.Get("").Has("connection.status", "connected", "status", "ok", "oauth_issuer", "").Omits("secret-")
	return p.server.Agent(stack.AllowAll)
}

func (p *protected) counted(what string, want int) {
	p.t.Helper()
	if got := p.Count(what); got != want {
		p.t.Errorf("%d of %s, want %d", got, what, want)
	}
}

const byHand = `"client_id": "by-hand", "client_secret": "secret-by-hand"`

func TestDiscovery(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	team := s.SignUp()
	const resource = "/.well-known/oauth-protected-resource"
	for name, c := range map[string]struct {
		change func(*settings)
		status int
		says   string
	}{
		"the header":      {func(*settings) {}, 200, `["jobs:read"]`},
		"the path":        {func(o *settings) { o.Challenge, o.ResourcePath = "", resource+"/v1/mcp" }, 200, `["jobs:all"]`},
		"the root":        {func(o *settings) { o.Challenge, o.ResourcePath = "", resource }, 200, `["jobs:all"]`},
		"OpenID inserted": {func(o *settings) { o.MetadataPath = "/.well-known/openid-configuration/tenant" }, 200, "sign_in_url"},
		"OpenID appended": {func(o *settings) { o.MetadataPath = "/tenant/.well-known/openid-configuration" }, 200, "sign_in_url"},
		"no metadata":     {func(o *settings) { o.ResourcePath = "/elsewhere" }, 422, "publishes no OAuth metadata"},
		"other resource":  {func(o *settings) { o.Resource["resource"] = o.Resource["resource"].(string) + "2" }, 422, "another resource"},
		"other issuer":    {func(o *settings) { o.Metadata["issuer"] = o.Metadata["issuer"].(string) + "2" }, 422, "another issuer"},
		"parent resource": {func(o *settings) {
			o.Resource["resource"] = strings.TrimSuffix(o.Resource["resource"].(string), "/mcp")
		}, 200, "sign_in_url"},
		"no PKCE":         {func(o *settings) { delete(o.Metadata, "code_challenge_methods_supported") }, 200, "sign_in_url"},
		"plain PKCE":      {func(o *settings) { o.Metadata["code_challenge_methods_supported"] = []string{"plain"} }, 422, "PKCE"},
		"plain HTTP":      {func(o *settings) { o.Metadata["authorization_endpoint"] = "http://auth.invalid/" }, 422, "is not https"},
		"no registration": {func(o *settings) { delete(o.Metadata, "registration_endpoint") }, 422, "/connect/callback"},
	} {
		t.Log(name)
		p := protect(t, s, team, c.change)
		if p.server.Expect(c.status, "POST /connection", "{}").Says(c.says); c.status == 200 {
			p.server.Get("").Has("oauth_issuer", p.Issuer)
		}
	}
}

func TestAnAnswerCountsOnceFromItsIssuerInItsBrowser(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	p := protect(t, s, s.SignUp())
	for _, iss := range []string{"other=", "iss=x", "error=unseen&iss=x"} {
		page := p.visit(422, strings.Replace(p.signIn(""), "iss=", iss, 1)).Body.String()
		if !strings.Contains(page, "as its issuer") || strings.Contains(page, "unseen") {
			t.Errorf("%s: %s", iss, page)
		}
	}
	back := p.signIn("")
	otherBrowser, otherPerson := *p, *p
	otherBrowser.cookies, otherPerson.team = "", s.SignUp()
	otherBrowser.visit(422, back)
	otherPerson.visit(422, back)
	p.counted("/token", 0)
	p.visit(303, back)
	p.visit(422, back)
	p.counted("/token", 1)
}

func TestTwoNodesRefreshOnce(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	p := protect(t, s, s.SignUp())
	agent := p.connect("")
	agents := []stack.Agent{agent, agent.Via(s.AddGateway().URL)}
	for round := 1; round <= 3; round++ {
		for _, a := range agents {
			a.Call("list_jobs", "").Decided("allowed")
		}
		refused, all := p.Count("401")+8, make(chan struct{})
		p.Set(func(o *settings) { o.BeforeToken = func() { <-all } })
		p.Expire()
		var calls sync.WaitGroup
		for i := range 8 {
			calls.Go(func() { agents[i%2].Call("list_jobs", "").Decided("allowed") })
		}
		testenv.Eventually(t, "every call to be refused", func() bool { return p.Count("401") >= refused })
		close(all)
		calls.Wait()
		p.counted("refresh_token", round)
	}
	if got := p.mcp.Calls(); got != 30 {
		t.Errorf("%d calls ran, want 30", got)
	}
}

func TestARefreshIsKeptWhenItsCallerLeaves(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	p := protect(t, s, s.SignUp())
	agent := p.connect("")
	ctx, leave := context.WithCancel(t.Context())
	left := make(chan struct{})
	p.Set(func(o *settings) { o.BeforeToken = func() { leave(); <-left } })
	p.Expire()
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, agent.URL, strings.NewReader(stack.CallBody(t, "list_jobs", "")))
	request.Header = http.Header{"Authorization": {"Bearer " + agent.Token}, "Content-Type": {"application/json"}}
	if response, err := http.DefaultClient.Do(request); err == nil {
		_ = response.Body.Close()
		t.Error("the call was answered")
	}
	p.team.Decisions("", 1)
	close(left)
	agent.Via(s.AddGateway().URL).Call("list_jobs", "").Decided("allowed")
	p.counted("refresh_token", 1)
}

func TestOnlyARefusalLosesTheAuthorisation(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	p := protect(t, s, s.SignUp(), func(o *settings) { o.Lifetime = -1 })
	agent := p.connect("")
	refused := p.Count("401")
	p.Set(func(o *settings) { o.Failure = "temporarily_unavailable" })
	agent.Call("list_jobs", "").Says("temporarily_unavailable").Omits("secret-")
	p.server.Get("").Has("connection.status", "connected")
	p.Set(func(o *settings) { o.Failure = "" })
	agent.Call("list_jobs", "").Decided("allowed")
	p.counted("401", refused) // an expired token is renewed, not sent

	p.Set(func(o *settings) { o.Failure = "invalid_grant" })
	agent.Call("list_jobs", "").Says("was lost", "invalid_grant").Omits("secret-")
	p.server.Expect(200, "POST /sync", "").Has("connection.status", "lost").Says("connect it again").Omits("secret-")
	if page := p.visit(200, "/orgs/"+p.team.Slug+"/servers/"+p.server.Slug).Body.String(); !strings.Contains(page, "Authorisation lost") {
		t.Error(page)
	}
	p.Set(func(o *settings) { o.Failure = "" })
	p.connect("")
	agent.Call("list_jobs", "").Decided("allowed")
}

func TestClientCredentials(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	p := protect(t, s, s.SignUp())
	p.server.Expect(422, "POST /connection", `{"grant_type": "client_credentials", "client_id": "by-hand", "client_secret": "wrong"}`).Says("invalid_client")
	p.server.Expect(200, "POST /connection", `{"grant_type": "client_credentials", `+byHand+`}`).Omits("sign_in_url")
	agent := p.server.Agent(stack.AllowAll)
	p.Expire()
	agent.Call("list_jobs", "").Decided("allowed")
	p.counted("client_credentials", 3)

	p.server.Agent(stack.AllowAll, stack.Fields{"headers": map[string]string{"Authorization": "Bearer its-own"}}).Call("list_jobs", "").Omits("done")
	p.counted("client_credentials", 3)

	p.server.Expect(204, "DELETE /connection", "")
	p.counted("/revoke", 1)
	p.server.Get("").Has("connection", "", "oauth_issuer", p.Issuer)
	agent.Call("list_jobs", "").Omits("done")
}

func TestAClientStaysWithItsIssuerAndATokenWithItsServer(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	team := s.SignUp()
	manual, dynamic := protect(t, s, team), protect(t, s, team)
	manual.connect("{" + byHand + "}")
	manual.counted("/register", 0)
	dynamic.connect("")
	dynamic.connect("")
	dynamic.counted("/register", 1)

	manual.Set(func(o *settings) { o.Resource["authorization_servers"] = []string{dynamic.Issuer} })
	manual.server.Expect(422, "POST /connection", "{}").Says("belongs to " + manual.Issuer)
	manual.server.Expect(422, "POST /connection", `{"issuer": "`+manual.Issuer+`", `+byHand+`}`).Says("as its authorisation server")
	dynamic.Set(func(o *settings) { o.Resource["authorization_servers"] = []string{manual.Issuer} })
	dynamic.server.Expect(200, "POST /connection", "{}")
	manual.counted("/register", 1)

	dynamic.server.Patch(stack.Fields{"url": dynamic.URL + "/other"}).Has("connection", "")
	manual.server.Patch(stack.Fields{"url": manual.mcp.URL}).Has("connection", "", "status", "ok")
}

func TestMetadataDocumentAndFurtherScopes(t *testing.T) {
	t.Parallel()
	const public = "https://toolgate.example.com"
	s := stack.Start(t, func(c *config.Config) { c.PublicURL = public })
	p := protect(t, s, s.SignUp(), func(o *settings) { o.Metadata["client_id_metadata_document_supported"] = true })
	agent := p.connect("").Via(s.URL)
	id := p.server.Get("").Text("connection.client_id")
	at, _ := url.Parse(id)
	stack.Send(t, http.MethodGet, s.URL+at.Path, "").Has("client_id", id, "redirect_uris.0", public+"/connect/callback")
	p.counted("/register", 0)

	p.mcp.Handle("tools/call", func(w http.ResponseWriter, _ stack.Received) {
		w.Header().Set("Www-Authenticate", `Bearer error="insufficient_scope", scope="jobs:write"`)
		w.WriteHeader(http.StatusForbidden)
	})
	agent.Call("list_jobs", "")
	p.server.Expect(200, "POST /connection", "{}").Has("scopes", `["jobs:read","jobs:write"]`)
}

func TestWhatAnAdminConfirmsAndAddsIsKeptForTheNextConnection(t *testing.T) {
	t.Parallel()
	const public = "https://toolgate.example.com"
	s := stack.Start(t, func(c *config.Config) { c.PublicURL, c.NoClientDocument = public, true })
	var named string
	p := protect(t, s, s.SignUp(), func(o *settings) {
		named = o.Metadata["issuer"].(string) + "/site"
		o.Resource["authorization_servers"], o.MetadataPath = []string{named}, o.MetadataPath+"/site"
		o.Metadata["client_id_metadata_document_supported"] = true
	})
	p.server.Get("").Has("oauth_issuer", named)
	p.server.Expect(422, "POST /connection", "{}").Says("confirm it", p.Issuer)
	p.server.Expect(422, "POST /connection", `{"parameters": {"redirect_uri": "x"}}`).Says("redirect_uri cannot be set")
	p.connect(`{"issuer": "` + p.Issuer + `", "parameters": {"audience": "jobs"}}`)
	p.counted("/register", 1) // the document is off

	for body, want := range map[string]string{`{}`: "jobs", `{"parameters": {}}`: ""} {
		start := p.server.Expect(200, "POST /connection", body).Text("sign_in_url")
		if at, _ := url.Parse(p.visit(303, start).Header().Get("Location")); at.Query().Get("audience") != want {
			t.Errorf("%s led to %s", body, at)
		}
	}
	p.Set(func(o *settings) { o.Metadata["token_endpoint"] = named + "/token" })
	p.server.Expect(422, "POST /connection", "{}").Says("confirm it")
}
