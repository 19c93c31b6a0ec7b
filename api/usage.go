package api

import (
	"context"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
)

type counterChoice struct {
	Counter       string       `json:"counter"`
	Scope         policy.Scope `json:"scope,omitempty" doc:"This, window_seconds and reset choose between counts of one name"`
	WindowSeconds int64        `json:"window_seconds,omitempty"`
	Reset         string       `json:"reset,omitempty" enum:"rolling,calendar"`
	GuardrailID   uuid.UUID    `json:"guardrail_id,omitempty" format:"uuid" doc:"For a count of a guardrail's"`
}

func usageRoutes(rs routes) {
	handle(rs, get(orgPath+"/limits", "List limits close to their cap"), func(ctx context.Context, _ *InOrg) (store.List[control.NearLimit], error) {
		near, err := org(ctx).Counters.NearLimits(ctx)
		return store.List[control.NearLimit]{Items: near}, err
	})
	handle(rs, get(policyPath+"/usage", "List policy usage"), func(ctx context.Context, in *struct {
		InPolicy
		Paging
	}) (store.List[control.Usage], error) {
		return org(ctx).Counters.PolicyUsage(ctx, in.Server, in.Policy, in.page())
	})
	handle(rs, get(grantPath+"/usage", "List grant usage"), func(ctx context.Context, in *InGrant) (store.List[control.Usage], error) {
		return org(ctx).Counters.GrantUsage(ctx, in.Server, in.Grant)
	})
	handle(rs, post(grantPath+"/usage/reset", "Reset a counter"), func(ctx context.Context, in *struct {
		InGrant
		Body counterChoice
	}) (control.Usage, error) {
		return org(ctx).Counters.Reset(ctx, in.Server, in.Grant, control.CounterChoice(in.Body))
	})
}
