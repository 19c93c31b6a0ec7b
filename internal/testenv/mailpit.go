package testenv

import (
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Mailpit is a real SMTP server, which asks for a password.
type Mailpit struct {
	// URL is for TOOLGATE_SMTP_URL.
	URL string

	api string
	t   testing.TB
}

// Mail is one that a [Mailpit] has received.
type Mail struct {
	ID, Subject, Text string
	From              struct{ Address string }
}

// StartMailpit runs one until the test ends.
func StartMailpit(t testing.TB) Mailpit {
	t.Helper()
	find := exec.CommandContext(t.Context(), filepath.Join(Root(t), "scripts", "find-mailpit"))
	find.Stderr = t.Output()
	dir, smtp, api := t.TempDir(), FreeAddress(t), FreeAddress(t)
	server := exec.CommandContext(t.Context(), strings.TrimSpace(string(must(t, find.Output))), "--smtp", smtp, "--listen", api,
		"--database", filepath.Join(dir, "mail.db"), "--smtp-auth-allow-insecure", "--smtp-disable-rdns", "--disable-version-check", "--quiet")
	server.Env = append(os.Environ(), "MP_SMTP_AUTH=toolgate:p@ss/word")
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // The test's context has killed it.
	m := Mailpit{URL: "smtp://" + url.UserPassword("toolgate", "p@ss/word").String() + "@" + smtp, api: "http://" + api + "/api/v1", t: t}
	Eventually(t, "Mailpit to start", func() bool { return m.get("/messages", new(any)) })
	return m
}

func (m Mailpit) get(path string, target any) bool {
	reply, err := http.Get(m.api + path)
	if err != nil {
		return false
	}
	defer reply.Body.Close()
	return reply.StatusCode == http.StatusOK && json.NewDecoder(reply.Body).Decode(target) == nil
}

// To waits until an address has count mails, and returns them, newest first. More than that fail the test.
func (m Mailpit) To(address string, count int) []Mail {
	m.t.Helper()
	var found struct{ Messages []Mail }
	Eventually(m.t, "mail to "+address, func() bool {
		return m.get("/search?query="+url.QueryEscape("to:"+address), &found) && len(found.Messages) >= count
	})
	if len(found.Messages) > count {
		m.t.Errorf("%s has %d mails, want %d", address, len(found.Messages), count)
	}
	for i, mail := range found.Messages {
		if !m.get("/message/"+mail.ID, &found.Messages[i]) {
			m.t.Fatal("Mailpit did not give the mail " + mail.ID)
		}
	}
	return found.Messages
}

// Link returns the first URL in the mail.
func (m Mail) Link() string {
	_, rest, _ := strings.Cut(m.Text, "\nhttp")
	link, _, _ := strings.Cut(rest, "\n")
	return "http" + strings.TrimSpace(link)
}

// Token returns the token in the mail's link.
func (m Mail) Token() string {
	_, token, _ := strings.Cut(m.Link(), "token=")
	return token
}
