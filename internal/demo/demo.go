// Package demo gives a newcomer something to try: an account, two small MCP
// servers with a policy each, a guardrail, and an agent that reaches both.
package demo

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/devdb"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

const (
	email     = "demo@example.com"
	orgName   = "Demo"
	agentName = "Demo agent"
)

// Demo is the running sample.
type Demo struct {
	server                                    *http.Server
	password, grantToken, agentToken          string
	serverURL, proxyURL, orgURL, approvalsURL string
}

// Start runs the sample servers and registers them. It makes only what is
// missing, so edits and client configurations outlast a restart.
func Start(ctx context.Context, service *control.Service, folder *devdb.Folder) (*Demo, error) {
	db, err := store.Open(ctx, service.Config.DatabaseURL)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	ln, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	d := &Demo{server: &http.Server{Handler: handler(), ReadHeaderTimeout: 10 * time.Second}}
	go d.server.Serve(ln) //nolint:errcheck // it returns when Close is called
	if err := d.setUp(ctx, service, db, folder, "http://"+ln.Addr().String()); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

// Close stops the sample servers.
func (d *Demo) Close() error { return d.server.Close() }

func (d *Demo) setUp(ctx context.Context, service *control.Service, db *store.DB, folder *devdb.Folder, origin string) error {
	org, err := d.enter(ctx, service, db, folder)
	if err != nil {
		return err
	}
	d.serverURL, d.orgURL = origin+training.path, org.URL()
	d.approvalsURL = strings.TrimRight(service.Config.PublicURL, "/") + "/orgs/" + org.Slug + "/approvals"
	if err := awaitUpgrade(ctx, org, db); err != nil {
		return err
	}
	if d.proxyURL, err = training.register(ctx, org, origin); err != nil {
		return err
	}
	if _, err := billing.register(ctx, org, origin); err != nil {
		return err
	}
	var agent uuid.UUID
	if d.grantToken, agent, err = grantToken(ctx, org, db, folder); err != nil {
		return err
	}
	if err := errors.Join(addGuardrail(ctx, org), addGrant(ctx, org, agent, billing)); err != nil {
		return err
	}
	d.agentToken, err = agentToken(ctx, org, db, agent, folder)
	return err
}

// enter finds the demo's organisation, and makes what is missing of it and of the account. It does
// not sign in, since the password may have been changed in the dashboard.
func (d *Demo) enter(ctx context.Context, service *control.Service, db *store.DB, folder *devdb.Folder) (_ *control.Org, err error) {
	if d.password, err = folder.Secret("demo-password", rand.Text); err != nil {
		return nil, err
	}
	user, err := db.UserByEmail(ctx, email)
	if errors.Is(err, store.ErrNotFound) {
		var account control.NewAccount
		account, err = service.Accounts.SignUp(ctx, control.SignUp{Email: email, Password: d.password, Organisation: orgName})
		user = account.User
	} else if !secret.CheckPassword(d.password, user.PasswordHash) {
		d.password = "the one that you chose"
	}
	if err != nil {
		return nil, err
	}
	who := control.Identity{User: user}
	memberships, err := service.Organisations(ctx, who)
	if err != nil {
		return nil, err
	}
	for _, membership := range memberships {
		if membership.Role == store.RoleAdmin {
			return service.Org(ctx, who, membership.Slug)
		}
	}
	made, err := service.CreateOrganisation(ctx, who, orgName)
	if err != nil {
		return nil, err
	}
	return service.Org(ctx, who, made.Slug)
}

// grantToken returns the last run's token for the training server while it works, or else that of a new grant.
func grantToken(ctx context.Context, org *control.Org, db *store.DB, folder *devdb.Folder) (_ string, agent uuid.UUID, _ error) {
	const file = "demo-grant"
	kept, err := folder.Secret(file, func() string { return "none" })
	if err != nil {
		return "", agent, err
	}
	_, token, _ := strings.Cut(kept, " ")
	hash, _ := secret.GrantToken.Hash(token) // that of a malformed token matches none
	old, err := store.InTx(ctx, db, org.ID, func(tx *store.Tx) (store.Access, error) { return tx.AccessByToken(ctx, hash[:]) })
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return "", agent, err
	}
	if err == nil && old.TokenExpiresAt == nil && (old.ExpiresAt == nil || old.ExpiresAt.After(time.Now())) {
		return token, old.AgentID, nil
	}

	grant, err := training.grant(ctx, org, agentName)
	if err != nil {
		return "", agent, err
	}
	return grant.Token, grant.AgentID, folder.SetSecret(file, grant.ID.String()+" "+grant.Token)
}
