// Package upstream reaches a registered server with its credentials.
package upstream

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"time"

	"github.com/google/uuid"
	"github.com/maypok86/otter/v2"

	"github.com/toolgate/toolgate/internal/egress"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

// Pool keeps connections to servers. No two credentials share one.
type Pool struct {
	guard      *egress.Guard
	keys       *secret.Keyring
	transports *otter.Cache[uuid.UUID, *http.Transport]
}

// NewPool returns a pool that dials through guard.
func NewPool(guard *egress.Guard, keys *secret.Keyring) *Pool {
	return &Pool{guard: guard, keys: keys, transports: otter.Must(&otter.Options[uuid.UUID, *http.Transport]{
		MaximumSize:      10_000,
		ExpiryCalculator: otter.ExpiryAccessing[uuid.UUID, *http.Transport](time.Hour),
		OnDeletion:       func(gone otter.DeletionEvent[uuid.UUID, *http.Transport]) { gone.Value.CloseIdleConnections() },
	})}
}

// Endpoint is a server as one credential reaches it.
type Endpoint struct {
	URL       *url.URL
	headers   http.Header
	transport http.RoundTripper
	client    *http.Client
}

// Endpoint opens credentials for use with a server. Of two with the same header, the later wins.
func (p *Pool) Endpoint(orgSlug string, server store.Server, credentials []store.Credential) (*Endpoint, error) {
	target, err := ParseURL(server.URL)
	if err != nil {
		return nil, err
	}
	endpoint := &Endpoint{URL: target, headers: http.Header{}}
	poolKey := server.ID
	for _, credential := range credentials {
		headers, err := openHeaders(p.keys, credential)
		if err != nil {
			return nil, fmt.Errorf("the server's stored headers: %w", err)
		}
		maps.Copy(endpoint.headers, headers)
		poolKey = credential.ID
	}
	endpoint.transport, _ = p.transports.ComputeIfAbsent(poolKey, func() (*http.Transport, bool) {
		return p.guard.Transport(orgSlug), false
	})
	endpoint.client = egress.Client(endpoint.transport)
	return endpoint, nil
}

// Direct returns an endpoint for a command on a user's own machine. The user chose the address, so
// no guard stands in the way.
func Direct(rawURL string, typed map[string]string) (*Endpoint, error) {
	target, err := ParseURL(rawURL)
	if err != nil {
		return nil, err
	}
	headers, err := checkHeaders(typed)
	return &Endpoint{URL: target, headers: headers, transport: http.DefaultTransport, client: egress.Client(http.DefaultTransport)}, err
}

// Do sends a request, first setting the configured headers on it.
func (e *Endpoint) Do(request *http.Request) (*http.Response, error) {
	maps.Copy(request.Header, e.headers)
	return e.client.Do(request)
}

// Configures reports whether name is one of the configured headers.
func (e *Endpoint) Configures(name string) bool {
	_, set := e.headers[name]
	return set
}

// ParseURL checks a server's address.
func ParseURL(text string) (*url.URL, error) {
	target, err := url.Parse(text)
	switch {
	case err != nil || (target.Scheme != "http" && target.Scheme != "https") || target.Hostname() == "":
		return nil, errNotHTTP
	case target.User != nil:
		return nil, errUserInURL
	}
	return target, nil
}
