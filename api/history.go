package api

import (
	"context"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
)

type rollback struct {
	Version int `json:"version" minimum:"1" doc:"The version to save again as the next one"`
}

// VersionPair is the query of a comparison.
type VersionPair struct {
	From int `query:"from" minimum:"1" doc:"By default, the version before to"`
	To   int `query:"to" minimum:"1" doc:"By default, the current version"`
}

func historyRoutes(rs routes) {
	handle(rs, get(policyPath+"/versions", "List policy versions"), func(ctx context.Context, in *struct {
		InPolicy
		Paging
	}) (store.List[store.PolicyRevision], error) {
		return org(ctx).Policies.History(ctx, in.Server, in.Policy, in.page())
	})
	handle(rs, get(policyPath+"/versions/{version}", "Get a policy version"), func(ctx context.Context, in *struct {
		InPolicy
		Version int `path:"version"`
	}) (store.PolicyVersion, error) {
		return org(ctx).Policies.Version(ctx, in.Server, in.Policy, in.Version)
	})
	handle(rs, get(policyPath+"/diff", "Compare policy versions"), func(ctx context.Context, in *struct {
		InPolicy
		VersionPair
	}) (control.PolicyDiff, error) {
		return org(ctx).Policies.Diff(ctx, in.Server, in.Policy, in.From, in.To)
	})
	register(rs, post(policyPath+"/rollback", "Roll back a policy"), func(ctx context.Context, in *struct {
		InPolicy
		IfMatch string `header:"If-Match" doc:"Roll back only if this is still the current version"`
		Body    rollback
	}) (*versioned[control.SavedPolicy], error) {
		current, err := matchedVersion(in.IfMatch)
		if err != nil {
			return nil, err
		}
		saved, err := org(ctx).Policies.RollBack(ctx, in.Server, in.Policy, in.Body.Version, current)
		return withVersion(saved, saved.Version), err
	})
}
