package api

import (
	"context"

	"github.com/toolgate/toolgate/internal/control"
)

type openingEdit struct {
	PolicyID string `json:"policy_id" format:"uuid" doc:"The policy of every member whom no earlier opening fits"`
}

func openingRoutes(rs routes) {
	handle(rs, get(serverPath+"/openings", "List openings"), func(ctx context.Context, in *InServer) (control.OpeningList, error) {
		return org(ctx).Openings.List(ctx, in.Server)
	})
	handle(rs, put(serverPath+"/openings", "Set openings"), func(ctx context.Context, in *struct {
		InServer
		Body control.OpeningList
	}) (control.OpeningList, error) {
		return org(ctx).Openings.Replace(ctx, in.Server, in.Body.Items)
	})
	handleDelete(rs, serverPath+"/policy-choices/{user_id}", "Undo the choice of a policy for a member", func(ctx context.Context, in *struct {
		InServer
		User string `path:"user_id"`
	}) error {
		return org(ctx).Openings.ForgetChoice(ctx, in.Server, in.User)
	})

	const path = serverPath + "/opening"
	handle(rs, get(path, "Get the opening of a server"), func(ctx context.Context, in *InServer) (control.CheckedOpening, error) {
		return org(ctx).Openings.Get(ctx, in.Server)
	})
	handle(rs, put(path, "Open a server to members"), func(ctx context.Context, in *struct {
		InServer
		Body openingEdit
	}) (control.CheckedOpening, error) {
		return org(ctx).Openings.Open(ctx, in.Server, in.Body.PolicyID)
	})
	handleDelete(rs, path, "Close a server to members", func(ctx context.Context, in *InServer) error {
		return org(ctx).Openings.Close(ctx, in.Server)
	})
}
