package api

import (
	"cmp"
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
)

// CallFilters say whose calls are wanted, and from when.
type CallFilters struct {
	ServerID string    `query:"server_id" doc:"An id or a slug"`
	Server   string    `query:"server" doc:"Short for server_id"`
	AgentID  uuid.UUID `query:"agent_id"`
	Agent    uuid.UUID `query:"agent" doc:"Short for agent_id"`
	GrantID  uuid.UUID `query:"grant_id"`
	Grant    uuid.UUID `query:"grant" doc:"Short for grant_id"`
	UserID   uuid.UUID `query:"user_id" doc:"The person whose agents called"`
	Tool     string    `query:"tool"`
	Since    time.Time `query:"since"`
	Until    time.Time `query:"until"`
}

func (f CallFilters) query() control.DecisionQuery {
	return control.DecisionQuery{Server: cmp.Or(f.ServerID, f.Server), DecisionFilter: store.DecisionFilter{
		AgentID: cmp.Or(f.AgentID, f.Agent), GrantID: cmp.Or(f.GrantID, f.Grant), UserID: f.UserID, Tool: f.Tool, Since: f.Since, Until: f.Until,
	}}
}

// DecisionFilters narrow the decision log.
type DecisionFilters struct {
	CallFilters
	Decision string `query:"decision" enum:"allow,deny,approval"`
	Code     string `query:"code"`
	Outcome  string `query:"outcome"`
	Held     bool   `query:"held" doc:"Only calls that waited for approval, whatever the answer"`
}

func (f DecisionFilters) query() control.DecisionQuery {
	query := f.CallFilters.query()
	query.Decision, query.Code, query.Outcome, query.Held = f.Decision, f.Code, f.Outcome, f.Held
	return query
}

func decisionRoutes(rs routes) {
	handle(rs, get(orgPath+"/decisions", "List decisions"), func(ctx context.Context, in *struct {
		InOrg
		DecisionFilters
		Paging
	}) (store.List[store.Decision], error) {
		return org(ctx).Decisions.List(ctx, in.query(), in.page())
	})
	register(rs, get(orgPath+"/decisions/export", "Export decisions"), rs.exportDecisions)
	handle(rs, get(orgPath+"/usage", "Get usage by hour"), func(ctx context.Context, in *struct {
		InOrg
		CallFilters
	}) (store.Activity, error) {
		return org(ctx).Decisions.Activity(ctx, in.query())
	})
	handle(rs, get(orgPath+"/decisions/{decision_id}", "Get a decision"), func(ctx context.Context, in *struct {
		InOrg
		Decision string `path:"decision_id" doc:"The id that a denied agent is given"`
	}) (store.Decision, error) {
		return org(ctx).Decisions.Get(ctx, in.Decision)
	})
}
