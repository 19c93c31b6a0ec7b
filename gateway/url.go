package gateway

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/toolgate/toolgate/gateway/internal/access"
)

// The forms of a proxy URL's path: a server's, and an organisation's. A final slash may follow.
const (
	ProxyPattern = "/mcp/{org}/{server}"
	hubPattern   = "/mcp/{org}"
)

// IsProxyURL reports whether a request's path has one of those forms.
func IsProxyURL(r *http.Request) bool {
	target := targetOf(r)
	return strings.HasPrefix(r.URL.Path, "/mcp/") && target.Org != "" && !strings.Contains(target.Server, "/")
}

// targetOf reads the path of a proxy URL, or of its metadata.
func targetOf(r *http.Request) (target access.Target) {
	_, rest, _ := strings.Cut(cmp.Or(r.URL.RawPath, r.URL.Path), "/mcp/")
	target.Org, target.Server, _ = strings.Cut(strings.TrimSuffix(rest, "/"), "/")
	return target
}

// askedPath keeps a final slash, as clients compare the metadata with the URL that they were given.
func askedPath(r *http.Request) string {
	if strings.HasSuffix(r.URL.Path, "/") {
		return targetOf(r).Path() + "/"
	}
	return targetOf(r).Path()
}
