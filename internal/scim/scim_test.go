package scim_test

import (
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/toolgate/toolgate/internal/testenv"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

const enterprise = "urn:ietf:params:scim:schemas:extension:enterprise:2.0:User"

// directory sends what a vendor's service would. The requests follow the vendors' documents.
type directory struct {
	url, token string
	t          *testing.T
}

func connect(t *testing.T, team stack.Team) directory {
	issued := team.Expect(200, "POST /scim-token", nil)
	return directory{issued.Text("url"), issued.Text("token"), t}
}

func (d directory) expect(status int, line, body string) stack.Reply {
	d.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	reply := stack.Send(d.t, method, d.url+path, body, "Authorization", "Bearer "+d.token, "Content-Type", "application/scim+json; charset=utf-8").Want(status)
	if kind := reply.Header.Get("Content-Type"); status != 204 && kind != "application/scim+json" {
		d.t.Errorf("%s came as %s", line, kind)
	}
	if status >= 400 {
		reply.Has("schemas.0", "urn:ietf:params:scim:api:messages:2.0:Error").Says(`"status":"4`)
	}
	return reply
}

func (d directory) find(kind, filter string) stack.Reply {
	d.t.Helper()
	return d.expect(200, "GET /"+kind+"?filter="+url.QueryEscape(filter), "")
}

func (d directory) patch(status int, path, operations string) stack.Reply {
	d.t.Helper()
	return d.expect(status, "PATCH "+path, `{"schemas":["urn:ietf:params:scim:api:messages:2.0:PatchOp"],"Operations":[`+operations+`]}`)
}

func (d directory) user(name string) string {
	d.t.Helper()
	return d.expect(201, "POST /Users", `{"userName":"`+name+`"}`).Text("id")
}

func TestSCIM(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	for name, test := range map[string]func(*testing.T, *stack.Stack){
		"Okta": okta, "Entra": entra, "filters and bad input": filters, "bounds of its power": power, "tokens": tokens, "deactivation": deactivation,
	} {
		t.Run(name, func(t *testing.T) { t.Parallel(); test(t, s.In(t)) })
	}
}

func version(t *testing.T, s *stack.Stack, team stack.Team) int64 {
	who, err := s.Control.Accounts.Authenticate(t.Context(), team.Token)
	if err != nil {
		t.Fatal(err)
	}
	org, err := s.Control.Org(t.Context(), who, team.ID)
	if err != nil {
		t.Fatal(err)
	}
	return org.Version
}

func okta(t *testing.T, s *stack.Stack) {
	team := s.SignUp()
	d := connect(t, team)
	d.expect(200, "GET /Users?startIndex=1&count=2", "").Has("totalResults", "1", "Resources.0.id", team.UserID, "Resources.0.userName", team.Email)
	d.expect(200, "GET /Groups?startIndex=1&count=100", "").Has("totalResults", "0", "Resources", "[]")
	d.find("Users", `userName eq "ines@okta.example"`).Has("totalResults", "0")
	const ines = `{"schemas":["urn:ietf:params:scim:schemas:core:2.0:User"],"userName":"Ines@okta.example","name":{"givenName":"Inês","familyName":"Prado"},
		"emails":[{"primary":true,"value":"ines@okta.example","type":"work"}],"locale":"pt-PT","externalId":"00u1","groups":[],"password":"hunter2hunter2","active":true}`
	made := d.expect(201, "POST /Users", ines).Has("active", "true", "name.givenName", "Inês").Omits("hunter2")
	id := made.Text("id")
	made.Has("meta.location", made.Header.Get("Location"))
	team.Get("/members/"+id).Has("role", "member", "owned_account", "true", "email_verified", "true")
	s.API("").Expect(401, "POST /auth/login", stack.Fields{"email": "ines@okta.example", "password": "hunter2hunter2"})
	d.expect(409, "POST /Users", ines).Has("scimType", "uniqueness")
	d.find("Users", `userName eq "INES@okta.example"`).Has("Resources.0.id", id, "Resources.0.userName", "Ines@okta.example")
	renamed := strings.Replace(d.expect(200, "GET /Users/"+id, "").Body, "Prado", "Sá", 1)
	d.expect(200, "PUT /Users/"+id, renamed).Has("name.familyName", "Sá")
	other := d.user("omar@okta.example")
	d.expect(200, "GET /Users?startIndex=3&count=2", "").Has("totalResults", "3", "itemsPerPage", "1", "startIndex", "3", "Resources.0.id", other)

	groupID := d.expect(201, "POST /Groups", `{"displayName":"Ops","members":[]}`).Text("id")
	group := "/Groups/" + groupID
	d.expect(409, "POST /Groups", `{"displayName":"ops"}`).Has("scimType", "uniqueness")
	rename, add := `{"op":"replace","value":{"id":"`+groupID+`","displayName":"Operations"}}`, `{"op":"add","path":"members","value":[{"value":"`+id+`","display":"Inês"}]}`
	d.patch(204, group, rename+","+add)
	team.Get("/groups/"+groupID).Has("name", "Operations", "slug", "ops", "source", "scim", "member_count", "1")

	before, changes := version(t, s, team), team.Get("/changes").Says(`"actor":"SCIM directory"`, "member.provision", `"joined":["`+id).Body
	d.expect(200, "PUT /Users/"+id, renamed)
	d.patch(200, "/Users/"+id, `{"op":"replace","value":{"active":true}}`)
	d.patch(204, group, rename+","+add+`,{"op":"add","path":"members","value":[{"value":"`+groupID+`"}]}`)
	d.expect(200, "PUT "+group, `{"displayName":"Operations","members":[{"value":"`+id+`"}]}`)
	if after := version(t, s, team); after != before || before == 0 || team.Get("/changes").Body != changes {
		t.Errorf("a resync that changed nothing took the version from %d to %d, or was logged", before, after)
	}

	d.patch(204, group, `{"op":"remove","path":"members[value eq \"`+id+`\"]"},{"op":"add","path":"members","value":[{"value":"`+other+`"}]}`)
	d.expect(200, "GET "+group, "").Has("members.#.value", `["`+other+`"]`)
	d.patch(204, group, `{"op":"replace","path":"members","value":[{"value":"`+id+`"}]}`)
	team.Get("/members/"+id).Has("groups", `["ops"]`)
	team.Get("/members/"+other).Has("groups", `[]`)
	d.patch(200, "/Users/"+id, `{"op":"replace","value":{"active":false}}`).Has("active", "false", "name.familyName", "Sá")
	team.Get("/members/"+id).Has("active", "false", "roles", "[]")
	d.expect(200, "PUT /Users/"+id, ines).Has("active", "true")
	d.expect(204, "DELETE "+group, "")
	d.expect(404, "GET "+group, "")
	team.Get("/members/"+id).Has("groups", `[]`, "role", "member")
}

func entra(t *testing.T, s *stack.Stack) {
	team := s.SignUp()
	d := connect(t, team)
	d.expect(200, "GET /Schemas", "").Has("totalResults", "3", `Resources.0.attributes.#(name=="userName").required`, "true")
	d.expect(200, "GET /Schemas/"+enterprise, "").Has("name", "EnterpriseUser")
	d.expect(200, "GET /ResourceTypes/Group", "").Has("endpoint", "/Groups")
	d.expect(200, "GET /ServiceProviderConfig", "").Has("patch.supported", "true")
	id := d.expect(201, "POST /Users", `{"externalId":"e-1","userName":"Kofi_17","active":"True","roles":[],"meta":{"resourceType":"User"},"title":null,
		"emails":[{"Primary":true,"type":"work","value":"Kofi@entra.example"}],"name":{"givenName":"Kofi"},"`+enterprise+`":{"department":"Audit"}}`).
		Has("emails.0.value", "Kofi@entra.example", "schemas.1", enterprise).Text("id")
	user := "/Users/" + id
	for _, filter := range []string{`userName eq "Kofi_17"`, `externalId eq "e-1"`, `emails[type eq "work"].value eq "kofi@entra.example"`} {
		d.find("Users", filter).Has("Resources.#.id", `["`+id+`"]`)
	}
	d.patch(200, user, `{"op":"Replace","path":"emails[type eq \"work\"].value","value":"mensah@entra.example"},{"op":"Add","path":"name.familyName","value":"Mensah"},
		{"op":"Add","path":"phoneNumbers[type eq \"mobile\"].value","value":"0155"},{"op":"Add","path":"`+enterprise+`:manager","value":"`+team.UserID+`"},
		{"op":"Add","path":"roles[primary eq \"True\"].value","value":"admin"},{"op":"Add","path":"urn:example:extension:2.0:User:badge","value":7}`).
		Has("name", `{"familyName":"Mensah","givenName":"Kofi"}`, "phoneNumbers", `[{"type":"mobile","value":"0155"}]`).Says(`"department":"Audit","manager":{"value":"` + team.UserID)
	team.Get("/members/"+id).Has("email", "mensah@entra.example", "role", "member")
	d.patch(200, user, `{"op":"replace","value":{"userName":"km@tenant.example","name.givenName":"K","`+enterprise+`:department":"Tax"}},
		{"op":"Remove","path":"`+enterprise+`:manager"},{"op":"Remove","path":"phoneNumbers[type eq \"mobile\"].value"}`).
		Has("userName", "km@tenant.example", "name.givenName", "K", "emails.0.value", "mensah@entra.example").Says(`{"department":"Tax"}`).Omits("0155")

	groupID := d.expect(201, "POST /Groups", `{"externalId":"g-1","displayName":"Auditors","meta":{"resourceType":"Group"}}`).Has("members", "[]").Text("id")
	group := "/Groups/" + groupID
	d.patch(204, group, `{"op":"Replace","path":"displayName","value":"Audit"}`)
	d.patch(204, group, `{"op":"Add","path":"members","value":[{"$ref":null,"value":"`+id+`"},{"$ref":null,"value":"`+team.UserID+`"}]}`)
	d.expect(200, "GET "+group+"?excludedAttributes=members", "").Has("displayName", "Audit").Omits("members")
	d.expect(200, "GET /Groups?excludedAttributes=members&filter="+url.QueryEscape(`displayName eq "Audit"`), "").Has("Resources.0.externalId", "g-1").Omits("members")
	d.patch(204, group, `{"op":"Remove","path":"members","value":[{"$ref":null,"value":"`+team.UserID+`"}]},{"op":"Remove","path":"members","value":[]}`)
	d.find("Groups", `id eq "`+groupID+`" and members[value eq "`+id+`"]`).Has("totalResults", "1")
	d.find("Groups", `id eq "`+groupID+`" and members eq "`+team.UserID+`"`).Has("totalResults", "0")
	d.patch(204, group, `{"op":"Remove","path":"members"}`)
	d.expect(200, "GET "+group, "").Has("members", "[]")

	d.patch(200, user, `{"op":"Replace","path":"active","value":"False"}`).Has("active", "false")
	d.find("Users", `active eq false`).Has("Resources.#.id", `["`+id+`"]`)
	d.expect(204, "DELETE "+user, "")
	d.expect(404, "GET "+user, "")
	d.expect(404, "DELETE "+user, "")
	if again := d.user("mensah@entra.example"); again != id {
		t.Error("someone who came back did not get their account")
	}
}

func filters(t *testing.T, s *stack.Stack) {
	team := s.SignUp()
	d := connect(t, team)
	user := "/Users/" + d.expect(201, "POST /Users", `{"userName":"CORP\\zoë \"o'b\" (%?)","emails":[{"value":"zoe@filter.example"}],"name":{"familyName":"Ode"}}`).Text("id")
	d.user("yan@filter.example")
	for filter, want := range map[string]string{
		`USERNAME Eq "corp\\ZOË \"o'b\" (%?)"`: "1", `userName co "%"`: "1", `userName sw "YAN"`: "1", `emails.value ew "@filter.example"`: "2",
		`name.familyName pr`: "1", `not (name.familyName eq "ode")`: "2", `externalId pr`: "0", `id eq "nobody"`: "0",
		`userName sw "yan" or (active eq true and emails[type eq "work" and value co "zoe"])`: "2",
		`urn:ietf:params:scim:schemas:core:2.0:User:userName eq "yan@filter.example"`:         "1", `meta.lastModified gt "2020-01-01T00:00:00Z"`: "3",
	} {
		if got := d.find("Users", filter).Text("totalResults"); got != want {
			t.Errorf("%s finds %s, want %s", filter, got, want)
		}
	}
	for _, filter := range []string{`userName`, `password eq "x"`, `id co "1"`, `meta.created gt "soon"`, strings.Repeat("(", 50) + `id pr` + strings.Repeat(")", 50)} {
		d.expect(400, "GET /Users?filter="+url.QueryEscape(filter), "").Has("scimType", "invalidFilter")
	}
	d.expect(200, "GET /Users?count=0&startIndex=-4", "").Has("totalResults", "3", "Resources", "[]", "startIndex", "1")
	d.expect(200, "GET "+user+"?attributes=userName", "").Says("userName").Omits("emails")
	for _, body := range []string{``, `[]`, `null`, `{"userName":"no address"}`, `{"userName":7}`, `{"userName":"a@b.example","active":"perhaps"}`,
		`{"userName":"a@b.example","title":"\u0000"}`, `{"userName":"a@b.example","title":"` + strings.Repeat("x", 9000) + `"}`} {
		d.expect(400, "POST /Users", body)
	}
	for _, operation := range []string{`{"op":"move"}`, `{"op":"remove"}`, `{"op":"add","value":1}`, `{"op":"add","path":"a[","value":1}`,
		`{"op":"remove","path":"userName"}`, `{"op":"replace","path":"emails","value":[{"value":"not an address"}]}`} {
		d.patch(400, user, `{"op":"replace","path":"title","value":"Lost"},`+operation)
	}
	d.patch(409, user, `{"op":"replace","path":"userName","value":"`+team.Email+`"}`)
	d.patch(409, user, `{"op":"replace","path":"emails.value","value":"`+team.Email+`"}`)
	d.expect(200, "GET "+user, "").Omits("Lost").Has("emails.0.value", "zoe@filter.example")
	d.expect(404, "GET /Bulk", "")
	d.expect(405, "DELETE /Users", "")
}

func power(t *testing.T, s *stack.Stack) {
	team, rival := s.Tenant("Power"), s.SignUp()
	d, theirs := connect(t, team.Team), connect(t, rival)
	admin := "/Users/" + team.UserID

	// Another organisation's directory gains nothing by an address or an id.
	if theirs.user(team.Email) == team.UserID {
		t.Error("a directory took another organisation's account")
	}
	theirs.patch(404, admin, `{"op":"replace","path":"active","value":false}`)
	theirs.expect(201, "POST /Groups", `{"displayName":"Loot","members":[{"value":"`+team.UserID+`"}]}`).Has("members", "[]")
	directory{d.url, theirs.token, t}.expect(401, "GET /Users", "")
	d.patch(200, admin, `{"op":"replace","path":"emails[type eq \"work\"].value","value":"thief@example.com"}`).Has("emails.0.value", team.Email)
	s.API("").Expect(200, "POST /auth/login", stack.Fields{"email": team.Email, "password": stack.Password})

	byHand := team.Group("Finance")
	d.expect(404, "DELETE /Groups/"+byHand.ID, "")
	s.SQL(`INSERT INTO groups (id, org_id, name, slug, roles, source, external_id) VALUES (gen_random_uuid(), '` + team.ID + `', 'g-9', 'g-9', '{}', 'sso', 'g-9')`)
	d.expect(200, "GET /Groups", "").Has("totalResults", "0")
	boss := d.user("boss@power.example")
	groupID := d.expect(201, "POST /Groups", `{"displayName":"Finance","externalId":"g-9","members":[{"value":"`+boss+`"}]}`).Text("id")
	group := "/Groups/" + groupID
	team.Get("/groups/g-9").Has("id", groupID, "name", "Finance", "source", "scim", "member_count", "1")
	byHand.Get("").Has("member_count", "0")
	d.expect(409, "POST /Groups", `{"displayName":"Other","externalId":"g-9"}`)

	team.Server.Open(stack.Fields{"group_id": groupID, "policy_id": team.Policy.ID})
	d.expect(409, "DELETE "+group, "").Says("has an opening")
	team.Get("/scim-token").Says("group.delete Finance: Finance has an opening")
	team.Server.Open()

	d.patch(409, admin, `{"op":"replace","path":"active","value":false}`).Says("no admin")
	d.expect(409, "DELETE "+admin, "")
	team.Expect(200, "PATCH /groups/"+groupID, stack.Fields{"roles": []string{"admin"}})
	d.expect(204, "DELETE "+admin, "") // The token outlives its maker.
	d.patch(409, group, `{"op":"remove","path":"members"}`).Says("no admin")
	d.expect(409, "DELETE "+group, "")
	d.expect(200, "PUT "+group, `{"displayName":"Finance","members":[{"value":"`+d.user("heir@power.example")+`"}]}`).Has("externalId", "g-9")
}

func tokens(t *testing.T, s *stack.Stack) {
	team := s.SignUp()
	team.Expect(404, "GET /scim-token", nil)
	first := connect(t, team)
	groupID, person, approver := first.expect(201, "POST /Groups", `{"displayName":"Approvers"}`).Text("id"), first.user("pat@token.example"), first.user("al@token.example")
	team.Expect(200, "PATCH /groups/"+groupID, stack.Fields{"roles": []string{"approver"}})
	team.Expect(200, "PATCH /members/"+approver, stack.Fields{"role": "approver"})
	s.API(first.token).Expect(401, "GET /orgs", nil)
	directory{first.url, team.Token, t}.expect(401, "GET /Users", "")

	weak := connect(t, team.Key("admin", stack.Fields{"expires_at": time.Now().Add(time.Hour)}))
	first.expect(401, "GET /Users", "")
	team.Get("/scim-token").Has("can_approve", "false").Omits(`"expires_at":null`).Omits(weak.token)
	weak.patch(403, "/Groups/"+groupID, `{"op":"add","path":"members","value":[{"value":"`+person+`"}]}`)
	weak.patch(403, "/Users/"+approver, `{"op":"replace","path":"userName","value":"mine@token.example"}`)
	weak.patch(200, "/Users/"+approver, `{"op":"replace","path":"active","value":false}`)
	weak.patch(403, "/Users/"+approver, `{"op":"replace","path":"active","value":true}`)
	s.SQL(`UPDATE scim_tokens SET expires_at = now() WHERE org_id = '` + team.ID + `'`)
	weak.expect(401, "GET /Users", "")

	team.Patch(stack.Fields{"max_token_days": 30})
	last := connect(t, team)
	team.Get("/scim-token").Omits(`"expires_at":null`)
	team.Expect(204, "DELETE /scim-token", nil)
	last.expect(401, "GET /Users", "")
	team.Get("/changes").Says("scim_token.revoke").Omits(last.token)
}

func deactivation(t *testing.T, s *stack.Stack) {
	team, second := s.Tenant("Leaving"), s.AddGateway()
	team.Upstream.Handle("GET", func(w http.ResponseWriter, r stack.Received) {
		stack.Stream(w, "")
		<-r.Context().Done()
	})
	team.Server.Open(stack.Fields{"policy_id": team.Policy.ID})
	leaver := team.Member("admin")
	elsewhere, _ := s.API(leaver.Token).Create("/orgs", stack.Fields{"name": "Elsewhere"})
	key, agent, client := leaver.Key("viewer"), leaver.Connect(team.Server).Via(second.URL), s.OAuthClient(team.Server)
	issued := client.Redeem(leaver.Consent(client.ConsentURL(), "grant="+agent.Grant.ID).Get("code")).Want(200)
	signedIn := agent
	signedIn.Token = issued.Text("access_token")
	agent.Call("list_jobs", "").Decided("allowed")
	signedIn.Call("list_jobs", "").Decided("allowed")
	key.Get("/servers")
	page := s.URL + "/orgs/" + team.Slug + "/agents"
	leaver.Browse("GET", page, "").Want(200)
	stream, err := stack.Open(t, "GET", agent.URL, "", agent.Header()...)
	if err != nil || stream.StatusCode != http.StatusOK {
		t.Fatal(stream, err)
	}
	defer stream.Body.Close()
	ended := make(chan struct{})
	go func() { _, _ = io.Copy(io.Discard, stream.Body); close(ended) }()
	d := connect(t, team.Team)
	team.Decisions("user_id="+leaver.UserID, 2)
	if isClosed(ended) {
		t.Fatal("the stream ended too soon")
	}

	d.patch(200, "/Users/"+leaver.UserID, `{"op":"Replace","path":"active","value":"False"}`)
	began := time.Now()
	testenv.Eventually(t, "the stream to end", func() bool { return isClosed(ended) })
	t.Log("the second node's stream ended after", time.Since(began))
	agent.Call("list_jobs", "").Want(401)
	signedIn.Call("list_jobs", "").Want(401)
	client.Refresh(issued).Want(400)
	key.Expect(401, "GET /servers", nil)
	leaver.Expect(404, "GET /agents", nil)
	leaver.Browse("GET", page, "").Want(404)
	elsewhere.Get("")
	team.Decisions("user_id="+leaver.UserID, 2)
}

func isClosed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
