package api

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
)

const trustPath = orgPath + "/trusts/{trust_id}"

// InTrust is the path of a trust.
type InTrust struct {
	InOrg
	Trust string `path:"trust_id"`
}

type newTrust struct {
	Name      string            `json:"name"`
	Issuer    string            `json:"issuer" doc:"The iss of the workload's tokens: https, except on loopback"`
	Audience  string            `json:"audience"`
	Claims    map[string]string `json:"claims" doc:"The glob that each claim must match. One must pin an owner or a namespace"`
	AgentID   uuid.UUID         `json:"agent_id" format:"uuid" doc:"One of the organisation's own agents"`
	ExpiresAt *time.Time        `json:"expires_at,omitempty" doc:"By default never, or when the API key that makes it expires"`
}

type trustChange struct {
	Name      *string             `json:"name,omitempty"`
	Issuer    *string             `json:"issuer,omitempty"`
	Audience  *string             `json:"audience,omitempty"`
	Claims    map[string]string   `json:"claims,omitempty" doc:"Replaces them all"`
	AgentID   *uuid.UUID          `json:"agent_id,omitempty" format:"uuid"`
	ExpiresAt nullable[time.Time] `json:"expires_at,omitzero" required:"false"`
}

func trustRoutes(rs routes) {
	handle(rs, get(orgPath+"/trusts", "List trusts"), func(ctx context.Context, in *OrgList) (store.List[store.Trust], error) {
		return org(ctx).Trusts.List(ctx, in.page())
	})
	handle(rs, create(orgPath+"/trusts", "Create a trust"), func(ctx context.Context, in *struct {
		InOrg
		Body newTrust
	}) (store.Trust, error) {
		b := in.Body
		return org(ctx).Trusts.Create(ctx, control.TrustInput{
			Name: &b.Name, Issuer: &b.Issuer, Audience: &b.Audience, Claims: b.Claims, AgentID: &b.AgentID,
			ExpiresAt: control.Update[time.Time]{Set: b.ExpiresAt != nil, Value: b.ExpiresAt},
		})
	})
	handle(rs, get(trustPath, "Get a trust"), func(ctx context.Context, in *InTrust) (store.Trust, error) {
		return org(ctx).Trusts.Get(ctx, in.Trust)
	})
	handle(rs, patch(trustPath, "Update a trust"), func(ctx context.Context, in *struct {
		InTrust
		Body trustChange
	}) (store.Trust, error) {
		b := in.Body
		return org(ctx).Trusts.Update(ctx, in.Trust, control.TrustInput{
			Name: b.Name, Issuer: b.Issuer, Audience: b.Audience, Claims: b.Claims, AgentID: b.AgentID, ExpiresAt: b.ExpiresAt.update,
		})
	})
	handleDelete(rs, trustPath, "Delete a trust", func(ctx context.Context, in *InTrust) error { return org(ctx).Trusts.Delete(ctx, in.Trust) })
}
