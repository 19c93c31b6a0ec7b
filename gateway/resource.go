package gateway

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-chi/chi/v5"
)

const resourceMetadataPath = "/.well-known/oauth-protected-resource"

// MountMetadata adds the documents that tell an OAuth client where to get a proxy URL's token (RFC 9728).
func (g *Gateway) MountMetadata(router chi.Router) {
	router.HandleFunc(resourceMetadataPath+"/mcp/{org}/{server}", g.describeResource)
	router.HandleFunc(resourceMetadataPath+"/mcp/{org}/{server}/", g.describeResource)
}

// describeResource looks nothing up, so that a stranger cannot learn which servers exist.
func (g *Gateway) describeResource(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Access-Control-Allow-Origin", "*")
	switch r.Method {
	case http.MethodOptions:
		w.Header().Set("Access-Control-Allow-Headers", "*")
		w.WriteHeader(http.StatusNoContent)
	case http.MethodGet, http.MethodHead:
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(struct { // It fails only if the client has gone.
			Resource string   `json:"resource"`
			Issuers  []string `json:"authorization_servers"`
			Methods  []string `json:"bearer_methods_supported"`
		}{g.Config.GatewayURL + askedPath(r), []string{g.Config.PublicURL}, []string{"header"}})
	default:
		w.Header().Set("Allow", "GET, HEAD, OPTIONS")
		w.WriteHeader(http.StatusMethodNotAllowed)
	}
}

// proxyPath is the canonical path of the proxy URL that a request names.
func proxyPath(r *http.Request) string {
	return "/mcp/" + url.PathEscape(chi.URLParam(r, "org")) + "/" + url.PathEscape(chi.URLParam(r, "server"))
}

// askedPath keeps a final slash, as clients compare the metadata with the URL that they were given.
func askedPath(r *http.Request) string {
	if strings.HasSuffix(r.URL.Path, "/") {
		return proxyPath(r) + "/"
	}
	return proxyPath(r)
}
