package policy_test

import (
	"testing"

	"github.com/toolgate/toolgate/policy"
)

func TestNoSpellingOfAURIEscapesAList(t *testing.T) {
	t.Parallel()
	for lists, cases := range map[string]map[policy.Verdict][]string{
		"default: deny\nresources: {allow: ['file:///data/*', 'file:///*.md', 'HTTPS://Example.com/a?q=*'], deny: ['file:///data/secret']}": {
			policy.Allow: {"file:///data/a b", "FILE://localhost/data/%61", "file:/data/a..b", "file:///x/read.md", "https://example.com:443/a?q=1"},
			policy.Deny: {
				"file:///etc/passwd", "file:///data/../etc", "file:///data/%2e%2E/etc", "file:///data/..%2fetc", "file:///data/%252e%252e/etc",
				`file:///data/..\etc`, "file:///data/.\t./etc", "file:///etc/passwd#.md", "file:///etc/passwd?.md",
				"file:///data/secret", "file:///data/s%65cret", "file:///data//secret", "file:///data/SECRET", "file:///data/secret#a",
				"file:///data/secret?a", "file:///data/secret/", "file:///data/./secret",
			},
		},
		"default: allow": {policy.Allow: {"file:///a/../b", "db://a%2Fb"}},
		"default: deny\nresources: {allow: ['*']}": {policy.Allow: {"file:///a/../b"}},
		"default: allow\nresources: {deny: ['db://prod/*']}": {
			policy.Allow: {"db://test/users"},
			policy.Deny:  {"DB://PROD/users", " db://prod/users", "db://test/../prod/users", "db://prod%2Fusers"},
		},
	} {
		p := mustParse(t, "version: 1\n"+lists)
		for want, uris := range cases {
			for _, uri := range uris {
				if got := p.DecideResource(uri); got.Verdict != want {
					t.Errorf("%q under %q: %s", uri, lists, got.Code)
				}
			}
		}
	}
}
