package policy

import (
	"encoding/hex"
	"regexp"
	"strings"
	"unicode"
)

var (
	uriParts      = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*):(//[^/?#]*)?([^?#]*)`)
	escapes       = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)
	slashes       = regexp.MustCompile(`//+`)
	dotSegment    = regexp.MustCompile(`(^|[/:=])\.\.?($|[/?#&;])`)
	encodedEscape = regexp.MustCompile(`(?i)%(25)*(2f|5c)|%(25)+2e`)
	// Parsers of the WHATWG kind read file:etc as file:///etc, and https:host or https://@host:0443 as https://host.
	repairable = regexp.MustCompile(`(?i)^(file:[^/]|https?:(/?[^/]|///|//[^/?#]*(@|:0[0-9]*($|[/?#])|:[/?#])))`)

	defaultPorts = map[string]string{"http": ":80", "https": ":443"}
)

// normalURI gives one spelling to the URIs that a server would take for one resource.
func normalURI(uri string) string { return unescape(normalHead(uri)) }

func normalHead(uri string) string {
	uri = strings.TrimSpace(uri)
	parts := uriParts.FindStringSubmatch(uri)
	if parts == nil {
		return uri
	}
	scheme, authority, path := strings.ToLower(parts[1]), strings.ToLower(parts[2]), slashes.ReplaceAllString(parts[3], "/")
	if port, isWeb := defaultPorts[scheme]; isWeb {
		authority = strings.TrimSuffix(strings.TrimSuffix(authority, port), ".")
	}
	if scheme == "file" && (authority == "//localhost" || authority == "" && strings.HasPrefix(path, "/")) {
		authority = "//"
	}
	return scheme + ":" + authority + path + uri[len(parts[0]):]
}

func unescape(text string) string {
	return escapes.ReplaceAllStringFunc(text, func(escape string) string {
		decoded, _ := hex.DecodeString(escape[1:])
		return string(decoded)
	})
}

// newURIGlob unescapes after cutting, so that %2A is no wildcard.
func newURIGlob(pattern string) glob {
	parts := newGlob(normalHead(pattern))
	for i := range parts {
		parts[i] = unescape(parts[i])
	}
	return parts
}

// evasive reports whether servers could resolve the URI to somewhere other than it seems to lead.
func evasive(uri string) bool {
	plain := unescape(strings.TrimSpace(uri))
	return encodedEscape.MatchString(uri) || repairable.MatchString(strings.TrimSpace(uri)) || dotSegment.MatchString(plain) ||
		strings.ContainsFunc(plain, func(r rune) bool { return r == '\\' || unicode.IsControl(r) })
}
