// Package api serves the REST API and its OpenAPI document. It translates between HTTP and the
// use cases, and has no rules of its own. It is not a public Go API.
package api

import (
	"log/slog"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"
	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"

	"github.com/toolgate/toolgate/internal/control"
)

const basePath = "/api/v1"

// Mount adds the API to r, under /api/v1.
func Mount(r chi.Router, service *control.Service, log *slog.Logger) {
	config := huma.DefaultConfig("Toolgate", "1")
	config.Servers = []*huma.Server{{URL: basePath}}
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"bearer": {Type: "http", Scheme: "bearer"}}
	// huma's reference page loads scripts from another host, and its hook adds $schema to replies.
	config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", nil
	// A misspelt filter must not quietly return everything.
	config.RejectUnknownQueryParameters = true

	r.Route(basePath, func(r chi.Router) {
		r.Use(middleware.SetHeader("Cache-Control", "no-store"), middleware.SetHeader("X-Content-Type-Options", "nosniff"))
		api := humachi.New(r, config)
		r.NotFound(func(w http.ResponseWriter, r *http.Request) {
			_ = huma.WriteErr(api, humachi.NewContext(&huma.Operation{}, r, w), http.StatusNotFound, "There is no such route. See "+basePath+"/openapi.json.")
		})

		public := routes{api: api, service: service, log: log}
		signedIn := public.behind(public.authenticate)
		signedIn.security = []map[string][]string{{"bearer": {}}}
		org := signedIn.behind(public.enterOrg)

		authRoutes(public.tagged("Accounts"), signedIn.tagged("Accounts"))
		organisationRoutes(signedIn.tagged("Organisations"), org.tagged("Organisations"))
		serverRoutes(org.tagged("Servers"))
		toolRoutes(org.tagged("Tools"))
		policyRoutes(org.tagged("Policies"))
		grantRoutes(org.tagged("Grants"))
		agentRoutes(org.tagged("Agents"))
		decisionRoutes(org.tagged("Decisions"))
	})
}
