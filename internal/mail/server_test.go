package mail

import (
	"strings"
	"testing"

	gomail "github.com/wneessen/go-mail"
)

func TestAPasswordNeverLeavesTheMachineInTheClear(t *testing.T) {
	t.Parallel()
	for url, want := range map[string]string{
		"smtp://mail.example.com":                    "mail.example.com:587 TLSOpportunistic",
		"smtp://mail.example.com:25?tls=off":         "mail.example.com:25 NoTLS",
		"smtp://me:hunter2@mail.example.com":         "mail.example.com:587 TLSMandatory",
		"smtps://mail.example.com":                   "mail.example.com:465 TLSMandatory",
		"smtp://me:hunter2@mail.example.com?tls=off": "",
		"smtp://me:hunter2@mail.example.com?tls=yes": "",
		"smtp://me:hunter2@mail.example.com:0":       "",
		"https://me:hunter2@mail.example.com":        "",
	} {
		got := ""
		if server, err := ParseServer(url); err == nil {
			client, _ := gomail.NewClient(server.host, server.options...)
			got = client.ServerAddr() + " " + client.TLSPolicy()
		} else if strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the error quotes the password: %v", err)
		}
		if got != want {
			t.Errorf("%s gives %q, want %q", url, got, want)
		}
	}
}
