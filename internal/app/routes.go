package app

import (
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/toolgate/toolgate/api"
	"github.com/toolgate/toolgate/gateway"
	"github.com/toolgate/toolgate/internal/authserver"
	"github.com/toolgate/toolgate/internal/config"
	"github.com/toolgate/toolgate/internal/scim"
	"github.com/toolgate/toolgate/web"
)

func (a *App) routes() http.Handler {
	router, observed := chi.NewRouter(), a.telemetry.Requests()
	router.Use(observed)
	router.Get("/healthz", healthy)
	router.Get("/readyz", a.ready)
	if a.Config.Role != config.RoleGateway {
		api.Mount(router, a.Control, a.log)
		authserver.Mount(router, a.Control, a.log)
		scim.Mount(router, a.Control, a.log)
		web.Mount(router, a.Control, a.log)
	}
	if a.Config.Role == config.RoleAPI {
		return router
	}
	a.gateway.Mount(router)
	// Calls go round the router, which would copy each request and build a map for it.
	proxy := observed(a.gateway.Proxy())
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !gateway.IsProxyURL(r) {
			router.ServeHTTP(w, r)
			return
		}
		r.Pattern = gateway.ProxyPattern
		proxy.ServeHTTP(w, r)
	})
}
