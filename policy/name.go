package policy

import (
	"strings"
	"unicode"
)

// fold maps names that differ only in letter case or surrounding space to one string.
// Going through upper case joins letters such as ſ and s, which some servers take as equal.
func fold(name string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, strings.TrimSpace(name))
}

// glob is a pattern cut at each *, the only special character.
type glob []string

func newGlob(pattern string) glob { return strings.Split(pattern, "*") }

func (g glob) matches(name string) bool {
	if len(g) == 1 {
		return name == g[0]
	}
	rest, ok := strings.CutPrefix(name, g[0])
	for _, part := range g[1 : len(g)-1] {
		if !ok {
			return false
		}
		_, rest, ok = strings.Cut(rest, part)
	}
	return ok && strings.HasSuffix(rest, g[len(g)-1])
}
