package web_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/toolgate/toolgate/internal/testenv/browser"
	"github.com/toolgate/toolgate/internal/testenv/oauthserver"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

func init() {
	const account = "/orgs/{org}/servers/{server_id}/account"
	routeCases = slices.Insert(routeCases, 0,
		routeCase{"GET /orgs/{org}/accounts", "", 200},
		routeCase{"GET " + account, "", 200},
		routeCase{"POST " + account, "key=mine", 409},
		routeCase{"POST " + account + "/disconnect", "", 303},
		routeCase{"GET " + serverPath + "/personal-client", "", 200},
		routeCase{"POST " + serverPath + "/personal-client", "", 409},
		routeCase{"POST " + serverPath + "/personal-client/remove", "", 409},
		routeCase{"POST " + serverPath + "/catalogue-reader", "", 409},
	)
}

func TestConnectingYourOwnAccounts(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	team, keyed := s.SignUp(), stack.NewUpstream(t, "search")
	jobs := team.Register(oauthserver.Protect(t, stack.NewUpstream(t, "list_jobs")).URL, stack.Fields{"name": "Jobs", "credentials": "personal"})
	wiki := team.Register(keyed.URL, stack.Fields{"name": "Wiki", "credentials": "personal"})
	for _, server := range []stack.Server{jobs, wiki} {
		server.Open(stack.Fields{"policy_id": server.Policy(stack.AllowAll).ID})
	}
	ann, org := team.MemberIn(), "/orgs/"+team.Slug
	link := org + "/servers/jobs/account?for=" + ann.UserID
	page := func(as stack.Team, path string) stack.Reply { return as.Browse(http.MethodGet, s.URL+path, "") }
	page(team, link).Want(403).Says("another person")
	team.Browse(http.MethodPost, s.URL+link, "key=mine").Want(403)
	page(team, org+"/servers/jobs").Says("Tools not read").Omits("Needs sign-in").Omits("Sync failed")
	ann.Browse(http.MethodPost, s.URL+org+"/connect-agent", "name=Editor&server=jobs").Says("Connect your account at Jobs")
	ann.Browse(http.MethodGet, s.OAuthClient(jobs).ConsentURL(), "").Says("Connect your account at Jobs")

	b := browser.Open(t)
	b.Visit(s.URL + link)
	b.Fill("email", ann.Email)
	b.Fill("password", stack.Password)
	b.Follow("Sign in")
	b.Review("own-account")
	b.Follow("Sign in with OAuth")
	b.Follow("Go to sign-in")
	b.Follow("Allow")
	b.Expect("Account connected")
	b.Review("own-accounts")
	b.Follow("Connect")
	b.Fill("key", "ann-key")
	b.Follow("Save key")
	agent := ann.Connect(wiki)
	agent.Initialize().Call("search", "").Decided("allowed")
	if got := keyed.Seen("tools/call")[0].Header.Get("Authorization"); got != "Bearer ann-key" {
		t.Errorf("the server was sent %q", got)
	}

	grant := org + "/servers/wiki/grants/" + agent.Grant.ID
	page(ann, grant).Want(200).Omits("does not use")
	agent.Grant.As(team).Expect(200, "POST /rotate", `{"overlap_seconds": 60}`)
	page(ann, grant).Says("does not use your account")
	page(team, org+"/members/"+ann.UserID).Says("Their accounts", "A key, in Authorization").Omits("ann-key")
	team.Browse(http.MethodPost, s.URL+org+"/servers/wiki/settings", "name=Wiki&timeout=5&credentials=shared&url="+keyed.URL).Want(422).Says("confirm_accounts")

	b.Follow("Manage")
	b.Click("Disconnect")
	b.Follow("Disconnect")
	b.Expect("Not connected")
	b.SignIn(s.URL, team.Email, stack.Password, org+"/servers/jobs/settings")
	b.Review("personal-server")
}
