package control

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

const (
	maxOverlap       = 30 * 24 * time.Hour
	maxServersAtOnce = 100
)

var (
	errOverlap     = invalid("overlap_seconds", "The overlap must be from nothing to 30 days.")
	errAdminPaused = refuse(Forbidden, "An admin has paused an agent or a grant of yours. Ask them to resume or revoke it first.")
)

// IssuedGrant is a grant with its token, which cannot be had again. Its expiry is when that token stops working.
type IssuedGrant struct {
	store.Grant
	Token   string        `json:"token" doc:"Shown only now"`
	Setups  []Setup       `json:"setups,omitempty" doc:"Configuration to paste, with the token in it"`
	Clients []ClientSetup `json:"clients,omitempty" doc:"The setups of a list of clients that never grows"`
}

func withToken(grant store.Grant, token string) IssuedGrant {
	grant.ExpiresAt = sooner(grant.ExpiresAt, grant.TokenExpiresAt)
	setups := Setups([]ProxyAccess{{grant.ServerSlug, grant.ProxyURL, token}})
	return IssuedGrant{grant, token, setups, forFixedClients(setups)}
}

// Create gives an agent access to a server, making the agent if it is new.
// An admin's are the organisation's agents.
func (g Grants) Create(ctx context.Context, serverRef string, in GrantInput) (IssuedGrant, error) {
	return g.create(ctx, serverRef, in, g.org.ownerOfNew())
}

func (g Grants) create(ctx context.Context, serverRef string, in GrantInput, owner *uuid.UUID) (IssuedGrant, error) {
	token, hash := secret.GrantToken.New()
	grant, err := changeIn(ctx, g.org, ConnectAgents, "grant.create", serverRef, func(tx *store.Tx, server store.Server) (edit[store.Grant], error) {
		return g.add(ctx, tx, server, in, owner, hash)
	})
	return withToken(grant, token), err
}

func (g Grants) add(ctx context.Context, tx *store.Tx, server store.Server, in GrantInput, owner *uuid.UUID, hash secret.TokenHash) (done edit[store.Grant], err error) {
	grant := store.Grant{ID: store.NewID(), ServerID: server.ID, OwnerID: owner, PolicyChosen: true}
	if !g.org.Can(ManageGrants) {
		if err := g.checkMemberMayAdd(ctx, tx, server, in); err != nil {
			return done, err
		}
	}
	if owner != nil && !in.PolicyID.Set {
		open, err := g.openServer(ctx, tx, server, *owner)
		if err != nil {
			return done, err
		}
		grant.PolicyID, grant.PolicyChosen = open.PolicyID, open.PolicyChosen
	}
	assign(&grant.Name, in.Name)
	if grant.Name, err = cleanName("name", grant.Name); err != nil {
		return done, err
	}
	if grant.AgentID, err = findOrCreateAgent(ctx, tx, owner, cmp.Or(in.Agent, grant.Name)); err != nil {
		return done, err
	}
	if done, err = g.save(ctx, tx, server, grant, in); err != nil {
		return done, err
	}
	if done.after.TokenExpiresAt, err = tx.TokenDeadline(ctx); err != nil {
		return done, err
	}
	if err := checkQuota(ctx, tx.CountGrants, g.org.service.Config.MaxGrants, "grants that are not revoked"); err != nil {
		return done, err
	}
	return done, tx.CreateToken(ctx, grant.ID, hash[:], g.org.Who.User.ID)
}

func (g Grants) checkMemberMayAdd(ctx context.Context, tx *store.Tx, server store.Server, in GrantInput) error {
	if in.needsAdmin() {
		return errAdminSettings
	}
	// A new grant would undo the pause.
	paused, err := tx.OwnerPaused(ctx, g.org.Who.User.ID, server.ID)
	if paused {
		return errAdminPaused
	}
	return err
}

// openServer finds the policy of a person's new grant, where nobody chooses one.
func (g Grants) openServer(ctx context.Context, tx *store.Tx, server store.Server, owner uuid.UUID) (store.OpenServer, error) {
	open, err := tx.OpenServer(ctx, owner, server.ID)
	switch {
	case !errors.Is(err, store.ErrNotFound):
		return open, err
	case g.org.Can(ManageGrants):
		return open, errChoosePolicy(server)
	}
	return open, refuse(Forbidden, "%s is not open to you. Ask an admin to open it to you, or to a group of yours.", server.Name)
}

func errChoosePolicy(server store.Server) error {
	return invalid("servers", "Choose a policy for %s.", server.Name)
}

// Rotate gives a grant a new token. Its earlier ones work for overlap more; signed-in clients go on.
func (g Grants) Rotate(ctx context.Context, serverRef, id string, overlap time.Duration) (IssuedGrant, error) {
	token, hash := secret.GrantToken.New()
	grant, err := changeIn(ctx, g.org, ConnectAgents, "grant.rotate", serverRef, func(tx *store.Tx, server store.Server) (done edit[store.Grant], _ error) {
		before, err := g.findToChange(ctx, tx, server, id)
		switch {
		case err != nil:
			return done, err
		case overlap < 0 || overlap > maxOverlap:
			return done, errOverlap
		case before.Status == "revoked" || before.Status == "expired":
			return done, refuse(Conflict, "The grant is %s, so a new token would not work.", before.Status)
		}
		if err := errors.Join(tx.RetireTokens(ctx, before.ID, overlap), tx.CreateToken(ctx, before.ID, hash[:], g.org.Who.User.ID)); err != nil {
			return done, err
		}
		after, err := g.find(ctx, tx, server, id)
		return edit[store.Grant]{before.ID, before.Name, &before, &after}, err
	})
	return withToken(grant, token), err
}

// ServerChoice is one server of [Grants.ConnectAgent].
type ServerChoice struct {
	Server   string     `json:"server" doc:"Its id or slug"`
	PolicyID *uuid.UUID `json:"policy_id,omitempty" format:"uuid" doc:"By default, that of the opening that fits the agent's owner"`
}

// ConnectedAgent is an agent's new grants, with one configuration that holds them all.
type ConnectedAgent struct {
	Agent   store.Agent   `json:"agent"`
	Grants  []IssuedGrant `json:"grants"`
	Setups  []Setup       `json:"setups" doc:"Configuration to paste, with every token in it"`
	Clients []ClientSetup `json:"clients" doc:"The setups of a list of clients that never grows"`
}

// ConnectAgent gives an agent a grant on each of several servers, or on none if one is refused.
func (g Grants) ConnectAgent(ctx context.Context, name string, choices []ServerChoice, expiresAt *time.Time) (ConnectedAgent, error) {
	var out ConnectedAgent
	var reach []ProxyAccess
	agent, err := change(ctx, g.org, ConnectAgents, "agent.connect", func(tx *store.Tx) (done edit[store.Agent], _ error) {
		if len(choices) == 0 || len(choices) > maxServersAtOnce {
			return done, invalid("servers", "Choose from 1 to %d servers.", maxServersAtOnce)
		}
		owner, err := g.ownerOfConnected(ctx, tx, name)
		if err != nil {
			return done, err
		}
		for _, choice := range choices {
			grant, err := g.addForChoice(ctx, tx, choice, owner, GrantInput{Name: &name, ExpiresAt: Update[time.Time]{true, expiresAt}})
			if err != nil {
				return done, err
			}
			if slices.ContainsFunc(reach, func(other ProxyAccess) bool { return other.Name == grant.ServerSlug }) {
				return done, invalid("servers", "%s is listed twice.", grant.ServerName)
			}
			out.Grants, reach = append(out.Grants, grant), append(reach, ProxyAccess{grant.ServerSlug, grant.ProxyURL, grant.Token})
		}
		agent, err := tx.Agent(ctx, out.Grants[0].AgentID)
		return edit[store.Agent]{id: agent.ID, name: agent.Name, after: &agent}, err
	})
	if err != nil {
		return ConnectedAgent{}, err
	}
	out.Agent, out.Setups = agent, Setups(reach)
	out.Clients = forFixedClients(out.Setups)
	return out, nil
}

// ownerOfConnected says whose agent is being connected: the person's own, unless an admin names one
// that the organisation has, and they do not.
func (g Grants) ownerOfConnected(ctx context.Context, tx *store.Tx, typed string) (*uuid.UUID, error) {
	name, err := cleanName("name", typed)
	if err != nil || !g.org.Can(ManageGrants) {
		return g.org.self(), err
	}
	for _, owner := range []*uuid.UUID{g.org.self(), nil} {
		if _, err := tx.AgentNamed(ctx, owner, name); !errors.Is(err, store.ErrNotFound) {
			return owner, err
		}
	}
	return g.org.self(), nil
}

func (g Grants) addForChoice(ctx context.Context, tx *store.Tx, choice ServerChoice, owner *uuid.UUID, in GrantInput) (IssuedGrant, error) {
	server, err := g.org.Servers.find(ctx, tx, choice.Server)
	if errors.Is(err, store.ErrNotFound) {
		return IssuedGrant{}, &Error{Kind: NotFound, Field: "servers", Message: "One of the servers does not exist, or is not open to you."}
	} else if err != nil {
		return IssuedGrant{}, err
	}
	if choice.PolicyID == nil && owner == nil {
		openings, err := loadOpenings(ctx, tx, server.ID)
		general := generalOpening(server.ID, openings)
		if general == nil {
			return IssuedGrant{}, cmp.Or(err, errChoosePolicy(server))
		}
		choice.PolicyID = &general.PolicyID
	}
	in.PolicyID = Update[uuid.UUID]{choice.PolicyID != nil, choice.PolicyID}
	token, hash := secret.GrantToken.New()
	done, err := g.add(ctx, tx, server, in, owner, hash)
	if err != nil {
		return IssuedGrant{}, err
	}
	issued := IssuedGrant{Grant: *done.after, Token: token}
	issued.ExpiresAt = sooner(issued.ExpiresAt, issued.TokenExpiresAt)
	return issued, logChange(ctx, tx, g.org.Who, "grant.create", done)
}
