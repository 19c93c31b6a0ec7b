package api_test

import (
	"testing"

	"github.com/toolgate/toolgate/internal/config"
	"github.com/toolgate/toolgate/internal/mail"
	"github.com/toolgate/toolgate/internal/testenv"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

func TestMailThroughARealServer(t *testing.T) {
	t.Parallel()
	inbox := testenv.StartMailpit(t)
	server, err := mail.ParseServer(inbox.URL)
	if err != nil {
		t.Fatal(err)
	}
	s := stack.Start(t, func(c *config.Config) {
		c.Mail = mail.Settings{Server: server, From: "Toolgate <toolgate@example.com>"}
	})
	acme, stranger := s.Tenant("Acme"), s.API("")
	ask := func(email string) { stranger.Expect(202, "POST /auth/password-reset", stack.Fields{"email": email}) }
	confirm := func(status int, token, password string) {
		t.Helper()
		stranger.Expect(status, "POST /auth/password-reset/confirm", stack.Fields{"token": token, "password": password})
	}

	// Ann typed her own address, so the directory's group does not count for her yet.
	acme.Server.Open(stack.Fields{"policy_id": acme.Policy.ID})
	ann, bob, signedOn := acme.Member("member"), acme.Member("member"), acme.Member("viewer")
	annsAgent, bobsAgent := ann.Connect(acme.Server), bob.Connect(acme.Server)
	issued := acme.Expect(200, "POST /scim-token", nil)
	provision := func(path, body string) {
		stack.Send(t, "POST", issued.Text("url")+path, body, "Authorization", "Bearer "+issued.Text("token")).Want(201)
	}
	provision("/Groups", `{"displayName":"Finance","members":[{"value":"`+ann.UserID+`"},{"value":"`+bob.UserID+`"}]}`)
	provision("/Users", `{"userName":"owned@example.com"}`)
	s.SQL(`UPDATE users SET sign_on = 'subject' WHERE id = '` + signedOn.UserID + `'`)
	acme.Get("/members/"+ann.UserID).Has("groups", "[]")
	for range 11 {
		stranger.Do("POST", "/auth/login", stack.Fields{"email": ann.Email, "password": "a wrong guess"})
	}
	stranger.Expect(429, "POST /auth/login", stack.Fields{"email": ann.Email, "password": stack.Password})

	unmailed := []string{"nobody@example.com", "owned@example.com", signedOn.Email}
	for _, email := range append(unmailed, ann.Email, ann.Email, ann.Email, ann.Email, ann.Email) {
		ask(email)
	}
	stranger.Expect(422, "POST /auth/password-reset", stack.Fields{"email": "a@example.com\r\nBcc: b@example.com"})
	resets := inbox.To(ann.Email, 3)
	if resets[0].From.Address != "toolgate@example.com" {
		t.Errorf("the mail came from %q", resets[0].From.Address)
	}
	confirm(422, resets[0].Token(), "short")
	confirm(422, resets[0].Token()[1:], "a new password")
	s.API(ann.Token).Expect(422, "POST /auth/verification/confirm", stack.Fields{"token": resets[0].Token()})
	confirm(204, resets[0].Token(), "a new password")
	confirm(422, resets[0].Token(), "another password")
	confirm(422, resets[1].Token(), "another password")
	ann.Expect(401, "GET /agents", nil)
	stranger.Expect(200, "POST /auth/login", stack.Fields{"email": ann.Email, "password": "a new password"})
	acme.Get("/members/"+ann.UserID).Has("email_verified", "true", "groups", `["finance"]`)
	annsAgent.Call("list_jobs", "").Want(401) // Whoever typed the address may hold this token.

	s.API(bob.Token).Expect(202, "POST /auth/verification", nil)
	proof := stack.Fields{"token": inbox.To(bob.Email, 1)[0].Token()}
	confirm(422, proof["token"].(string), "a new password")
	s.API(acme.Token).Expect(403, "POST /auth/verification/confirm", proof)
	s.API(bob.Token).Expect(204, "POST /auth/verification/confirm", proof)
	acme.Get("/members/"+bob.UserID).Has("groups", `["finance"]`)
	bobsAgent.Call("list_jobs", "").Decided("allowed")

	for _, mailed := range []string{"true", "true", "true", "false"} {
		acme.Expect(201, "POST /invitations", stack.Fields{"role": "viewer", "email": "cy@example.com"}).Has("mailed", mailed)
	}
	stranger.Expect(201, "POST /invitations/signup", stack.Fields{"token": inbox.To("cy@example.com", 3)[0].Token(), "email": "cy@example.com", "password": stack.Password})

	for range 92 {
		ask("nobody@example.com")
	}
	stranger.Expect(429, "POST /auth/password-reset", stack.Fields{"email": acme.Email})
	s.Stop() // which empties the outbox
	inbox.To(ann.Email, 3)
	for _, email := range unmailed {
		inbox.To(email, 0)
	}
}
