// Package demo gives a newcomer something to try: an account, a small MCP
// server, a policy for it and a grant.
package demo

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/devdb"
	"github.com/toolgate/toolgate/store"
)

const (
	email      = "demo@example.com"
	serverName = "Training jobs"
	serverSlug = "training-jobs"
	policyName = "Careful operator"

	policyDocument = `{
  "version": "1",
  "default": "deny",
  "tools": {
    "list_jobs": {},
    "start_training": {"limits": [{"counter": "starts", "window": "hour", "max": 3}]},
    "stop_training": {"limits": [{"counter": "stops", "window": "minute", "max": 10}]},
    "delete_job": {"action": "deny", "reason": "Only a person may delete checkpoints."}
  }
}`
)

// Demo is the running sample.
type Demo struct {
	server                    *http.Server
	password, proxyURL, token string
}

// Start runs the sample server and registers it. It makes only what is
// missing, so edits and client configurations outlast a restart.
func Start(ctx context.Context, service *control.Service, folder *devdb.Folder) (*Demo, error) {
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	d := &Demo{server: &http.Server{Handler: handler(), ReadHeaderTimeout: 10 * time.Second}}
	go d.server.Serve(ln) //nolint:errcheck // it returns when Close is called
	if err := d.setUp(ctx, service, folder, "http://"+ln.Addr().String()+"/mcp"); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// Close stops the sample server.
func (d *Demo) Close() error { return d.server.Close() }

func (d *Demo) setUp(ctx context.Context, service *control.Service, folder *devdb.Folder, url string) (err error) {
	if d.password, err = folder.Secret("demo-password", rand.Text); err != nil {
		return err
	}
	org, err := signIn(ctx, service, d.password)
	if err != nil {
		return err
	}
	server, err := org.UpdateServer(ctx, serverSlug, control.ServerInput{URL: &url})
	if refused(err, control.NotFound) {
		var made control.IssuedServer
		made, err = org.CreateServer(ctx, control.ServerInput{Name: new(serverName), URL: &url})
		server = made.Server
	}
	if err != nil {
		return err
	}
	d.proxyURL = server.ProxyURL
	d.token, err = grantToken(ctx, org, server.Slug, folder)
	return err
}

func signIn(ctx context.Context, service *control.Service, password string) (*control.Org, error) {
	token, err := service.Login(ctx, email, password)
	if refused(err, control.Unauthenticated) {
		var account control.NewAccount
		account, err = service.SignUp(ctx, control.SignUp{Email: email, Password: password, Organisation: "Demo"})
		token = account.Token
	}
	if refused(err, control.Conflict) {
		return nil, fmt.Errorf("%s has another password than the one in the data folder's demo-password file", email)
	}
	if err != nil {
		return nil, err
	}
	who, err := service.Authenticate(ctx, token)
	if err != nil {
		return nil, err
	}
	memberships, err := service.Organisations(ctx, who)
	if err != nil {
		return nil, err
	}
	if len(memberships) == 0 {
		return nil, fmt.Errorf("%s is no longer in any organisation", email)
	}
	return service.Org(ctx, who, memberships[0].Slug)
}

// grantToken returns the last run's token while its grant lasts, or else that of a new grant.
func grantToken(ctx context.Context, org *control.Org, server string, folder *devdb.Folder) (string, error) {
	const file = "demo-grant"
	kept, err := folder.Secret(file, func() string { return "none" })
	if err != nil {
		return "", err
	}
	id, token, _ := strings.Cut(kept, " ")
	old, err := org.Grant(ctx, server, id)
	if err != nil && !refused(err, control.NotFound) {
		return "", err
	}
	if err == nil && old.RevokedAt == nil && (old.ExpiresAt == nil || old.ExpiresAt.After(time.Now())) {
		return token, nil
	}

	policy, err := samplePolicy(ctx, org, server)
	if err != nil {
		return "", err
	}
	in := control.GrantInput{Name: new("Demo agent")}
	in.PolicyID.Set, in.PolicyID.Value = true, &policy.ID
	grant, err := org.CreateGrant(ctx, server, in)
	if err != nil {
		return "", err
	}
	return grant.Token, folder.SetSecret(file, grant.ID.String()+" "+grant.Token)
}

func samplePolicy(ctx context.Context, org *control.Org, server string) (store.Policy, error) {
	policies, err := store.All(func(page store.Page) (store.List[store.Policy], error) { return org.Policies(ctx, server, page) })
	if err != nil {
		return store.Policy{}, err
	}
	for _, policy := range policies {
		if policy.Name == policyName {
			return policy, nil
		}
	}
	saved, err := org.CreatePolicy(ctx, server, control.PolicyInput{Name: policyName, Source: []byte(policyDocument)})
	return saved.Policy, err
}

func refused(err error, kind control.Kind) bool {
	refusal, ok := errors.AsType[*control.Error](err)
	return ok && refusal.Kind == kind
}
