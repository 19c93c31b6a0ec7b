package web_test

import (
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/toolgate/toolgate/internal/testenv/browser"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

var shownField = regexp.MustCompile(`<input type="hidden" name="shown\.([^"]+)" value="([^"]*)"`)

// openForm returns what a page's form would send if nothing in it were touched.
func (v visitor) openForm(path string) url.Values {
	v.t.Helper()
	form := url.Values{}
	for _, field := range shownField.FindAllStringSubmatch(v.expect(200, "GET "+path, "").Body.String(), -1) {
		name, value := field[1], html.UnescapeString(field[2])
		if form[name], form["shown."+name] = []string{value}, []string{value}; name == "events" {
			form[name] = strings.Fields(value)
		}
	}
	if len(form) == 0 {
		v.t.Fatalf("%s does not say what it showed", path)
	}
	return form
}

// read returns a page as the stack's replies are, for their checks.
func read(t *testing.T, s *stack.Stack, token, path string) stack.Reply {
	t.Helper()
	return stack.Send(t, http.MethodGet, s.URL+path, "", "Cookie", "toolgate_session="+token)
}

func TestAFormLeftOpenUndoesNothingThatWasChangedMeanwhile(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	acme := s.Tenant("Acme").Staffed()
	v, strict := newVisitor(t, s, acme.Token), acme.Server.Policy(`{"version":"1","default":"deny"}`)
	acme.Agent.Grant.Patch(stack.Fields{"shadow_policy_id": strict.ID})
	for _, c := range []struct {
		page, typed string
		// meanwhile is a REST request, whose fields the page's resource must still have afterwards.
		method, resource string
		meanwhile        stack.Fields
	}{
		{serverPath + "/grants/{grant}", "name", "PATCH", "/servers/{server}/grants/{grant}", stack.Fields{"policy_id": strict.ID}},
		{serverPath + "/settings", "name", "PATCH", "/servers/{server}", stack.Fields{"on_change": "block", "timeout_seconds": 7, "url": acme.Upstream.URL + "/moved"}},
		{"/orgs/{org}/webhooks/{webhook}", "name", "PATCH", "/webhooks/{webhook}", stack.Fields{"format": "slack", "events": []string{"limit.reached"}}},
		{"/orgs/{org}/agents/{agent}", "", "PATCH", "/agents/{agent}", stack.Fields{"name": "Renamed meanwhile"}},
		{"/orgs/{org}/settings", "", "PATCH", "", stack.Fields{"name": "Renamed meanwhile"}},
		{serverPath + "/members", "", "PUT", "/servers/{server}/opening", stack.Fields{"policy_id": strict.ID}},
	} {
		form := v.openForm(acme.Path(c.page))
		acme.Do(c.method, acme.Path(c.resource), c.meanwhile).Want(http.StatusOK)
		if c.typed != "" {
			form.Set(c.typed, "Typed")
			c.meanwhile[c.typed] = "Typed"
		}
		v.expect(303, "POST "+acme.Path(c.page), form.Encode())
		after := acme.Get(acme.Path(c.resource))
		for field, want := range c.meanwhile {
			if got := after.Get(field).String(); got != stack.JSON(t, want) {
				t.Errorf("%s: %s is %s, want %v", c.page, field, got, want)
			}
		}
	}
}

func TestAccessEndsWhenThePageSaysSo(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	acme := s.Tenant("Acme")
	org, open := "/orgs/"+acme.Slug, acme.Server.Policy(stack.AllowAll)
	acme.Server.Do(http.MethodPut, "/opening", stack.Fields{"policy_id": acme.Policy.ID}).Want(http.StatusOK)
	connect := func(who stack.Team, name, policy string) (stack.Agent, stack.Reply) {
		made := who.Do(http.MethodPost, "/agents/connect", stack.Fields{"name": name, "servers": []stack.Fields{{"server": acme.Server.Slug, "policy_id": policy}}}).Want(http.StatusCreated)
		agent := acme.Agent
		agent.Token = made.Text("grants.0.token")
		return agent, made
	}

	leaver := acme.Member("admin")
	own, made := connect(leaver, "Laptop", open.ID)
	made.Has("agent.owner_id", leaver.UserID)
	shared, made := connect(leaver, "Acme trainer", open.ID)
	made.Has("agent.id", acme.Agent.AgentID)
	byKey, made := connect(leaver.Key("admin"), "Pipeline", open.ID)
	made.Has("agent.owner", "")
	read(t, s, acme.Token, org+"/members/"+leaver.UserID).Says("1 grant (Laptop on Acme jobs); 1 API key (", "own agents keep working")
	acme.Expect(204, "DELETE /members/"+leaver.UserID, nil)
	own.Call("list_jobs", "").Want(http.StatusUnauthorized)
	shared.Call("list_jobs", "").Decided("allowed")
	byKey.Call("list_jobs", "").Decided("allowed")

	demoted := acme.Member("admin")
	chosen, _ := connect(demoted, "Chosen", open.ID)
	ordinary, _ := connect(demoted, "Ordinary", acme.Policy.ID)
	acme.Server.Do(http.MethodPut, "/opening", stack.Fields{"policy_id": acme.Policy.ID}).Want(http.StatusOK)
	chosen.Call("stop_training", "").Decided("allowed") // an opening does not bind an admin
	for role, ends := range map[string]string{"member": "1 grant (Chosen on Acme jobs).", "viewer": "2 grants"} {
		acme.Browse(http.MethodPost, s.URL+org+"/members/"+demoted.UserID, "shown.roles=admin&roles="+role).Want(http.StatusOK).Says("This ends, at once and for good: " + ends)
	}
	acme.Expect(200, "PATCH /members/"+demoted.UserID, stack.Fields{"role": "member"})
	chosen.Call("list_jobs", "").Want(http.StatusUnauthorized)
	ordinary.Call("list_jobs", "").Decided("allowed")

	again := s.API("").Do(http.MethodPost, "/auth/login", stack.Fields{"email": "admin@acme.example.com", "password": stack.Password}).Text("token")
	newVisitor(t, s, again).expect(303, "POST /logout", "")
	if to := newVisitor(t, s, again).expect(303, "GET "+org, "").Header().Get("Location"); !strings.HasPrefix(to, "/login") {
		t.Errorf("the old cookie leads to %s", to)
	}
	s.API(again).Expect(401, "GET /auth/me", nil)
	s.API(acme.Token).Expect(204, "DELETE /auth/session", nil) // the other sign-in went on until now
	s.API(acme.Token).Expect(401, "GET /auth/me", nil)
}

func TestAGrantIsActiveOnlyWhileItsCallsAreJudged(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	acme := s.Tenant("Acme")
	page, agents := acme.Path(serverPath+"/grants/{grant}"), "/orgs/"+acme.Slug+"/agents"
	read(t, s, acme.Token, page).Says(">Active<", ">Pause<", ">Revoke<")
	for label, resource := range map[string]string{"Paused": "/servers/{server}/grants/{grant}", "Agent paused": "/agents/{agent}", "Server paused": "/servers/{server}"} {
		acme.Expect(200, "PATCH "+acme.Path(resource), stack.Fields{"paused": true})
		acme.Agent.Call("list_jobs", "").Decided("paused")
		read(t, s, acme.Token, page).Says(">" + label + "<").Omits(">Active<")
		read(t, s, acme.Token, agents).Omits(">Active<")
		acme.Expect(200, "PATCH "+acme.Path(resource), stack.Fields{"paused": false})
	}
	acme.Agent.Grant.Patch(stack.Fields{"policy_id": nil})
	read(t, s, acme.Token, page).Says("Denies every call")
	acme.Agent.Grant.Do(http.MethodDelete, "", nil)
	read(t, s, acme.Token, page).Says(">Revoked<").Omits("Save changes")
	read(t, s, acme.Token, agents).Says("No access")
}

func TestTheLogsAnswerWhenWhyAndWho(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	acme := s.Tenant("Acme")
	org := "/orgs/" + acme.Slug
	rules := acme.Server.Policy(`{"version":"1","default":"deny","tools":{"list_jobs":{"action":"require_approval","approval":{"wait":0}}}}`)
	agent := acme.Server.Grant(rules)
	for arguments, answer := range map[string]string{`{"n":1}`: "approve", `{"n":2}`: "reject"} {
		acme.Expect(200, "POST /approvals/"+agent.Call("list_jobs", arguments).Text(`result._meta.dev\.toolgate/decision.approval_id`)+"/"+answer, nil)
		agent.Call("list_jobs", arguments)
	}
	rules.Save(stack.AllowAll)
	acme.Decisions("held=true", 4)
	acme.Get("/decisions?held=true&decision=allow").Has("items.#.approved_by", `["admin@acme.example.com"]`)
	read(t, s, acme.Token, org+"/decisions?decision=approval").Says("Approved by admin@", "Rejected by admin@", ">Rejected by a person</span>", rules.ID+"/versions/1").Omits("Acme_tool")
	read(t, s, acme.Token, org+"/decisions?code=default_deny").Says(`value="default_deny" selected`, "Denied by default</option>", "Acme_tool")

	tokyo := time.FixedZone("", 9*60*60)
	between := func(from, to time.Duration) string {
		at := func(offset time.Duration) string { return time.Now().Add(offset).In(tokyo).Format("2006-01-02T15:04") }
		return "?tz=Asia/Tokyo&since=" + at(from) + "&until=" + at(to)
	}
	for page, text := range map[string]string{"/decisions": "Acme_tool", "/decisions/export": "Acme_tool", "/decisions/usage": "Acme_tool", "/changes": "server.create"} {
		read(t, s, acme.Token, org+page+between(-time.Hour, time.Hour)).Says(text)
		read(t, s, acme.Token, org+page+between(-5*time.Hour, -3*time.Hour)).Want(http.StatusOK).Omits(text)
		read(t, s, acme.Token, org+page+between(3*time.Hour, 5*time.Hour)).Want(http.StatusOK).Omits(text)
		read(t, s, acme.Token, org+page+between(time.Hour, 0)).Want(http.StatusUnprocessableEntity).Says("ends before it begins")
		read(t, s, acme.Token, org+page+"?since=03/04/2026").Want(http.StatusUnprocessableEntity).Says("Write it as")
	}
}

func TestTypingSurvivesAndEndingAccessAsksFirst(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	acme := s.Tenant("Acme").Staffed()
	const email = "admin@acme.example.com"
	colleague := acme.Member("member")
	colleague.Do(http.MethodPost, "/agents/connect", stack.Fields{"name": "Laptop", "servers": []stack.Fields{{"server": acme.Server.Slug}}}).Want(http.StatusCreated)
	b, grant := browser.Open(t), acme.Path(serverPath+"/grants/{grant}")
	b.SignIn(s.URL, email, stack.Password, grant)
	b.Fill("name", "Half typed")
	b.Fill("headers", "Authorization: Bearer hunter2")
	b.Follow("View decisions")
	b.Review("decisions-filters")
	b.Visit(s.URL + grant)
	b.Expect("did not save it")
	if name, headers := b.Value("name"), b.Value("headers"); name != "Half typed" || headers != "" {
		t.Errorf("after a link, the form has %q and %q", name, headers)
	}
	b.Review("grant-draft")

	s.SQL(`UPDATE users SET epoch = epoch + 1 WHERE email = '` + email + `'`)
	b.Follow("Save changes")
	b.Expect("nothing was saved")
	b.Fill("email", email)
	b.Fill("password", stack.Password)
	b.Follow("Sign in")
	b.Follow("Save changes")
	b.Expect("Half typed")
	if b.Visit(s.URL + grant); strings.Contains(b.Text("main"), "did not save it") {
		t.Error("a saved draft came back")
	}

	b.Follow("Approvals")
	b.Review("approvals-status")
	b.Follow("Members")
	b.Follow(colleague.Email)
	b.Click("End all access")
	b.Expect("1 grant (Laptop on Acme jobs)")
	b.Click("Cancel")
	colleague.Get("/agents").Has("items.0.grant_count", "1")
}
