package gateway

import (
	"errors"
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

var (
	noToken  = refuse(http.StatusUnauthorized, mcp.CodeUnauthorised, "Send the grant's token in the header Authorization: Bearer <token>.")
	badToken = refuse(http.StatusUnauthorized, mcp.CodeUnauthorised, "The token is wrong, expired, revoked or for another server.")
	noGrants = refuse(http.StatusServiceUnavailable, mcp.CodeUnavailable, "The gateway cannot check tokens just now. Try again shortly.")
	logFull  = refuse(http.StatusServiceUnavailable, mcp.CodeUnavailable, "The gateway cannot record calls just now. Try again shortly.")
)

func (x *exchange) authenticate() *refusal {
	scheme, token, _ := strings.Cut(x.request.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return noToken
	}
	hash, wellFormed := secret.GrantToken.Hash(strings.TrimSpace(token))
	if !wellFormed {
		return badToken
	}
	grant, err := x.grants.get(x.request.Context(), hash)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return badToken
	case err != nil:
		return noGrants
	case grant.expired(), grant.OrgSlug != chi.URLParam(x.request, "org"), grant.server.Slug != chi.URLParam(x.request, "server"):
		return badToken
	case x.Recorder.Full(grant.OrgID):
		return logFull
	}
	x.grant = grant
	return nil
}

// challenge tells a client that was refused for its token how to get one.
func (x *exchange) challenge(r *refusal) {
	switch r {
	case noToken:
		x.client.Header().Set("WWW-Authenticate", `Bearer realm="toolgate"`)
	case badToken:
		x.client.Header().Set("WWW-Authenticate", `Bearer realm="toolgate", error="invalid_token"`)
	}
}
