package redact

import (
	"regexp"
	"slices"
	"strings"
)

// detector finds one kind of secret: the pattern's first group, or its whole match if it has none.
type detector struct {
	// hints spare most text the pattern: every match holds one of them.
	hints   []string
	pattern *regexp.Regexp
}

func detect(hints, pattern string) detector {
	return detector{strings.Split(hints, "|"), regexp.MustCompile(pattern)}
}

// shortestSecret is the length below which no detector matches.
const shortestSecret = 8

var secretDetectors = []detector{
	// A key that was cut short is masked to the end of the text.
	detect("PRIVATE KEY", `(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----.*?(?:-----END [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----|$)`),
	detect("AKIA|ASIA", `(?:AKIA|ASIA)[A-Z0-9]{16}\b`),
	detect("AIza|ya29.|GOCSPX-", `AIza[\w-]{35}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}`),
	detect("AccountKey=|SharedAccessKey=|sig=", `(?:AccountKey|SharedAccessKey|[?&]sig)=([A-Za-z0-9+/%=]{20,})`),
	detect("ghp_|gho_|ghu_|ghs_|ghr_|github_pat_|glpat-", `gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{22,}|glpat-[\w-]{20,}`),
	detect("xox|xapp-", `(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}`),
	detect("hooks.slack.com", `hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{20,})`),
	detect("k_live_|k_test_|whsec_", `[sr]k_(?:live|test)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9+/=]{24,}`),
	detect("sk-", `(?:\b|\\[nrt])(sk-(?:(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{20,}))`),
	detect("npm_|pypi-|hf_|_v1_|SG.", `npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{40,}|hf_[A-Za-z0-9]{34,}|do[opr]_v1_[a-f0-9]{64}|SG\.[\w-]{22}\.[\w-]{43}`),
	detect("tg", `tg[abd-z]_[\w.-]{40,}`), // Toolgate's own; tgc_ begins a client's public id
	detect("eyJ", `eyJ[\w-]{8,}\.[\w-]{2,}\.[\w.-]*`),
	detect("://", `://[^\s/:@"]*:([^\s/"]+)@`),
	detect("earer |asic ", `(?:[Bb]earer|[Aa]uthorization\\?"?: ?\\?"?[Bb]asic) ([\w.~+/=-]{16,})`),
	// A named value in a query, a command, a settings file or JSON inside text.
	detect(namedHints, `(?i)`+secretNames+`\\?["']\s*[:=]\s*\\?["']((?:[^"\\\n]|\\[^"])+)\\?"`),
	detect(namedHints, `(?i)`+secretNames+`\s?=\s?(?:"([^"\n]+)"|'([^'\n]+)'|([^\s&"';=]{4,}))`),
}

const (
	secretNames = `(?:password|passwd|passphrase|secret|(?:api|access|secret|private)[_-]?key|(?:access|refresh|auth|api|session)[_-]?token)`
	namedHints  = "assw|ASSW|assphrase|ASSPHRASE|ecret|ECRET|key|Key|KEY|oken|OKEN"
)

// span is where a secret lies in a text.
type span struct{ start, end int }

// find returns the secrets in text, in order, with those that overlap joined.
func find(text string) []span {
	if len(text) < shortestSecret {
		return nil
	}
	var found []span
	for _, d := range secretDetectors {
		if !slices.ContainsFunc(d.hints, func(hint string) bool { return strings.Contains(text, hint) }) {
			continue
		}
		for _, match := range d.pattern.FindAllStringSubmatchIndex(text, -1) {
			secret := span{match[0], match[1]}
			for group := 2; group < len(match); group += 2 {
				if match[group] >= 0 {
					secret = span{match[group], match[group+1]}
				}
			}
			found = append(found, secret)
		}
	}
	slices.SortFunc(found, func(a, b span) int { return a.start - b.start })
	joined := found[:0]
	for _, next := range found {
		if last := len(joined) - 1; last >= 0 && next.start <= joined[last].end {
			joined[last].end = max(joined[last].end, next.end)
		} else {
			joined = append(joined, next)
		}
	}
	return joined
}

var (
	keySeparators = strings.NewReplacer("_", "", "-", "", " ", "")
	// A bare "token" is often a currency or a page's cursor, so only its shape can give it away.
	secretKeyEndings = []string{
		"password", "passwords", "passwd", "passphrase", "secret", "secrets", "credential", "credentials", "authorization", "cookie",
		"apikey", "accesskey", "secretkey", "privatekey", "accesstoken", "refreshtoken", "authtoken", "apitoken", "sessiontoken", "bearertoken",
	}
)

// secretKey reports whether a member's name says that its value is a secret.
func secretKey(name string) bool {
	name = keySeparators.Replace(strings.ToLower(name))
	return slices.ContainsFunc(secretKeyEndings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}
