// Package plane runs the control plane alone on real Postgres, with ready-made tenants, for the
// tests of the REST API and the dashboard.
package plane

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-chi/chi/v5"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate/toolgate/internal/catalogue"
	"github.com/toolgate/toolgate/internal/config"
	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/egress"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/internal/testenv"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/store"
)

// Password is every tenant's password.
const Password = "a long enough password"

// Tools are the names and descriptions that the MCP server lists, some of them awkward.
var Tools = map[string]string{
	"list_jobs":     "Lists the training jobs, newest first, with their state and cost so far.",
	"stop_training": "Stops a running job. Work since its last checkpoint is lost.",
	"files/read":    "Reads a file that a job wrote.",
	"100% done":     "<script>console.error('ran')</script>",
	"a%2Fb":         "",
}

// Plane is a running control plane.
type Plane struct {
	URL     string
	Router  chi.Router
	Service *control.Service
	// Upstream is the URL of an MCP server that lists Tools.
	Upstream string

	t  *testing.T
	db *store.DB
}

// Start serves what mount adds to a router.
func Start(t *testing.T, mount func(chi.Router, *control.Service, *slog.Logger)) *Plane {
	t.Helper()
	database := testenv.Postgres(t)
	check(t, store.Migrate(t.Context(), database))
	db, err := store.Open(context.Background(), database)
	check(t, err)
	t.Cleanup(db.Close)
	keys, err := secret.ParseKeys(secret.NewKey())
	check(t, err)
	guard, err := egress.NewGuard("127.0.0.0/8")
	check(t, err)

	unheard := func(store.OrgVersion) {}
	service := control.New(control.Parts{
		Config: config.Config{OpenSignup: true, GatewayURL: "https://gateway.example.com"}, DB: db, Keys: keys, Changed: unheard,
		Catalogues: &catalogue.Syncer{DB: db, Upstreams: upstream.NewPool(guard, keys), Changed: unheard},
	})
	router := chi.NewRouter()
	mount(router, service, slog.New(slog.NewTextHandler(t.Output(), nil)))

	mcp := sdk.NewServer(&sdk.Implementation{Name: "training-jobs", Version: "1.4.0"}, nil)
	for name, description := range Tools {
		mcp.AddTool(&sdk.Tool{Name: name, Description: description, InputSchema: map[string]string{"type": "object"}}, nil)
	}
	return &Plane{
		URL: serve(t, router), Router: router, Service: service, t: t, db: db,
		Upstream: serve(t, sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return mcp }, nil)),
	}
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Tenant is an organisation that has one of everything.
type Tenant struct {
	Token    string
	Org      *control.Org
	Server   store.Server
	Policy   store.Policy
	Grant    store.Grant
	Decision store.Decision
}

// Tenant signs up admin@NAME.example.com. Everything that it makes has the name in its own.
func (p *Plane) Tenant(name string) Tenant {
	t, ctx := p.t, p.t.Context()
	t.Helper()
	account, err := p.Service.SignUp(ctx, control.SignUp{Email: "admin@" + strings.ToLower(name) + ".example.com", Password: Password, Organisation: name})
	check(t, err)
	org, err := p.Service.Org(ctx, control.Identity{User: account.User}, account.Organisation.Slug)
	check(t, err)
	server, err := org.CreateServer(ctx, control.ServerInput{Name: new(name + " jobs"), URL: &p.Upstream})
	check(t, err)
	saved, err := org.CreatePolicy(ctx, server.Slug, control.PolicyInput{Name: name + " rules", Source: []byte(`{"version":"1","default":"deny"}`)})
	check(t, err)
	issued, err := org.CreateGrant(ctx, server.Slug, control.GrantInput{Name: new(name + " trainer")})
	check(t, err)
	decision := p.Record(org, issued.Grant, store.Decision{Tool: name + "_tool", Decision: "deny", Code: "no_policy", Outcome: store.OutcomeRefused})
	return Tenant{account.Token, org, server, saved.Policy, issued.Grant, decision}
}

// Record logs a call by the grant, as a gateway would.
func (p *Plane) Record(org *control.Org, grant store.Grant, d store.Decision) store.Decision {
	p.t.Helper()
	d.OrgID, d.ServerID, d.AgentID, d.GrantID = org.ID, grant.ServerID, grant.AgentID, grant.ID
	d.ID = store.NewID()
	d.At, d.Method, d.Count = store.DecisionTime(d.ID), "tools/call", 1
	check(p.t, p.db.RecordDecisions(p.t.Context(), []*store.Decision{&d}))
	return d
}

// Path fills a route's parameters with the tenant's ids.
func (t Tenant) Path(route string) string {
	return strings.NewReplacer(
		"{org}", t.Org.Slug, "{server}", t.Server.Slug, "{name}", "list_jobs", "{policy}", t.Policy.ID.String(),
		"{grant}", t.Grant.ID.String(), "{agent}", t.Grant.AgentID.String(), "{decision}", t.Decision.ID.String(),
		"{org_id}", t.Org.ID.String(), "{server_id}", t.Server.ID.String(), "{policy_id}", t.Policy.ID.String(),
		"{grant_id}", t.Grant.ID.String(), "{agent_id}", t.Grant.AgentID.String(), "{decision_id}", t.Decision.ID.String(),
	).Replace(route)
}

// Trespasses returns every filling of a route in which the first few parameters are the
// tenant's own and the rest, at least one, are the victim's.
func (t Tenant) Trespasses(route string, victim Tenant) (paths []string) {
	for i, c := range route {
		// Tool names are not ids: both tenants have the same ones.
		if c == '{' && !strings.HasPrefix(route[i:], "{name}") {
			paths = append(paths, t.Path(route[:i])+victim.Path(route[i:]))
		}
	}
	return paths
}
