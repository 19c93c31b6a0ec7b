package control

import (
	"context"
	"io"
	"slices"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
)

// AccessReview says who can call what.
type AccessReview struct{ org *Org }

// AccessQuery narrows the review. A zero field matches all.
type AccessQuery struct {
	UserID uuid.UUID
	// Server is an id or a slug.
	Server, Tool string
	Category     policy.Category
}

// ToolAccess is how one agent's, or one person's, calls of a tool can fare.
type ToolAccess struct {
	UserID      *uuid.UUID      `json:"user_id" doc:"Null for an agent of the organisation's"`
	UserEmail   string          `json:"user_email"`
	AgentID     *uuid.UUID      `json:"agent_id" doc:"Null for a person who has no agent on the server, and could connect one"`
	AgentName   string          `json:"agent_name"`
	ServerID    uuid.UUID       `json:"server_id"`
	ServerSlug  string          `json:"server_slug"`
	Tool        string          `json:"tool"`
	Category    policy.Category `json:"category" doc:"Empty for a tool that has not been accepted"`
	Access      string          `json:"access" enum:"allowed,conditional,approval"`
	Rule        string          `json:"rule" doc:"JSON pointer into the guardrail or, with none, the policy. Empty for a guardrail's outside check"`
	PolicyID    *uuid.UUID      `json:"policy_id" doc:"The grant's policy"`
	GuardrailID *uuid.UUID      `json:"guardrail_id,omitempty" doc:"Set if a guardrail is stricter than the policy"`
	Guardrail   string          `json:"guardrail,omitempty" doc:"Its name"`
}

// List leaves out what is denied. Its order is by server, owner's address, agent and tool. A page that
// has used up its work ends early, perhaps with no items, and has a cursor.
func (a AccessReview) List(ctx context.Context, query AccessQuery, page store.Page) (none store.List[ToolAccess], _ error) {
	scan := accessScan{query: query, size: page.Size(), user: a.org.ownerFilter(), items: []ToolAccess{}}
	servers, err := read(ctx, a.org, ViewOwn, func(tx *store.Tx) ([]uuid.UUID, error) {
		if query.Category != "" && !slices.Contains(Categories, query.Category) {
			return nil, invalid("category", "The category must be read, write, execute, destructive, financial or other.")
		}
		if err := page.ReadCursor(&scan.at); err != nil {
			return nil, err
		}
		if query.Server == "" {
			return tx.ServersToReview(ctx, scan.at.Server, query.Tool, a.org.ownerFilter())
		}
		server, err := a.org.Servers.find(ctx, tx, query.Server)
		return []uuid.UUID{server.ID}, err
	})
	if err != nil {
		return none, err
	}
	if query.UserID != uuid.Nil {
		if scan.user = &query.UserID; !a.org.canSee(scan.user) {
			servers = nil
		}
	}
	for _, server := range servers {
		if scan.at.Server != server {
			scan.at = accessCursor{Server: server}
		}
		for done := false; !done; {
			if scan.full || scan.steps > maxPageSteps {
				cursor, err := store.CursorAt(scan.at)
				return store.List[ToolAccess]{Items: scan.items, NextCursor: cursor}, err
			}
			done, err = compute(ctx, a.org, ViewOwn, func(tx *store.Tx) (computation[bool], error) { return scan.loadBatch(ctx, tx) })
			if err != nil {
				return none, err
			}
		}
	}
	return store.List[ToolAccess]{Items: scan.items}, nil
}

const accessHeading = "user_id,user_email,agent_id,server_id,tool,category,access,rule,agent_name,server_slug,policy_id,guardrail_id,guardrail\n"

// Export gives all that matches as CSV.
func (a AccessReview) Export(ctx context.Context, query AccessQuery) (Export, error) {
	list := func(page store.Page) (store.List[ToolAccess], error) { return a.List(ctx, query, page) }
	return startExport(a.org, Export{Filename: "access.csv", ContentType: csvType}, accessHeading, list, func(w io.Writer, rows []ToolAccess) error {
		return writeCells(w, mapSlice(rows, func(row ToolAccess) []string {
			return []string{
				idCell(row.UserID), row.UserEmail, idCell(row.AgentID), row.ServerID.String(), row.Tool, string(row.Category), row.Access, row.Rule,
				row.AgentName, row.ServerSlug, idCell(row.PolicyID), idCell(row.GuardrailID), row.Guardrail,
			}
		}))
	})
}
