// Package gateway is the data plane: it judges each MCP message and relays those that may pass.
// serve.go has the path of a call from the socket to the log. This package reads HTTP requests and
// writes the gateway's own replies; each step in between is a package under internal.
//
// It is part of the toolgate binary, not an API for other programs.
package gateway

import (
	"context"
	"net/http"
	"sync"

	"github.com/go-chi/chi/v5"
	"go.opentelemetry.io/otel/trace"

	"github.com/toolgate/toolgate/gateway/internal/access"
	"github.com/toolgate/toolgate/gateway/internal/admit"
	"github.com/toolgate/toolgate/gateway/internal/relay"
	"github.com/toolgate/toolgate/gateway/internal/shadow"
	"github.com/toolgate/toolgate/internal/approval"
	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/catalogue"
	"github.com/toolgate/toolgate/internal/config"
	"github.com/toolgate/toolgate/internal/fair"
	"github.com/toolgate/toolgate/internal/limit"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/internal/telemetry"
	"github.com/toolgate/toolgate/internal/tunnel"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/internal/webhook"
	"github.com/toolgate/toolgate/store"
)

// Dependencies are what a [Gateway] is built from. [New] hands each step only those that it may touch.
type Dependencies struct {
	Config     config.Config
	DB         *store.DB
	Keys       *secret.Keyring
	Upstreams  *upstream.Pool
	Bridges    *tunnel.Hub
	Catalogues *catalogue.Syncer
	Limits     limit.Store
	Recorder   *audit.Recorder
	Checker    *webhook.Checker
	Telemetry  *telemetry.Telemetry
}

// Gateway serves proxy URLs. It keeps nothing that another node could not rebuild.
type Gateway struct {
	config     config.Config
	keys       *secret.Keyring
	bridges    *tunnel.Hub
	catalogues *catalogue.Syncer
	tracer     trace.Tracer // nil unless traces are on
	quotas     *quotas
	buffers    *fair.Pool

	callers  *access.Cache
	watcher  *access.Watcher
	admitter *admit.Admitter
	relay    *relay.Relay
	shadows  *shadow.Queue
}

// New returns a gateway. It needs [Gateway.Run] to hear of changes.
func New(deps Dependencies) *Gateway {
	g := &Gateway{
		config: deps.Config, keys: deps.Keys, bridges: deps.Bridges, catalogues: deps.Catalogues, tracer: deps.Telemetry.Tracer,
		quotas: newQuotas(deps.Config.MaxRequestRate, deps.Config.MaxStreams),
		// A message is in memory more than once while it is read and edited.
		buffers: &fair.Pool{Capacity: fair.Memory() / 5},
	}
	g.callers = access.NewCache(access.Dependencies{
		DB: deps.DB, Keys: deps.Keys, Upstreams: deps.Upstreams, Lister: deps.Catalogues, Rebuilder: deps.Limits, Telemetry: deps.Telemetry,
		GatewayURL: deps.Config.GatewayURL, PublicURL: deps.Config.PublicURL, MaxStale: deps.Config.MaxStale,
	})
	g.watcher = access.NewWatcher(g.callers)
	g.shadows = shadow.NewQueue(shadow.Dependencies{DB: deps.DB.SeparatePool(1), Counters: deps.Limits, Marks: deps.Limits, Telemetry: deps.Telemetry})
	g.admitter = admit.New(admit.Dependencies{
		Counters: deps.Limits, Marks: deps.Limits, Values: deps.Limits, Approvals: &approval.Service{DB: deps.DB, Keys: deps.Keys},
		Checker: deps.Checker, Recorder: deps.Recorder, Shadows: g.shadows, Keys: deps.Keys, Telemetry: deps.Telemetry,
	})
	g.relay = relay.New(relay.Dependencies{Callers: g.callers, Watcher: g.watcher, Catalogues: deps.Catalogues, Buffers: g.buffers})
	deps.Telemetry.Gauge("open_exchanges", "Requests and streams that wait on a server.", g.watcher.Count)
	deps.Telemetry.Gauge("buffered_bytes", "Memory that large messages hold.", g.buffers.Total)
	return g
}

// Proxy returns the handler for the requests that [IsProxyURL] accepts.
func (g *Gateway) Proxy() http.Handler { return g.checkOrigin(http.HandlerFunc(g.serve)) }

// Mount adds the addresses that bridges and OAuth clients use to a router.
func (g *Gateway) Mount(router chi.Router) {
	for _, pattern := range []string{ProxyPattern, ProxyPattern + "/", hubPattern, hubPattern + "/"} {
		router.HandleFunc(resourceMetadataPath+pattern, g.describeResource)
	}
	router.Get("/bridge/{org}/{server}", g.serveBridge)
	router.Get(tunnel.PeerPath, g.bridges.ServePeer)
}

// Run does the gateway's background work until ctx ends.
func (g *Gateway) Run(ctx context.Context) {
	defer g.shadows.DB.Close()
	var work sync.WaitGroup
	for _, run := range []func(context.Context){g.callers.Run, g.watcher.Run, g.admitter.Run, g.shadows.Run} {
		work.Go(func() { run(ctx) })
	}
	work.Wait()
}

// Changed tells the gateway of a change made in this process, sooner than Postgres would.
func (g *Gateway) Changed(version store.OrgVersion) { g.callers.Changed(version) }

// Drain closes the streams on which clients only listen, and stops holding calls for approval.
// The clients go on with another node.
func (g *Gateway) Drain() { g.watcher.Drain() }
