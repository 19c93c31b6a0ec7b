package demo

import (
	"context"
	"errors"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
)

// A sample is one of the demo's servers, with its policy.
type sample struct{ name, slug, path, policyName, policyDocument string }

var (
	training = sample{"Training jobs", "training-jobs", "/mcp", "Careful operator", `{
  "version": "1",
  "default": "deny",
  "tools": {
    "list_jobs": {},
    "start_training": {"limits": [{"counter": "starts", "window": "hour", "max": 3}]},
    "stop_training": {"limits": [{"counter": "stops", "window": "minute", "max": 10}]},
    "delete_job": {"action": "deny", "reason": "Only a person may delete checkpoints."}
  }
}`}
	billing = sample{"Demo billing", "demo-billing", "/billing/mcp", "Support desk", `{
  "version": "1",
  "default": "deny",
  "tools": {
    "list_payments": {},
    "refund_payment": {}
  }
}`}
)

func handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", trainingHandler())
	mux.Handle(billing.path, billingHandler())
	return mux
}

// sessionless serves without sessions, so that a lone curl can call a tool.
func sessionless(server *mcp.Server) http.Handler {
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
}

// register adds the server, or points it at this run's address.
func (s sample) register(ctx context.Context, org *control.Org, origin string) (proxyURL string, _ error) {
	url := origin + s.path
	server, err := org.Servers.Update(ctx, s.slug, control.ServerInput{URL: &url})
	if refusal, ok := errors.AsType[*control.Error](err); ok && refusal.Kind == control.NotFound {
		var made control.IssuedServer
		made, err = org.Servers.Create(ctx, control.ServerInput{Name: &s.name, URL: &url})
		server = made.Server
	}
	return server.ProxyURL, err
}

func (s sample) grant(ctx context.Context, org *control.Org, agent string) (control.IssuedGrant, error) {
	policy, err := s.policy(ctx, org)
	if err != nil {
		return control.IssuedGrant{}, err
	}
	in := control.GrantInput{Name: &agent}
	in.PolicyID.Set, in.PolicyID.Value = true, &policy.ID
	return org.Grants.Create(ctx, s.slug, in)
}

func (s sample) policy(ctx context.Context, org *control.Org) (store.Policy, error) {
	policies, err := store.All(func(page store.Page) (store.List[store.Policy], error) { return org.Policies.List(ctx, s.slug, page) })
	if err != nil {
		return store.Policy{}, err
	}
	for _, policy := range policies {
		if policy.Name == s.policyName {
			return policy, nil
		}
	}
	saved, err := org.Policies.Create(ctx, s.slug, control.PolicyInput{Name: s.policyName, Source: []byte(s.policyDocument)})
	return saved.Policy, err
}
