package control

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const (
	maxTrustClaims = 16
	maxTrustText   = 300
)

var (
	ownerInPath = regexp.MustCompile(`^[^*/]+/`)
	// ownerClaims are those that say whose a workload is. Each pins it if it has no wildcard, or begins as its pattern says.
	ownerClaims = map[string]*regexp.Regexp{
		"sub": regexp.MustCompile(`^((repo|project_path):[^*:/]+/|(system:serviceaccount|repository_owner|repository_owner_id|repository_id|project_id|organization):[^*:]+:|spiffe://[^*/]+/)`),
		// GitHub Actions.
		"repository": ownerInPath, "repository_id": nil, "repository_owner": nil, "repository_owner_id": nil,
		// GitLab.
		"project_path": ownerInPath, "namespace_path": ownerInPath, "project_id": nil, "namespace_id": nil,
		// Kubernetes.
		"kubernetes.io.namespace": nil, "kubernetes.io/namespace": nil,
	}
)

func isTrustText(text string) bool {
	return text != "" && len(text) <= maxTrustText && !strings.ContainsFunc(text, unicode.IsControl)
}

// checkTrustClaims wants an owner pinned, since an issuer such as GitHub signs for everyone, with any audience.
func checkTrustClaims(claims map[string]string) error {
	if len(claims) > maxTrustClaims {
		return invalid("claims", "A trust can have at most %d claims.", maxTrustClaims)
	}
	pinned := false
	for name, glob := range claims {
		if !isTrustText(name) || !isTrustText(glob) {
			return invalid("claims", "Each claim needs a name and a glob, of one line and at most %d bytes.", maxTrustText)
		}
		if start, ok := ownerClaims[name]; ok && (!strings.Contains(glob, "*") || start != nil && start.MatchString(glob)) {
			pinned = true
		}
	}
	if !pinned {
		return invalid("claims", "The claims would fit anyone's workload. Pin sub, or an owner's claim such as repository_owner, to a literal owner or namespace, as in repo:acme/*.")
	}
	return nil
}

// unfitClaim says which of a token's claims is the first not to match its glob, or returns nil.
func unfitClaim(globs map[string]string, claims map[string]any) error {
	for _, name := range slices.Sorted(maps.Keys(globs)) {
		texts := claimTexts(claimAt(claims, name))
		if len(texts) == 0 {
			return fmt.Errorf("the token has no claim %s", name)
		}
		if !slices.ContainsFunc(texts, func(text string) bool { return matchesGlob(globs[name], text) }) {
			return fmt.Errorf("the token's claim %s is %.200q, which does not match %q", name, strings.Join(texts, ", "), globs[name])
		}
	}
	return nil
}

// claimAt follows a path whose steps are parted by dots or slashes. A name can hold those too, as
// kubernetes.io does, so the longest name that exists is taken.
func claimAt(claims map[string]any, path string) any {
	if value, ok := claims[path]; ok {
		return value
	}
	for end := strings.LastIndexAny(path, "./"); end > 0; end = strings.LastIndexAny(path[:end], "./") {
		if inner, ok := claims[path[:end]].(map[string]any); ok {
			return claimAt(inner, path[end+1:])
		}
	}
	return nil
}

func claimTexts(value any) (texts []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case bool:
		return []string{strconv.FormatBool(value)}
	case float64:
		if math.Abs(value) < 1<<53 { // a larger one may have been rounded to another's id
			return []string{strconv.FormatFloat(value, 'f', -1, 64)}
		}
	case []any:
		for _, item := range value {
			texts = append(texts, claimTexts(item)...)
		}
	}
	return texts
}

// matchesGlob reads * as any run of characters, as policies do.
func matchesGlob(glob, text string) bool {
	parts := strings.Split(glob, "*")
	if len(parts) == 1 {
		return text == glob
	}
	rest, ok := strings.CutPrefix(text, parts[0])
	for i := 1; ok && i < len(parts)-1; i++ {
		_, rest, ok = strings.Cut(rest, parts[i])
	}
	return ok && strings.HasSuffix(rest, parts[len(parts)-1])
}
