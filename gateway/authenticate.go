package gateway

import (
	"errors"
	"net/http"
	"strings"

	"github.com/toolgate/toolgate/gateway/internal/access"
	"github.com/toolgate/toolgate/gateway/internal/relay"
	"github.com/toolgate/toolgate/internal/mcp"
)

var (
	noToken     = httpErrorf(http.StatusUnauthorized, mcp.CodeUnauthorised, "Send a token in the header Authorization: Bearer <token>, or sign in with OAuth.")
	badToken    = &httpError{http.StatusUnauthorized, relay.BadToken}
	cannotCheck = &httpError{http.StatusServiceUnavailable, relay.CannotCheck}
	logFull     = httpErrorf(http.StatusServiceUnavailable, mcp.CodeUnavailable, "The gateway cannot record calls just now. Try again shortly.")
)

// authenticate sets the request's caller.
func (r *request) authenticate() *httpError {
	scheme, token, _ := strings.Cut(first(r.http.Header, "Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return noToken
	}
	caller, err := r.gateway.callers.Authenticate(r.http.Context(), strings.TrimSpace(token), targetOf(r.http))
	switch {
	case errors.Is(err, access.ErrBadToken):
		return badToken
	case err != nil:
		return cannotCheck
	case r.gateway.admitter.LogFull(caller.OrgID):
		return logFull
	}
	if r.editor != nil {
		if caller = caller.Grant(r.editor.Grant.GrantID); caller == nil {
			return grantEnded
		}
	}
	r.caller = caller
	return nil
}

// challenge tells a client that was refused for its token how to get one.
func (r *request) challenge(refused *httpError) string {
	value := `Bearer realm="toolgate", resource_metadata="` + r.gateway.config.GatewayURL + resourceMetadataPath + askedPath(r.http) + `"`
	if refused == badToken {
		value += `, error="invalid_token"`
	}
	return value
}

// first is [http.Header.Get] for a name that is in canonical spelling already.
func first(header http.Header, name string) string {
	if values := header[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}
