package stack

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"strings"
	"sync/atomic"
	"testing"
)

// Balancer sends its first request to the first of some nodes, and the rest to each in turn.
type Balancer struct {
	URL string
	// Streams counts the event streams that nodes have begun.
	Streams atomic.Int64
	nodes   atomic.Pointer[[]string]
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
			// net/http closes a request's body once the reply begins. A transport still reading it would drop the reply.
			body, _ := io.ReadAll(r.In.Body)
			if r.Out.Body != nil {
				r.Out.Body = io.NopCloser(bytes.NewReader(body))
			}
		},
		ModifyResponse: func(response *http.Response) error {
			if response.Header.Get("Content-Type") == "text/event-stream" {
				b.Streams.Add(1)
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	})
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	b.URL = server.URL
	return b
}

// Use replaces the nodes.
func (b *Balancer) Use(nodes ...string) { b.nodes.Store(&nodes) }
