package access

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/toolgate/toolgate/store"
)

const (
	notConnected = "Your account at %s is not connected, so the call was not made. Connect it at %s and try again."
	lost         = "Your connection to %s has stopped working, so the call was not made. Connect your account again at %s and try again."
	othersToken  = "%s uses each person's own account, and only with a token that the agent's owner obtained themselves. They can get one at %s"
	noOwner      = "%s uses each person's own account, and no person owns this agent. An admin can give its grant credentials at %s"
)

// Unconnected says, to the agent, why a personal server cannot be reached as this caller. It is empty if it can.
func (c *Caller) Unconnected() string {
	format := c.unconnected
	if c.Personal && c.Endpoint != nil && c.Endpoint.Lost() {
		format = lost
	}
	if format == "" {
		return ""
	}
	return fmt.Sprintf(format, c.Server.Name, c.ConnectURL)
}

// addCredentials replaces the server's endpoint where the caller has a credential of its own. A personal
// server's is always replaced, if only by none.
func (c *Cache) addCredentials(ctx context.Context, caller *Caller) error {
	server := *caller.Server
	if server.Personal() {
		caller.Endpoint, caller.EndpointErr, server.Connection = nil, nil, nil
		if err := c.addPersonalCredential(ctx, caller); err != nil || caller.Personal {
			return err
		}
	}
	if !caller.HasCredential {
		return nil
	}
	credentials, err := query(ctx, c, caller.OrgID, func(ctx context.Context, tx *store.Tx) ([]store.Credential, error) {
		return tx.Credentials(ctx, server.ID, &caller.GrantID)
	})
	own := slices.IndexFunc(credentials, func(credential store.Credential) bool { return credential.GrantID != nil })
	if err != nil || own < 0 {
		return err
	}
	if server.Personal() {
		credentials = credentials[own : own+1]
	}
	caller.Credential, caller.unconnected, caller.bytes = credentials[len(credentials)-1].ID, "", caller.bytes+credentialBytes(credentials)
	caller.Endpoint, caller.EndpointErr = c.Upstreams.Endpoint(caller.OrgSlug, server, credentials)
	return nil
}

func (c *Cache) addPersonalCredential(ctx context.Context, caller *Caller) error {
	pages := c.PublicURL + "/orgs/" + caller.OrgSlug + "/servers/" + caller.Server.Slug
	if !caller.ObtainedByOwner {
		if caller.unconnected, caller.ConnectURL = othersToken, pages+"/grants/"+caller.GrantID.String(); caller.OwnerID == nil {
			caller.unconnected = noOwner
		}
		return nil
	}
	caller.unconnected, caller.ConnectURL = notConnected, pages+"/account?for="+caller.OwnerID.String()
	credential, err := query(ctx, c, caller.OrgID, func(ctx context.Context, tx *store.Tx) (store.PersonalCredential, error) {
		return tx.PersonalCredential(ctx, caller.ServerID, *caller.OwnerID)
	})
	if errors.Is(err, store.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	// A lost account is not replaced by the grant's credential either.
	caller.Credential, caller.Personal, caller.unconnected, caller.bytes = credential.ID, true, lost, caller.bytes+len(credential.Sealed)
	if !credential.Lost() {
		caller.unconnected = ""
		caller.Endpoint, caller.EndpointErr = c.Upstreams.PersonalEndpoint(caller.OrgSlug, *caller.Server, credential)
	}
	return nil
}

func credentialBytes(credentials []store.Credential) (bytes int) {
	for _, credential := range credentials {
		bytes += len(credential.Sealed)
	}
	return bytes
}
