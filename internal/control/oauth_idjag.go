package control

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/issuer"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

// IDJAGProfile names MCP's enterprise-managed authorisation in the server's metadata.
const IDJAGProfile = "urn:ietf:params:oauth:grant-profile:id-jag"

const (
	idJAGType        = "oauth-id-jag+jwt"
	maxIDJAGLifetime = time.Hour
)

func isIDJAG(token issuer.Token) bool {
	return strings.TrimPrefix(strings.ToLower(token.Type), "application/") == idJAGType
}

// forPerson gives a client a person's access, on the word of the organisation's provider.
func (e *exchange) forPerson(ctx context.Context) (Tokens, error) {
	var provider store.IdentityProvider
	err := e.inOrg(ctx, func(tx *store.Tx) (err error) {
		provider, err = tx.IdentityProvider(ctx)
		return err
	})
	if err != nil {
		return Tokens{}, err
	}
	token, err := e.verifyIDJAG(ctx, provider)
	if err != nil {
		return Tokens{}, e.refuseIDJAG(ctx, provider, err, errAssertion)
	}
	var version store.OrgVersion
	a, err := store.InChange(ctx, e.service.db, e.org, func(tx *store.Tx) (store.Authorisation, error) {
		a, changed, err := e.authorisePerson(ctx, tx, provider, token)
		// Most exchanges only renew, and must not empty the gateways' caches.
		if err == nil && changed {
			version, err = tx.BeginChange(ctx)
		}
		return a, err
	})
	if refusal, ok := errors.AsType[*Error](err); ok {
		return Tokens{}, e.refuseIDJAG(ctx, provider, refusal, oauthRefusal("invalid_grant", "%s", refusal))
	} else if err != nil {
		return Tokens{}, err
	}
	if version.ID != uuid.Nil {
		e.service.changed(version)
	}
	return e.service.accessToken(a.Resource, e.org, a.UserID, a.ID, a.EndsAt)
}

// refuseIDJAG shows the cause to the admin, and returns the reply.
func (e *exchange) refuseIDJAG(ctx context.Context, provider store.IdentityProvider, cause, reply error) error {
	note := "An ID-JAG was refused: " + strings.TrimSuffix(cause.Error(), ".") + "."
	return cmp.Or(e.inOrg(ctx, func(tx *store.Tx) error { return tx.NoteSignOn(ctx, provider, note) }), reply)
}

// noteWrongType refuses a token of the organisation's provider that is no ID-JAG, such as an ID token. It lets any other pass.
func (e *exchange) noteWrongType(ctx context.Context) error {
	var provider store.IdentityProvider
	err := e.inOrg(ctx, func(tx *store.Tx) (err error) {
		provider, err = tx.IdentityProvider(ctx)
		return err
	})
	if err != nil || !e.unverified.From(provider.Issuer) {
		return orRefusal(err, nil)
	}
	return e.refuseIDJAG(ctx, provider, fmt.Errorf("the token's typ is %.40q, not %q", e.unverified.Type, idJAGType), errAssertion)
}

func (e *exchange) verifyIDJAG(ctx context.Context, provider store.IdentityProvider) (issuer.Token, error) {
	audience := e.service.Config.PublicURL
	if slices.Contains(e.unverified.Audiences(), audience+"/") {
		audience += "/"
	}
	token, err := e.service.issuers.Verify(ctx, e.orgSlug, e.Assertion, issuer.Expected{Issuer: provider.Issuer, Audience: audience})
	id, _ := token.Claims["jti"].(string)
	resources, restricted := token.Claims["resource"]
	switch {
	case err != nil:
		return token, err
	case len(token.Audiences()) > 1:
		return token, errors.New("the token has other audiences too")
	case token.Claims["client_id"] != e.Client.ID:
		return token, errors.New("the token's client_id is not the client that presented it")
	case restricted && !slices.ContainsFunc(claimTexts(resources), func(named string) bool { return canonicalResource(named) == canonicalResource(e.Resource) }):
		return token, fmt.Errorf("the token's resource is not %.200q", e.Resource)
	case id == "" || token.Claims["iat"] == nil:
		return token, errors.New("the token has no jti or no iat")
	case time.Until(token.Expiry) > maxIDJAGLifetime+issuer.Leeway:
		return token, errors.New("the token lasts over an hour")
	}
	return token, nil
}

func spendIDJAG(ctx context.Context, tx *store.Tx, provider store.IdentityProvider, token issuer.Token) error {
	hash := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", provider.Issuer, token.Subject, token.Claims["jti"]))
	// The margin is for nodes whose clocks are behind that of Postgres.
	spent, err := tx.SpendAssertion(ctx, hash[:], token.Expiry.Add(issuer.Leeway+time.Minute))
	switch {
	case errors.Is(err, store.ErrDuplicate):
		return refuse(Forbidden, "Its jti was used before. Each ID-JAG works once.")
	case spent > maxSpentAssertions:
		return refuse(Busy, "The organisation has used %d ID-JAGs that are yet to expire, which is its bound.", maxSpentAssertions)
	}
	return err
}

// authorisePerson also reports whether it changed anything that a gateway may hold.
func (e *exchange) authorisePerson(ctx context.Context, tx *store.Tx, provider store.IdentityProvider, token issuer.Token) (a store.Authorisation, changed bool, _ error) {
	if err := tx.LockOrganisation(ctx); err != nil {
		return a, false, err
	}
	current, err := tx.IdentityProvider(ctx)
	if err != nil || current.Issuer != provider.Issuer {
		return a, false, cmp.Or(err, error(errAssertion))
	}
	if err := spendIDJAG(ctx, tx, current, token); err != nil {
		return a, false, err
	}
	o, changed, err := e.enterAs(ctx, tx, current, token)
	if err != nil {
		return a, false, err
	}
	wanted := store.Authorisation{UserID: o.Who.User.ID, ClientID: e.Client.ID, ClientName: e.clientName(), Resource: e.Resource}
	if e.serverSlug == "" {
		agent, prepared, err := e.agentOfPerson(ctx, tx, o)
		if err != nil {
			return a, false, err
		}
		wanted.AgentID, changed = &agent.ID, changed || prepared
	} else {
		grant, err := e.grantOfPerson(ctx, tx, o)
		if err != nil {
			return a, false, err
		}
		wanted.GrantID = &grant
	}
	if a, err = tx.AssertedAuthorisation(ctx, wanted.Holder(), o.Who.User.ID, e.Client.ID); errors.Is(err, store.ErrNotFound) {
		a, err = addAsserted(ctx, tx, o, wanted)
		changed = true
	}
	if err != nil {
		return a, false, err
	}
	return a, changed, tx.RenewAuthorisation(ctx, a.ID, fromNow(refreshLifetime, a.EndsAt))
}

// enterAs returns the organisation as the token's person may use it, and whether the token changed their membership.
func (e *exchange) enterAs(ctx context.Context, tx *store.Tx, provider store.IdentityProvider, token issuer.Token) (_ *Org, changed bool, _ error) {
	var before store.Member
	user, err := tx.UserWithIdentity(ctx, provider.Issuer, token.Subject)
	if err == nil {
		before, err = tx.Member(ctx, user)
	}
	if err := orRefusal(err, nil); err != nil {
		return nil, false, err
	}
	member, err := memberForAssertion(ctx, tx, provider, token)
	if err != nil {
		return nil, false, err
	}
	org, err := tx.Organisation(ctx)
	if err != nil {
		return nil, false, err
	}
	o := newOrg(e.service, Identity{User: store.User{ID: member.ID, Email: member.Email}}, store.Membership{Organisation: org, Rights: member.Rights})
	return o, !reflect.DeepEqual(before, member), o.authorise(ConnectAgents)
}

// grantOfPerson finds the person's grant for the client, or makes it under the opening that fits them.
func (e *exchange) grantOfPerson(ctx context.Context, tx *store.Tx, o *Org) (uuid.UUID, error) {
	server, err := tx.Server(ctx, e.serverSlug)
	if err == nil {
		_, err = tx.OpenServer(ctx, o.Who.User.ID, server.ID)
	}
	if err != nil {
		return uuid.Nil, orRefusal(err, refuse(Forbidden, "The server %.100q does not exist, or is not open to %s.", e.serverSlug, o.Who.User.Email))
	}
	name := e.clientName()
	in := GrantInput{Name: &name, Agent: clientAgentName(o.Who, name)}
	if grant, err := tx.GrantForClient(ctx, server.ID, o.Who.User.ID, e.Client.ID, in.Agent); !errors.Is(err, store.ErrNotFound) {
		return grant, err
	}
	// An admin's pause holds here for admins too: nobody has chosen to go round it.
	if err := o.Grants.checkMemberMayAdd(ctx, tx, server, in); err != nil {
		return uuid.Nil, err
	}
	_, hash := secret.GrantToken.New()
	done, err := o.Grants.add(ctx, tx, server, in, o.self(), hash)
	if err != nil {
		return uuid.Nil, err
	}
	return done.id, errors.Join(tx.RetireTokens(ctx, done.id, 0), logChange(ctx, tx, o.Who, "grant.create", done))
}

// agentOfPerson finds or makes the person's agent for the client, and reports whether it has now begun to follow the
// openings. One that has stopped following does not start again: nobody has chosen to undo that.
func (e *exchange) agentOfPerson(ctx context.Context, tx *store.Tx, o *Org) (_ store.Agent, changed bool, _ error) {
	agent, err := o.Agents.forClient(ctx, tx, e.Client.ID, e.clientName())
	if err != nil || agent.FollowsOpenings {
		return agent, false, err
	}
	stopped, err := tx.HasFollowed(ctx, agent.ID)
	switch {
	case err != nil, stopped && agent.GrantCount > 0:
		return agent, false, err
	case stopped:
		return agent, false, refuse(Forbidden, "The agent %q was revoked. Its owner or an admin can have it follow the openings again, on its page.", agent.Name)
	}
	agent, err = o.Agents.prepare(ctx, tx, agent, AgentInput{FollowsOpenings: new(true)})
	return agent, true, err
}

// clientName needs no metadata document: the provider has vouched for the client's id.
func (e *exchange) clientName() string {
	if client, registered := openText[oauthClient](e.service, clientPrefix, e.Client.ID); registered {
		return client.Name
	}
	name := strings.TrimPrefix(e.Client.ID, "https://")
	return name[:min(len(name), maxNameLength)]
}

func addAsserted(ctx context.Context, tx *store.Tx, o *Org, wanted store.Authorisation) (store.Authorisation, error) {
	done, err := addAuthorisation(ctx, tx, wanted)
	if err != nil {
		return store.Authorisation{}, err
	}
	return *done.after, logChange(ctx, tx, o.Who, "authorisation.create", done)
}
