package web_test

import (
	"net/http"
	"net/url"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/toolgate/toolgate/internal/config"
	"github.com/toolgate/toolgate/internal/testenv"
	"github.com/toolgate/toolgate/internal/testenv/browser"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

func TestSignOnMapsGroupsToRoles(t *testing.T) {
	t.Parallel()
	p := newProvider(t)
	s := stack.Start(t, func(c *config.Config) {
		c.OpenSignup, c.OIDC.Issuer, c.OIDC.ClientID, c.OIDC.ClientSecret = false, p.URL, "toolgate", "secret"
		c.OIDC.Roles = []config.GroupRole{{Group: "security", Org: "acme", Role: "approver"}, {Group: "engineers", Org: "acme", Role: "member"}}
	})
	team := s.SignUp()
	for name, said := range map[string]jwt.MapClaims{
		"no mapped group":      {"groups": []string{"sales"}},
		"another audience":     {"groups": "security", "aud": "other"},
		"another issuer":       {"groups": "security", "iss": "https://example.com"},
		"another nonce":        {"groups": "security", "nonce": "x"},
		"another state":        {"groups": "security", "state": "x"},
		"expired":              {"groups": "security", "exp": 1},
		"unverified":           {"groups": "security", "email": team.Email, "email_verified": false},
		"unverified, in words": {"groups": "security", "email_verified": "false"},
		"another party":        {"groups": "security", "aud": []string{"toolgate", "other"}, "azp": "other"},
		"not said to be":       {"groups": "security", "email": team.Email, "email_verified": nil},
	} {
		if p.signOn(t, s, said) != "" {
			t.Errorf("%s: signed in", name)
		}
	}

	ada := team.Resource
	ada.Token = p.signOn(t, s, jwt.MapClaims{"groups": []string{"engineers", "security"}, "email_verified": "true", "azp": "toolgate"})
	ada.Get("").Has("role", "approver")
	p.signOn(t, s, jwt.MapClaims{"groups": []string{"engineers"}})
	ada.Get("").Has("role", "member")
	if p.signOn(t, s, jwt.MapClaims{"_claim_names": map[string]string{"groups": "src1"}}) != "" {
		t.Error("signed in without knowing the groups")
	}
	ada.Get("").Has("role", "member")
	p.signOn(t, s, jwt.MapClaims{"userinfo": jwt.MapClaims{"groups": []string{"security"}}})
	ada.Get("").Has("role", "approver")
	if p.signOn(t, s, jwt.MapClaims{"userinfo": 503}) != "" {
		t.Error("signed in while UserInfo was down")
	}
	p.signOn(t, s, nil)
	ada.Do(http.MethodGet, "", nil).Want(http.StatusNotFound)

	// An invitation counts, by its address or by its link, and a provider with no groups does not undo it.
	team.Create("/invitations", stack.Fields{"role": "viewer", "email": "bo@example.com"})
	_, open := team.Create("/invitations", stack.Fields{"role": "viewer"})
	for name, next := range map[string]string{"bo": "", "cy": url.QueryEscape("/join?token=" + open.Text("token"))} {
		for range 2 {
			invited := team.Resource
			invited.Token, _ = p.visit(t, s.URL+"/login/sso?next="+next, "", jwt.MapClaims{"sub": name, "email": nil, "email_verified": nil, "preferred_username": name + "@example.com"})
			invited.Get("").Has("role", "viewer")
		}
	}

	// The first admin joins their account to the provider, which ends its password but not their role.
	admin := team.Resource
	admin.Token = p.signOn(t, s, jwt.MapClaims{"sub": "2", "email": team.Email})
	admin.Get("").Has("role", "admin")
	team.Do(http.MethodGet, "", nil).Want(http.StatusUnauthorized)
}

func TestOneOrganisationsProviderGainsAndBlocksNothingElsewhere(t *testing.T) {
	t.Parallel()
	s, p := stack.Start(t), newProvider(t)
	acme, rival := s.Tenant("Acme"), s.Tenant("Rival")
	start := p.serve(rival.Team, stack.Fields{"join": "anyone"})

	impostor := rival.Team
	impostor.Token, _ = p.visit(t, start, acme.Token, jwt.MapClaims{"email": acme.Email})
	s.API(impostor.Token).Get("/auth/me").Has("email", acme.Email).Omits(acme.UserID)
	s.API(impostor.Token).Get("/orgs").Has("items.#.slug", `["rival"]`)
	acme.As(impostor).Expect(404, "GET ", nil)
	s.API("").Expect(200, "POST /auth/login", stack.Fields{"email": acme.Email, "password": stack.Password})
	acme.Get("").Has("role", "admin")
	p.visit(t, start, "", jwt.MapClaims{"sub": "2", "email": "future@example.com"})
	s.API("").Expect(201, "POST /auth/signup", stack.Fields{"email": "future@example.com", "password": stack.Password, "organisation": "Future"})

	// Someone who is in both is linked only while signed in, and even then the provider opens one.
	both := acme.Member("admin")
	_, invitation := rival.Create("/invitations", stack.Fields{"role": "viewer"})
	s.API(both.Token).Expect(200, "POST /invitations/accept", stack.Fields{"token": invitation.Text("token")})
	claims := jwt.MapClaims{"sub": "3", "email": both.Email}
	_, refusal := p.visit(t, start, "", claims)
	refusal.Want(403).Says("sign in to that account first")
	p.visit(t, start, both.Token, claims)
	impostor.Token, _ = p.visit(t, start, "", claims)
	impostor.Get("/members/"+both.UserID).Has("email_verified", "true")
	acme.Get("/members/"+both.UserID).Has("email_verified", "false")
	acme.As(impostor).Expect(404, "GET ", nil)
	_, invitation = rival.Create("/invitations", stack.Fields{"role": "viewer"})
	for line, body := range map[string]any{
		"POST /orgs": `{"name": "Mine"}`, "DELETE /auth/sessions": nil, "POST /invitations/accept": stack.Fields{"token": invitation.Text("token")},
		"POST /auth/password": stack.Fields{"current_password": stack.Password, "new_password": "another one"},
	} {
		s.API(impostor.Token).Expect(403, line, body)
	}
	rival.Expect(200, "PATCH /members/"+both.UserID, `{"active": false}`)
	_, refusal = p.visit(t, start, "", claims)
	refusal.Says("deactivated")
	both.Get("").Has("role", "admin")
	rival.Expect(204, "DELETE ", nil)
	acme.Get("")
}

func TestSignOnThroughAnOrganisationsProvider(t *testing.T) {
	t.Parallel()
	s, p := stack.Start(t), newProvider(t)
	acme := s.Tenant("Acme")
	for want, settings := range map[string]stack.Fields{
		"https URL":       {"issuer": "http://example.com"},
		"allowed_domains": {"issuer": "https://accounts.google.com"},
		"TENANT-ID":       {"issuer": "https://login.microsoftonline.com/common/v2.0"},
		"not a domain":    {"issuer": p.URL, "allowed_domains": []string{"*.example.com"}},
	} {
		settings["client_id"], settings["client_secret"] = "toolgate", "secret"
		acme.Expect(422, "PUT /sso", settings).Says(want)
	}
	required := stack.Fields{"issuer": p.URL, "client_id": "toolgate", "client_secret": "secret", "required": true}
	acme.Expect(409, "PUT /sso", required)
	acme.Key("admin").Expect(403, "PUT /sso", required)
	start := p.serve(acme.Team, stack.Fields{"allowed_domains": []string{" @Example.com"}})
	acme.Expect(422, "PUT /sso", stack.Fields{"issuer": p.URL + "/other", "client_id": "toolgate"}).Says("client_secret is missing")
	acme.Create("/groups", stack.Fields{"name": "Finance", "roles": []string{"approver"}, "external_id": "fin"})
	byHand := acme.Group("Engineers", "admin")
	acme.Create("/invitations", stack.Fields{"role": "member", "email": "ada@example.com"})

	for cause, said := range map[string]jwt.MapClaims{
		"audience": {"aud": "other"}, "issuer": {"iss": "https://example.com"}, "expired": {"exp": 1}, "not yet valid": {"nbf": time.Now().Add(time.Hour).Unix()},
		"nonce": {"nonce": "x"}, "not been invited": {"email": "eve@example.com"}, "allowed domains": {"hd": "example.org"},
		"another subject": {"userinfo": jwt.MapClaims{"sub": "2"}}, "nowhere": {"hasgroups": true}, "HTTP 503": {"userinfo": 503},
	} {
		if token, _ := p.visit(t, start, "", said); token != "" || !strings.Contains(acme.Get("/sso").Text("failure"), cause) {
			t.Errorf("%s: token %q, and the admin is told %q", cause, token, acme.Get("/sso").Text("failure"))
		}
	}

	ada := acme.Team
	for _, c := range []struct {
		groups string
		said   jwt.MapClaims
	}{
		{`["engineers-2","finance"]`, jwt.MapClaims{"groups": []string{"fin", "Engineers"}, "email_verified": nil}},
		{`["engineers-2"]`, jwt.MapClaims{"userinfo": jwt.MapClaims{"groups": "Engineers"}}},
		{`[]`, nil},
		{`["finance"]`, jwt.MapClaims{"graph": []string{"fin"}, "_claim_names": stack.Fields{"groups": "a"}, "_claim_sources": stack.Fields{"a": stack.Fields{"endpoint": p.URL + "/getMemberObjects"}}}},
	} {
		ada.Token, _ = p.visit(t, start, "", c.said)
		ada.Get("").Has("groups", c.groups)
	}
	ada.Get("").Has("roles", `["member","approver"]`)
	byHand.Get("").Has("member_count", "0")
	_, refusal := p.visit(t, start, "", jwt.MapClaims{"sub": "2"})
	refusal.Says("linked to another account")

	client := s.OAuthClient(acme.Server).ConsentURL()
	if to := stack.Send(t, http.MethodGet, client, "").Want(303).Header.Get("Location"); !strings.HasPrefix(to, "/login/org/acme?") {
		t.Errorf("a client's sign-in goes to %s", to)
	}
	key := acme.Key("viewer")
	_, invitation := acme.Create("/invitations", stack.Fields{"role": "viewer"})
	acme.Expect(200, "PUT /sso", required)
	acme.Expect(403, "GET /servers", nil).Says(start)
	s.API("").Expect(403, "POST /invitations/signup", stack.Fields{"token": invitation.Text("token"), "email": "bo@example.com", "password": stack.Password})
	bo := acme.Team
	bo.Token, _ = p.visit(t, start+"?next="+url.QueryEscape("/join?token="+invitation.Text("token")), "", jwt.MapClaims{"sub": "3", "email": "bo@example.com"})
	bo.Get("").Has("role", "viewer")
	key.Get("/servers")
	acme.Agent.Call("list_jobs", "").Decided("allowed")
	if said, err := exec.Command(testenv.Binary(t), "lift-sso", "acme", "--database-url", s.Config.DatabaseURL).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	acme.Get("/changes").Has("items.0.action", "sso.lift")
}

func TestSignOnInABrowserWithARealProvider(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	acme := s.Tenant("Acme")
	b := browser.Open(t)
	b.SignIn(s.URL, acme.Email, stack.Password, "/orgs/acme/sign-on")
	b.Fill("issuer", testenv.OIDCProvider(t, b.Text(`[data-label="Redirect URI"]`)))
	b.Fill("client_id", "toolgate")
	b.Fill("client_secret", "mistyped")
	b.Fill("join", "anyone")
	b.Follow("Save")
	b.Follow("Test sign-on")
	b.Fill("login", acme.Email)
	b.Follow("Continue")
	b.Expect("invalid_client")
	b.Visit(s.URL + "/orgs/acme/sign-on")
	b.Expect("invalid_client")
	b.Fill("client_secret", "secret")
	b.Follow("Save")
	b.Follow("Test sign-on")
	b.Expect("Linked")
	b.Review("sign-on")
	acme.Server.Open(stack.Fields{"group_id": acme.Get("/groups/engineers").Text("id"), "policy_id": acme.Policy.ID})

	employee := browser.Open(t)
	employee.Visit(s.URL + "/orgs/acme/connect-agent")
	employee.Review("login-company")
	employee.Visit(s.OAuthClient(acme.Server).ConsentURL())
	employee.Fill("login", "grace@example.com")
	employee.Follow("Continue")
	employee.Expect("Signed in as grace@example.com")
	employee.Expect("as opened to you: Acme rules")
	if to := stack.Send(t, "GET", s.HubClient(acme.Team).ConsentURL(), "").Want(303).Header.Get("Location"); !strings.HasPrefix(to, "/login/org/acme?") {
		t.Errorf("a sign-in at the organisation's URL goes to %s, and not to its provider", to)
	}
}
