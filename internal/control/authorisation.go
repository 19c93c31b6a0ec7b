package control

import (
	"context"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

// Authorisations manages the OAuth clients that people have allowed to use a grant or an agent.
type Authorisations struct{ org *Org }

// List returns the OAuth clients that may use a grant.
func (a Authorisations) List(ctx context.Context, serverRef, grantID string, page store.Page) (store.List[store.Authorisation], error) {
	return readIn(ctx, a.org, ViewOwn, serverRef, func(tx *store.Tx, server store.Server) (none store.List[store.Authorisation], _ error) {
		grant, err := a.org.Grants.find(ctx, tx, server, grantID)
		if err != nil {
			return none, err
		}
		return tx.Authorisations(ctx, grant.ID, page)
	})
}

// ListForAgent returns the OAuth clients that may use an agent at the organisation's URL.
func (a Authorisations) ListForAgent(ctx context.Context, agentID string, page store.Page) (store.List[store.Authorisation], error) {
	return read(ctx, a.org, ViewOwn, func(tx *store.Tx) (none store.List[store.Authorisation], _ error) {
		agent, err := a.org.Agents.find(ctx, tx, agentID)
		if err != nil {
			return none, err
		}
		return tx.Authorisations(ctx, agent.ID, page)
	})
}

// End shuts one client out of a grant. People may always end those that they allowed.
func (a Authorisations) End(ctx context.Context, serverRef, grantID, ref string) error {
	_, err := changeIn(ctx, a.org, ConnectClients, "authorisation.end", serverRef, func(tx *store.Tx, server store.Server) (done edit[store.Authorisation], _ error) {
		grant, err := a.org.Grants.find(ctx, tx, server, grantID)
		if err != nil {
			return done, err
		}
		return a.end(ctx, tx, grant.ID, ref)
	})
	return err
}

// EndForAgent is [Authorisations.End] for a client of the organisation's URL.
func (a Authorisations) EndForAgent(ctx context.Context, agentID, ref string) error {
	_, err := change(ctx, a.org, ConnectClients, "authorisation.end", func(tx *store.Tx) (done edit[store.Authorisation], _ error) {
		agent, err := a.org.Agents.find(ctx, tx, agentID)
		if err != nil {
			return done, err
		}
		return a.end(ctx, tx, agent.ID, ref)
	})
	return err
}

func (a Authorisations) end(ctx context.Context, tx *store.Tx, holder uuid.UUID, ref string) (done edit[store.Authorisation], _ error) {
	id, err := parseID(ref)
	if err != nil {
		return done, err
	}
	before, err := tx.Authorisation(ctx, id)
	switch {
	case err != nil:
		return done, err
	case before.Holder() != holder:
		return done, errNotFound
	case !a.CanEnd(before):
		return done, a.org.authorise(ManageGrants)
	}
	return edit[store.Authorisation]{id: id, name: before.ClientName, before: &before}, tx.DeleteAuthorisation(ctx, id)
}

// CanEnd reports whether the caller may end an authorisation.
func (a Authorisations) CanEnd(held store.Authorisation) bool {
	return held.UserID == a.org.Who.User.ID || a.org.Can(ManageGrants)
}

// addAuthorisation makes one, which soon lapses unless it is used.
func addAuthorisation(ctx context.Context, tx *store.Tx, a store.Authorisation) (done edit[store.Authorisation], err error) {
	if a.AgentID != nil {
		// An earlier release could neither refresh it nor end it with its agent.
		if err := refuseDuringUpgrade(ctx, tx, "Signing in at the organisation's URL"); err != nil {
			return done, err
		}
	}
	a.ID, a.ExpiresAt = store.NewID(), time.Now().Add(codeLifetime)
	hash := secret.AuthorisationHash(a.ID)
	if err := tx.CreateAuthorisation(ctx, a, hash[:]); err != nil {
		return done, err
	}
	if a, err = tx.Authorisation(ctx, a.ID); err != nil {
		return done, err
	}
	count := func(ctx context.Context) (int, error) { return tx.CountAuthorisations(ctx, a.UserID) }
	return edit[store.Authorisation]{id: a.ID, name: a.ClientName, after: &a}, checkBound(ctx, count, maxAuthorisations, "authorised clients for each person")
}

// clientAgentName names a person's agent for a client. The client chose its own name, so that alone
// must not put it among another agent's grants.
func clientAgentName(who Identity, clientName string) string {
	name := []rune(who.User.Email + ": " + clientName)
	return strings.TrimSpace(string(name[:min(len(name), maxNameLength)]))
}
