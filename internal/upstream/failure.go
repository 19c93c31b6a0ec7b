package upstream

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"

	"github.com/toolgate/toolgate/internal/egress"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/internal/tunnel"
)

var (
	errNotHTTP    = errors.New("the URL must start with http:// or https:// and name a host")
	errUserInURL  = errors.New("the URL must not hold a user or password; give an Authorization header, which is stored sealed")
	errHeaderName = errors.New("a header's name may hold only letters, digits and hyphens, as in X-Api-Key")
)

// UnauthorisedError says that the server answered a request for its catalogue with 401.
type UnauthorisedError struct{ error }

// NeverSent reports whether err proves that a request did not leave this machine, or was turned away
// for its token before it ran.
func NeverSent(err error) bool {
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return true
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted || HasNoToken(err) || errors.Is(err, http.ErrSchemeMismatch)
}

// HasNoToken reports whether err says that no OAuth access token could be had.
func HasNoToken(err error) bool {
	_, noToken := errors.AsType[*tokenError](err)
	return noToken
}

// Explain says why a request to the endpoint failed, in words fit to show: it holds neither the
// URL, whose query may be a key, nor a configured header that the server echoed.
func (e *Endpoint) Explain(err error) string {
	if errors.Is(err, tunnel.ErrOffline) {
		return tunnel.ErrOffline.Error() // the rest may name a node
	}
	if blocked, ok := errors.AsType[*egress.BlockedError](err); ok {
		return blocked.Error()
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Sprintf("the name %s could not be resolved; check the URL's spelling", lookup.Name)
	}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Sprintf("the server's certificate is not trusted (%v); if it has a CA of its own, give that in its settings", untrusted.Err)
	}
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return "the connection was refused; check that the server is running, and its port"
	case errors.Is(err, context.DeadlineExceeded):
		return "the server did not answer in time"
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	return e.RedactSecrets(err.Error())
}

// RedactSecrets takes the endpoint's secrets out of text that came from the server.
func (e *Endpoint) RedactSecrets(text string) string {
	// Shorter words are schemes such as Bearer, or settings such as true.
	const shortestSecret = 8
	if e.tokens != nil {
		text = e.tokens.redact(text)
	}
	if e.identity != nil {
		text = secret.IdentityToken.ReplaceAllLiteralString(text, "[concealed]")
	}
	for _, group := range []map[string][]string{e.headers, e.URL.Query()} {
		for _, values := range group {
			for word := range strings.FieldsSeq(strings.Join(values, " ")) {
				if len(word) >= shortestSecret {
					text = strings.ReplaceAll(text, word, "[concealed]")
				}
			}
		}
	}
	return text
}

// ExplainStatus says what an HTTP status means for whoever looks after the server's settings.
func (e *Endpoint) ExplainStatus(status int) string {
	answer := fmt.Sprintf("the server answered %d %s", status, http.StatusText(status))
	switch refused := status == http.StatusUnauthorized || status == http.StatusForbidden; {
	case refused && e.tokens != nil:
		return answer + " to Toolgate's sign-in; an admin must connect it again"
	case refused && e.SendsKey():
		return "the key was refused: " + answer + "; check the headers that carry its credentials"
	case refused && e.identity != nil:
		return answer + "; check the issuer, audience and keys by which it verifies " + IdentityHeader
	case refused:
		return answer + "; check the headers that carry its credentials"
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed:
		return answer + "; check that the URL is its Streamable HTTP endpoint, which often ends in /mcp"
	case status >= http.StatusInternalServerError:
		return answer + "; its own log should say why"
	}
	return answer
}

// SendsKey reports whether the endpoint's credentials are headers, and not an OAuth token.
func (e *Endpoint) SendsKey() bool { return len(e.headers) > 0 && e.tokens == nil }
