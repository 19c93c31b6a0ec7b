package web_test

import (
	"slices"
	"testing"

	"github.com/toolgate/toolgate/internal/testenv/browser"
	"github.com/toolgate/toolgate/internal/testenv/oauthserver"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

func init() {
	// These come first, as the table ends by deleting the server.
	routeCases = slices.Insert(routeCases, 0,
		routeCase{"GET " + serverPath + "/connect", "", 200},
		routeCase{"POST " + serverPath + "/connect", "", 422},
		routeCase{"POST " + serverPath + "/disconnect", "", 303},
		routeCase{"GET /orgs/{org}/connect", "", 422},
	)
}

func TestConnectingAServer(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	team, protected := s.SignUp(), oauthserver.Protect(t, stack.NewUpstream(t, "list_jobs"))
	b := browser.Open(t)
	b.Visit(s.URL + "/orgs/" + team.Slug + "/servers/new")
	b.Fill("email", team.Email)
	b.Fill("password", stack.Password)
	b.Follow("Sign in")
	b.Fill("name", "Training jobs")
	b.Fill("url", protected.URL)
	b.Follow("Register server")
	b.Review("connect-offer")
	b.Follow("Connect")
	b.Review("connect")
	b.Follow("Continue")
	b.Expect("jobs:read")
	b.Review("connect-leave")
	b.Follow("Go to sign-in")
	b.Follow("Allow")
	b.Expect("list_jobs")
	b.Follow("Settings")
	b.Expect(protected.Issuer)
	b.Review("connected")
	b.Click("Disconnect")
	b.Follow("Disconnect")
	b.Expect("Needs sign-in")
}
