package policy_test

import (
	"testing"

	"github.com/toolgate/toolgate/policy"
)

func TestAURIThatParsersRepairCannotEscapeAList(t *testing.T) {
	p, err := policy.Parse([]byte(`{"version":"1","default":"allow","resources":{"deny":["file:///etc/*","https://vault.test/*"]}}`))
	if err != nil {
		t.Fatal(err)
	}
	for want, uris := range map[policy.Verdict][]string{
		policy.Deny: {
			"file:etc/passwd", "FILE:etc/passwd", "https:vault.test/a", "https:/vault.test/a", " https:///vault.test/a",
			"https://@vault.test/a", "https://me@vault.test/a", "https://vault.test:/a", "https://vault.test:0443/a",
		},
		policy.Allow: {"file:/tmp/a", "https://open.test:8443/@me:0", "https://open.test?to=a@b", "https://[::1]/a", "db://me@host/a", "note:a"},
	} {
		for _, uri := range uris {
			if got := p.DecideResource(uri).Verdict; got != want {
				t.Errorf("%q: %s, want %s", uri, got, want)
			}
		}
	}
	for _, template := range []string{"https://{host}/a", "https://open.test:{port}/a", "file:{path}"} {
		if got := p.DecideTemplate(template); got.Verdict != policy.Allow {
			t.Errorf("%q: %s", template, got.Message)
		}
	}
}
