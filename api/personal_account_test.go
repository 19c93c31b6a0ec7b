package api_test

import (
	"bufio"
	"context"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate/toolgate/internal/testenv"
	"github.com/toolgate/toolgate/internal/testenv/mockissuer"
	"github.com/toolgate/toolgate/internal/testenv/oauthserver"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

// accountScene is a personal server, open to everyone: the official SDK's, behind OAuth, with a tool that names its caller.
type accountScene struct {
	t        *testing.T
	provider *oauthserver.Server
	team     stack.Team
	server   stack.Server
}

func newAccountScene(t *testing.T, s *stack.Stack) *accountScene {
	a := &accountScene{t: t, team: s.SignUp()}
	who := sdk.NewServer(&sdk.Implementation{Name: "who", Version: "1"}, nil)
	sdk.AddTool(who, &sdk.Tool{Name: "whoami"}, func(_ context.Context, call *sdk.CallToolRequest, _ struct{}) (*sdk.CallToolResult, any, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "I am " + a.provider.Account(call.Extra.Header)}}}, nil, nil
	})
	a.provider = oauthserver.Protect(t, sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return who }, nil))
	a.server = a.team.Register(a.provider.URL, stack.Fields{"credentials": "personal", "log_results": true})
	a.server.Open(stack.Fields{"policy_id": a.server.Policy(stack.AllowAll).ID})
	return a
}

// begin signs a person in at the provider, and returns what takes its answer back in someone's browser.
func (a *accountScene) begin(person stack.Team, account string) (finish func(stack.Team) stack.Reply) {
	a.t.Helper()
	start := a.server.As(person).Do(http.MethodPost, "/my-connection", "{}").Want(200).Omits("secret-").Text("sign_in_url")
	left := person.Browse(http.MethodGet, start, "").Want(303)
	browser, _, _ := strings.Cut(left.Header.Get("Set-Cookie"), ";")
	back := stack.Send(a.t, http.MethodGet, left.Header.Get("Location")+"&login_hint="+account, "").Header.Get("Location")
	return func(as stack.Team) stack.Reply {
		return stack.Send(a.t, http.MethodGet, back, "", "Cookie", "toolgate_session="+as.Token+"; "+browser)
	}
}

func (a *accountScene) connect(person stack.Team, account string) stack.Team {
	a.t.Helper()
	a.begin(person, account)(person).Want(303)
	return person
}

func (a *accountScene) counted(what string, want int) {
	a.t.Helper()
	if got := a.provider.Count(what); got != want {
		a.t.Errorf("%d of %s, want %d", got, what, want)
	}
}

func (a *accountScene) awaitRevoked(account string) {
	a.t.Helper()
	testenv.Eventually(a.t, account+" to be revoked", func() bool { return a.provider.Count("revoked "+account) == 1 })
}

func callsAs(agent stack.Agent, account string) {
	agent.Call("whoami", "").Decided("allowed").Has("result.content.0.text", "I am "+account)
}

func TestTwoPeopleReachAServerAsThemselves(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	a, other := newAccountScene(t, s), s.AddGateway().URL
	a.server.Get("").Has("status", "pending", "tool_count", "0")
	a.connect(a.team, "admin")
	a.server.Get("").Has("status", "ok", "tool_count", "1", "catalogue_reader", a.team.Email)

	ann, bob := a.team.MemberIn(), a.connect(a.team.MemberIn(), "bob")
	agents := map[string]stack.Agent{"ann": ann.Connect(a.server).Initialize(), "bob": bob.Connect(a.server).Initialize()}
	link := "/servers/" + a.server.Slug + "/account?for=" + ann.UserID
	agents["ann"].Call("whoami", "").Decided("not_connected").Says(link)
	a.connect(ann, "ann")
	a.counted("/register", 1)
	everyoneCalls := func() {
		var calls sync.WaitGroup
		for account, agent := range agents {
			calls.Go(func() { callsAs(agent, account) })
			calls.Go(func() {
				agent.Via(other).Post(`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"whoami"}}`).Has("result.content.0.text", "I am "+account)
			})
		}
		calls.Wait()
	}
	testenv.Eventually(t, "the other node to see the account", func() bool { return agents["ann"].Via(other).Call("whoami", "").Code() == "allowed" })
	everyoneCalls()
	a.provider.Expire()
	everyoneCalls()
	a.counted("refresh_token", 2)

	a.provider.Revoke("ann")
	for _, node := range []string{s.URL, other} {
		agents["ann"].Via(node).Call("whoami", "").Decided("not_connected").Says(link)
		callsAs(agents["bob"].Via(node), "bob")
	}
	ann.Get("/my-accounts").Has("items.0.status", "lost").Omits("secret-")
	a.server.Get("").Has("status", "ok")
	a.connect(ann, "ann")
	testenv.Eventually(t, "the other node to see the new account", func() bool { return agents["ann"].Via(other).Call("whoami", "").Code() == "allowed" })
	everyoneCalls()
	a.counted("/register", 1)
}

func TestAnAdminCannotReadOrBorrowAnAccount(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	a := newAccountScene(t, s)
	admin, ann, key := a.connect(a.team, "admin"), a.connect(a.team.MemberIn(), "ann"), a.team.Key("admin")
	a.server.Patch(stack.Fields{"pass_headers": []string{"X-Key"}})
	a.server.Expect(422, "PATCH ", stack.Fields{"pass_headers": []string{"Authorization"}})
	agent := ann.Connect(a.server)
	tails := map[bool]*bufio.Scanner{}
	for isOwner, reader := range map[bool]stack.Team{true: ann, false: admin} {
		tail, err := stack.Open(t, http.MethodGet, reader.URL+"/decisions/live", "", "Authorization", "Bearer "+reader.Token)
		if err != nil {
			t.Fatal(err)
		}
		defer tail.Body.Close()
		tails[isOwner] = bufio.NewScanner(tail.Body)
	}
	callsAs(agent.Initialize(), "ann")
	id := ann.Decisions("", 1)[0].Get("id").String()
	for isOwner, lines := range tails {
		for lines.Scan() && !strings.Contains(lines.Text(), `"outcome":"ok"`) {
		}
		if got := lines.Text(); !strings.Contains(got, id) || strings.Contains(got, "I am ann") != isOwner {
			t.Errorf("the live stream gave %q; to its owner: %v", got, isOwner)
		}
	}

	consented := func(person stack.Team) (client stack.Agent) {
		oauth := s.OAuthClient(a.server)
		client = agent
		client.Token = oauth.Redeem(person.Consent(oauth.ConsentURL(), "grant="+agent.Grant.ID).Get("code")).Want(200).Text("access_token")
		return client.Initialize()
	}
	callsAs(consented(ann), "ann")
	consented(admin).Call("whoami", "").Decided("not_connected")
	for _, by := range []stack.Team{admin, key} {
		rotated := agent
		rotated.Token = agent.Grant.As(by).Expect(200, "POST /rotate", "{}").Text("token")
		rotated.Initialize().With("X-Key", "any").Call("whoami", "").Decided("not_connected")
	}
	admin.Expect(422, "POST /trusts", stack.Fields{"name": "CI", "issuer": "https://ci.example.com", "audience": "a", "claims": stack.Fields{"sub": "a"}, "agent_id": agent.AgentID})
	a.server.As(key).Expect(403, "PUT /my-credential", `{"headers": {"X-Key": "k"}}`)
	a.server.As(key).Expect(403, "POST /my-connection", "{}")
	finish := a.begin(ann, "ann")
	finish(admin).Want(422)

	// An ID-JAG acts as the person whom the provider knows, and an address alone does not name one.
	provider, client := mockissuer.Start(t), s.OAuthClient(a.server)
	admin.Expect(200, "PUT /sso", stack.Fields{"issuer": provider.URL, "client_id": "toolgate", "client_secret": "hidden", "join": "anyone"})
	client.ID = s.RegisterClient(stack.Fields{"client_name": "Editor", "grant_types": []string{jwtBearer}, "token_endpoint_auth_method": "none"}).Want(201).Text("client_id")
	assertion := func(email string) string {
		return provider.Sign("oauth-id-jag+jwt", stack.Fields{"aud": s.URL, "client_id": client.ID, "resource": a.server.ProxyURL, "email": email, "sub": email})
	}
	trade(client, assertion(ann.Email)).Want(400)
	holding(agent, trade(client, assertion("grace@example.com"))).Initialize().Call("whoami", "").Decided("not_connected").Says("account?for=").Omits(ann.UserID)

	bob := a.team.MemberIn()
	a.server.As(bob).Expect(200, "PUT /my-credential", `{"headers": {"X-Key": "secret-bob"}}`).Has("header_names", `["X-Key"]`).Omits("secret-")
	for _, path := range []string{"/export", "/changes", "/servers", "/members/" + ann.UserID + "/accounts", "/members/" + bob.UserID + "/accounts"} {
		admin.Get(path).Omits("secret-")
	}
	bob.Expect(403, "GET /members/"+ann.UserID+"/accounts", nil)

	a.server.Patch(stack.Fields{"credentials": "shared"})
	for _, path := range []string{"/decisions", "/decisions/" + id, "/decisions/export?format=csv", "/decisions/export?format=jsonl"} {
		ann.Get(path).Says("I am ann").Omits(`["owner"`)
		admin.Get(path).Says(id).Omits("I am ann")
		key.Get(path).Says(id).Omits("I am ann")
	}
	admin.Get("/decisions/"+id).Has("result_withheld", "true")
	testenv.Eventually(t, "the call to reach the feed", func() bool { return strings.Contains(ann.Get("/decisions/feed").Body, "I am ann") })
	admin.Get("/decisions/feed").Says(id).Omits("I am ann")
	admin.Browse(http.MethodGet, s.URL+"/orgs/"+admin.Slug+"/decisions", "").Want(200).Omits("I am ann")
}

func TestWhatEndsAnAccountRevokesIt(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	a := newAccountScene(t, s)
	for account, end := range map[string]func(stack.Team){
		"disconnected": func(p stack.Team) { a.server.As(p).Expect(204, "DELETE /my-connection", nil) },
		"left":         func(p stack.Team) { p.Expect(204, "DELETE /members/"+p.UserID, nil) },
		"deactivated":  func(p stack.Team) { a.team.Expect(200, "PATCH /members/"+p.UserID, `{"active": false}`) },
		"deprovisioned": func(p stack.Team) {
			directory := a.team.Expect(200, "POST /scim-token", nil)
			stack.Send(t, http.MethodDelete, directory.Text("url")+"/Users/"+p.UserID, "", "Authorization", "Bearer "+directory.Text("token")).Want(204)
		},
		"replaced": func(p stack.Team) {
			a.server.As(p).Expect(200, "PUT /my-credential", `{"headers": {"X-Key": "k"}}`)
			a.server.As(p).Expect(204, "DELETE /my-credential", nil)
		},
	} {
		end(a.connect(a.team.MemberIn(), account))
		a.awaitRevoked(account)
		a.server.Get("").Omits("account_count")
	}

	ann := a.team.MemberIn()
	for account, change := range map[string]func(){
		"moved":   func() { a.server.Patch(stack.Fields{"url": a.provider.URL + "?other"}) },
		"shared":  func() { a.server.Patch(stack.Fields{"credentials": "shared"}) },
		"bridged": func() { a.server.Expect(200, "POST /bridge-token", nil) },
		"trusted": func() { a.server.Patch(stack.Fields{"ca_certificate": someAuthority()}) },
	} {
		finish := a.begin(a.connect(ann, account), "pending")
		change()
		a.awaitRevoked(account)
		a.server.Patch(stack.Fields{"url": a.provider.URL, "credentials": "personal", "ca_certificate": ""})
		finish(ann).Want(422)
		a.server.As(ann).Expect(404, "GET /my-credential", nil)
	}

	a.server.Expect(200, "POST /bridge-token", nil)
	a.server.As(ann).Expect(200, "PUT /my-credential", `{"headers": {"X-Key": "k"}}`)
	a.server.Expect(200, "POST /bridge-token", nil).Omits("account_count")

	for account, end := range map[string]func(*accountScene){
		"server":       func(a *accountScene) { a.server.Expect(204, "DELETE ", nil) },
		"organisation": func(a *accountScene) { a.team.Expect(204, "DELETE ", nil) },
	} {
		a := newAccountScene(t, s)
		a.connect(a.team, account)
		end(a)
		a.awaitRevoked(account)
	}
}

func someAuthority() string {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
}

func TestPeopleSignInWithTheClientThatAnAdminGave(t *testing.T) {
	t.Parallel()
	a := newAccountScene(t, stack.Start(t))
	a.provider.Set(func(o *oauthserver.Settings) { delete(o.Metadata, "registration_endpoint") })
	ann := a.team.MemberIn()
	mine := a.server.As(ann)
	mine.Expect(422, "POST /my-connection", "{}").Says("register")
	a.server.Expect(200, "PUT /personal-client", stack.Fields{"client_id": oauthserver.ClientID, "client_secret": oauthserver.ClientSecret, "scopes": []string{"jobs:own"}}).
		Has("personal_client.client_id", oauthserver.ClientID).Omits("secret-").Omits(`"connection"`)
	for _, body := range []string{`{"issuer": "` + a.provider.Issuer + `2"}`, `{"grant_type": "client_credentials"}`, `{"parameters": {"resource": ""}}`} {
		mine.Expect(403, "POST /my-connection", body)
	}
	a.counted("/token", 0)
	a.connect(ann, "ann")
	mine.Get("/my-credential").Has("scopes", `["jobs:own"]`, "status", "connected").Omits("reads_catalogue")

	second := a.connect(a.team.Member("admin"), "second")
	a.server.Expect(409, "PUT /catalogue-reader", nil)
	a.connect(a.team, "admin")
	a.server.Get("").Has("catalogue_reader", second.Email)
	a.team.Expect(200, "PATCH /members/"+second.UserID, `{"role": "member"}`)
	a.server.Expect(200, "POST /sync", nil).Has("status", "ok", "tool_count", "1").Says("only to an account").Omits("catalogue_reader")
	a.server.Expect(200, "PUT /catalogue-reader", nil).Has("catalogue_reader", a.team.Email, "status_detail", "")
	a.server.Expect(204, "DELETE /my-connection", nil)
	a.server.Get("").Omits("catalogue_reader")

	a.server.Open()
	mine.Expect(403, "POST /my-connection", "{}")
	mine.Expect(204, "DELETE /my-connection", nil)
	mine.Expect(404, "PUT /my-credential", `{"headers": {"X-Key": "k"}}`)
}
