package hub

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestQualifiedNamesFitEveryModelAndNeverMeet(t *testing.T) {
	t.Parallel()
	for want, parts := range map[string][2]string{
		"github__create_issue":     {"github", "create_issue"},
		"a__b__c":                  {"a", "b__c"},
		"files__files_read--SHORT": {"files", "files/read"},
		"my-" + strings.Repeat("s", 27) + "__list_pull_requests--SHORT": {"my-" + strings.Repeat("s", 45), "list_pull_requests"},
	} {
		if got := qualified(parts[0], parts[1]); !regexp.MustCompile("^" + strings.Replace(want, "SHORT", "[0-9a-f]{12}", 1) + "$").MatchString(got) {
			t.Errorf("%v is named %s, want %s", parts, got, want)
		}
	}
	fits, random, seen := regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`), rand.New(rand.NewPCG(24, 1)), map[string][2]string{}
	pieces := []string{"a", "_", "__", "/", ".", "é", " ", "--", strings.Repeat("x", 30)}
	add := func(slug, own string) string {
		name := qualified(slug, own)
		if other, taken := seen[name]; !fits.MatchString(name) || taken && other != [2]string{slug, own} {
			t.Fatalf("%s of %s is named %q, as is %v", own, slug, name, other)
		}
		seen[name] = [2]string{slug, own}
		return name
	}
	for range 5000 {
		slug, own := []string{"a", "a-b", strings.Repeat("s", 48), strings.Repeat("s", 47) + "t"}[random.IntN(4)], ""
		for range 1 + random.IntN(4) {
			own += pieces[random.IntN(len(pieces))]
		}
		// A server may name a tool as another's name was shortened.
		_, mimic, _ := strings.Cut(add(slug, own), separator)
		add(slug, mimic)
	}
}
