package control

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

// AgentToken opens all an agent's grants at the organisation's URL. It cannot be had again.
type AgentToken struct {
	Token     string     `json:"token" doc:"Shown only now"`
	URL       string     `json:"url" doc:"The organisation's URL"`
	ExpiresAt *time.Time `json:"expires_at"`
	Clients   []Setup    `json:"clients" doc:"Configuration to paste, with the token in it"`
}

// URL is where an agent reaches all its servers.
func (o *Org) URL() string {
	return strings.TrimRight(o.service.Config.GatewayURL, "/") + "/mcp/" + o.Slug
}

// Setups configures each well-known client for [Org.URL]. With no token, its person signs in.
func (o *Org) Setups(token string) []Setup { return Setups([]ProxyAccess{{o.Slug, o.URL(), token}}) }

// IssueToken gives an agent a new token, which ends at expiresAt if that is set. Its earlier ones work for
// overlap more; signed-in clients go on.
func (a Agents) IssueToken(ctx context.Context, id string, expiresAt *time.Time, overlap time.Duration) (AgentToken, error) {
	token, hash := secret.AgentToken.New()
	agent, err := change(ctx, a.org, ConnectAgents, "agent.issue_token", func(tx *store.Tx) (done edit[store.Agent], _ error) {
		before, err := a.findToChange(ctx, tx, id)
		switch {
		case err != nil:
			return done, err
		case overlap < 0 || overlap > maxOverlap:
			return done, errOverlap
		case expiresAt != nil && expiresAt.Before(time.Now()):
			return done, invalid("expires_at", "The expiry is in the past.")
		}
		// An earlier release would not end it with its owner's access.
		if err := refuseDuringUpgrade(ctx, tx, "An agent's token"); err != nil {
			return done, err
		}
		if err := errors.Join(tx.RetireTokens(ctx, before.ID, overlap), tx.CreateAgentToken(ctx, before.ID, hash[:], a.org.Who.User.ID, expiresAt)); err != nil {
			return done, err
		}
		after, err := tx.Agent(ctx, before.ID)
		return edit[store.Agent]{before.ID, before.Name, &before, &after}, err
	})
	return AgentToken{token, a.org.URL(), agent.TokenExpiresAt, a.org.Setups(token)}, err
}

// RevokeToken ends an agent's own tokens. Its grants' tokens and its signed-in clients go on.
func (a Agents) RevokeToken(ctx context.Context, id string) error {
	_, err := change(ctx, a.org, ConnectAgents, "agent.revoke_token", func(tx *store.Tx) (done edit[store.Agent], _ error) {
		before, err := a.findToChange(ctx, tx, id)
		if err != nil {
			return done, err
		}
		after := before
		after.TokenIssuedAt, after.TokenExpiresAt = nil, nil
		return edit[store.Agent]{before.ID, before.Name, &before, &after}, tx.RetireTokens(ctx, before.ID, 0)
	})
	return err
}
