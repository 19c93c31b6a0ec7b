package demo

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/devdb"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

const (
	guardrailName = "Ask before moving money"
	// by_owner lets the demo's one person approve the calls of a client that they signed in to, too.
	guardrailDocument = `{
  "version": "1",
  "default": "allow",
  "categories": {
    "financial": {"action": "require_approval", "approval": {"wait": 300, "by_owner": true}}
  }
}`
)

// awaitUpgrade gives a run of an earlier release, which counts as live for some seconds after it
// stops, time to lapse. If it is still there, what needs this release says so.
func awaitUpgrade(ctx context.Context, org *control.Org, db *store.DB) error {
	for range 30 {
		live, err := store.InTx(ctx, db, org.ID, func(tx *store.Tx) (bool, error) { return tx.OutdatedNodeIsLive(ctx) })
		if err != nil || !live {
			return err
		}
		time.Sleep(500 * time.Millisecond)
	}
	return nil
}

func addGuardrail(ctx context.Context, org *control.Org) error {
	guardrails, err := store.All(func(page store.Page) (store.List[control.Guardrail], error) { return org.Guardrails.List(ctx, page) })
	if err != nil || slices.ContainsFunc(guardrails, func(g control.Guardrail) bool { return g.Name == guardrailName }) {
		return err
	}
	_, err = org.Guardrails.Documents().Create(ctx, "", control.PolicyInput{Name: guardrailName, Source: []byte(guardrailDocument)})
	return err
}

// addGrant gives the agent a grant on a server, unless it has one.
func addGrant(ctx context.Context, org *control.Org, agentID uuid.UUID, s sample) error {
	grants, err := store.All(func(page store.Page) (store.List[store.Grant], error) {
		return org.Grants.ListForAgent(ctx, agentID.String(), page)
	})
	if err != nil || slices.ContainsFunc(grants, func(g store.Grant) bool {
		return g.ServerSlug == s.slug && (g.Status == "active" || g.Status == "paused")
	}) {
		return err
	}
	agent, err := org.Agents.Get(ctx, agentID.String())
	if err != nil {
		return err
	}
	_, err = s.grant(ctx, org, agent.Name)
	return err
}

// agentToken returns the last run's token for the organisation's URL while it works, or else a new one.
func agentToken(ctx context.Context, org *control.Org, db *store.DB, agentID uuid.UUID, folder *devdb.Folder) (string, error) {
	const file = "demo-agent"
	token, err := folder.Secret(file, func() string { return "none" })
	if err != nil {
		return "", err
	}
	hash, _ := secret.AgentToken.Hash(token) // that of a malformed token matches none
	old, err := store.InTx(ctx, db, org.ID, func(tx *store.Tx) (store.AgentAccess, error) { return tx.AgentByToken(ctx, hash[:]) })
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return "", err
	}
	if err == nil && old.AgentID == agentID && old.TokenExpiresAt == nil {
		return token, nil
	}
	// The overlap spares a token that was issued in the dashboard.
	issued, err := org.Agents.IssueToken(ctx, agentID.String(), nil, 30*24*time.Hour)
	if err != nil {
		return "", err
	}
	return issued.Token, folder.SetSecret(file, issued.Token)
}
