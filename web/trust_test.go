package web_test

import (
	"testing"

	"github.com/toolgate/toolgate/internal/testenv/browser"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

func TestAnAdminAddsATrustAndBoundsTokens(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	acme := s.Authorised(s.Tenant("Acme"))
	b := browser.Open(t)
	b.SignIn(s.URL, acme.Email, stack.Password, acme.Path("/orgs/{org}/trusts"))
	b.Fill("name", "Deploy")
	b.Fill("issuer", "https://ci.example.com")
	b.Fill("claims", "sub = repo:*")
	b.Follow("Add trust")
	b.Expect("anyone's workload")
	b.Review("trusts")
	b.Fill("claims", "sub = repo:acme/*\nref = refs/heads/main")
	b.Follow("Add trust")
	b.Fill("audience", "toolgate")
	b.Follow("Save")
	b.Review("trust")
	acme.Get("/trusts").Has("items.0.audience", "toolgate", "items.0.claims.ref", "refs/heads/main")

	b.Visit(s.URL + acme.Path("/orgs/{org}/settings"))
	b.Fill("max_token_days", "30")
	b.Follow("Save changes")
	b.Follow("Review tokens")
	b.Expect("30 days at most")
	b.Expect("Hosted chat")
	b.Review("tokens")
}
