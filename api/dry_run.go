package api

import (
	"context"
	"encoding/json"

	"github.com/toolgate/toolgate/internal/control"
)

type checkRequest struct {
	PolicyID string   `json:"policy_id,omitempty" doc:"The policy that the document would replace"`
	Document document `json:"document"`
}

// DryRunInput is a call to try.
type DryRunInput struct {
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments,omitempty" doc:"An object"`
	GrantID   string          `json:"grant_id,omitempty" doc:"The caller, for pauses and for conditions on the grant. It need not be under this policy"`
	Document  document        `json:"document,omitempty"`
	Marks     []string        `json:"marks,omitempty" doc:"The marks that the agent is taken to have. Its real ones do not count"`
}

func dryRunRoutes(rs routes) {
	handle(rs, post(serverPath+"/policies/check", "Check a policy"), func(ctx context.Context, in *struct {
		InServer
		Body checkRequest
	}) (control.PolicyCheck, error) {
		return org(ctx).Policies.Check(ctx, in.Server, in.Body.PolicyID, in.Body.Document)
	})
	handle(rs, post(policyPath+"/evaluate", "Evaluate a call"), func(ctx context.Context, in *struct {
		InPolicy
		Body DryRunInput
	}) (control.DryRunReport, error) {
		return org(ctx).Policies.DryRun(ctx, in.Server, in.Policy, in.Body.call())
	})
}

func (in DryRunInput) call() control.DryRun {
	return control.DryRun{Tool: in.Tool, Arguments: in.Arguments, Grant: in.GrantID, Source: in.Document, Marks: in.Marks}
}
