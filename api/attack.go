package api

import (
	"context"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/risk"
	"github.com/toolgate/toolgate/store"
)

func attackRoutes(rs routes) {
	handle(rs, get("/attacks", "List attack patterns"), func(context.Context, *struct{}) (store.List[risk.AttackPattern], error) {
		return store.List[risk.AttackPattern]{Items: risk.AttackPatterns()}, nil
	})
	handle(rs, get("/attacks/{id}", "Get an attack pattern"), func(_ context.Context, in *struct {
		ID string `path:"id"`
	}) (risk.AttackPattern, error) {
		if pattern, ok := risk.FindAttack(in.ID); ok {
			return pattern, nil
		}
		return risk.AttackPattern{}, &control.Error{Kind: control.NotFound, Message: "There is no such attack pattern."}
	})
}
