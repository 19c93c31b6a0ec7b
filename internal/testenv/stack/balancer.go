package stack

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"sync/atomic"
	"testing"
)

// Balancer sends its first request to the first of some nodes, and the rest to each in turn.
type Balancer struct {
	URL   string
	nodes atomic.Pointer[[]string]
}

// Alternate starts a balancer in front of the nodes at these addresses.
func Alternate(t testing.TB, nodes ...string) *Balancer {
	b := &Balancer{}
	b.Use(nodes...)
	var requests atomic.Int64
	server := httptest.NewServer(&httputil.ReverseProxy{
		FlushInterval: -1,
		Rewrite: func(r *httputil.ProxyRequest) {
			now := *b.nodes.Load()
			r.Out.URL.Scheme, r.Out.URL.Host, _ = strings.Cut(now[int(requests.Add(1)-1)%len(now)], "://")
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	})
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	b.URL = server.URL
	return b
}

// Use replaces the nodes.
func (b *Balancer) Use(nodes ...string) { b.nodes.Store(&nodes) }
