package web_test

import (
	"net/http"
	"testing"

	"github.com/toolgate/toolgate/internal/testenv/browser"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

func TestSettingsShowHowToVerifyIdentities(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	team := s.SignUp()
	url := stack.NewUpstream(t, "read").URL
	server := team.Register(url)
	page := "/orgs/" + team.Slug + "/servers/" + server.Slug + "/settings"
	team.Browse(http.MethodGet, s.URL+page, "").Omits("jwks.json")
	team.Browse(http.MethodPost, s.URL+page, "name=Own&timeout=5&send_identity=true&url="+url).Want(http.StatusSeeOther)
	server.Get("").Has("send_identity", "true")
	team.Browse(http.MethodGet, s.URL+page, "").Says(s.URL + "/api/v1/orgs/" + team.ID + "/jwks.json")

	b := browser.Open(t)
	b.SignIn(s.URL, team.Email, stack.Password, page)
	b.Expect("Audience")
	b.Review("server-identity")
}
