package web_test

import (
	"regexp"
	"testing"

	"github.com/toolgate/toolgate/internal/config"
	"github.com/toolgate/toolgate/internal/testenv/browser"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

// terminal passes on the link in each mail that is printed.
type terminal chan string

func (links terminal) Write(mail []byte) (int, error) {
	links <- string(regexp.MustCompile(`http\S+`).Find(mail))
	return len(mail), nil
}

func TestAnAdminVerifiesResetsAndConnectsADirectory(t *testing.T) {
	t.Parallel()
	links := make(terminal, 2)
	s := stack.Start(t, func(c *config.Config) { c.Mail.Printer = links })
	team, b := s.SignUp(), browser.Open(t)

	b.SignIn(s.URL, team.Email, stack.Password, "/account")
	b.Review("account-unverified")
	b.Follow("Verify my address")
	b.Expect("in the terminal")
	b.Visit(<-links)
	b.Follow("Verify")
	b.Expect("Your address is verified")

	b.Visit(s.URL + "/login")
	b.Follow("Forgot your password?")
	b.Fill("email", team.Email)
	b.Follow("Send me a link")
	link := <-links
	b.Visit(link)
	b.Fill("password", "short")
	b.Follow("Set password")
	b.Expect("at least 8")
	b.Review("reset")
	b.Fill("password", "a new password")
	b.Follow("Set password")
	b.Expect("Password changed")
	read(t, s, "", link[len(s.URL):]).Want(422).Says("has been used", "Send me a link")

	b.SignIn(s.URL, team.Email, "a new password", "/orgs/acme/directory")
	b.Follow("Create token")
	b.Review("scim-token")
	stack.Send(t, "DELETE", b.Text(`[data-label="SCIM URL"]`)+"/Users/"+team.UserID, "", "Authorization", "Bearer "+b.Text(`[data-label="SCIM token"]`)).Want(409)
	b.Follow("Back to the directory")
	b.Expect("no admin")
	b.Review("directory")
}
