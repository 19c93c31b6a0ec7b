package control

import (
	"context"
	"errors"
	"time"

	"github.com/toolgate/toolgate/internal/fair"
	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
)

// Configuration is an organisation's set-up, with no token, credential or query of a server's URL.
type Configuration struct {
	ExportedAt   time.Time          `json:"exported_at"`
	Organisation store.Organisation `json:"organisation"`
	Members      []store.Member     `json:"members"`
	Groups       []store.Group      `json:"groups"`
	Guardrails   []Guardrail        `json:"guardrails"`
	APIKeys      []store.APIKey     `json:"api_keys"`
	Agents       []store.Agent      `json:"agents"`
	Trusts       []store.Trust      `json:"trusts"`
	Webhooks     []store.Webhook    `json:"webhooks"`
	Servers      []ExportedServer   `json:"servers"`
}

// ExportedServer is a server with what hangs on it.
type ExportedServer struct {
	store.Server
	Opening  *GeneralOpening `json:"opening,omitempty"`
	Openings []OpeningItem   `json:"openings"`
	Tools    []ExportedTool  `json:"tools"`
	Policies []store.Policy  `json:"policies"`
	Grants   []store.Grant   `json:"grants"`
}

// ExportedTool is what people have decided about a tool.
type ExportedTool struct {
	Name     string          `json:"name"`
	Accepted []string        `json:"accepted_fingerprints"`
	Category policy.Category `json:"category_override,omitempty"`
	Note     string          `json:"note,omitempty"`
	Paused   bool            `json:"paused"`
}

// Export returns the organisation's configuration.
func (o *Org) Export(ctx context.Context) (Configuration, error) {
	if err := fair.Documents().Acquire(ctx, o.ID, 1); err != nil {
		return Configuration{}, err
	}
	defer fair.Documents().Release(o.ID, 1)
	return read(ctx, o, ManageOrg, func(tx *store.Tx) (Configuration, error) {
		members, membersErr := listAll(ctx, func(ctx context.Context, page store.Page) (store.List[store.Member], error) {
			return tx.Members(ctx, store.MemberFilter{}, page)
		})
		groups, groupsErr := listAll(ctx, func(ctx context.Context, page store.Page) (store.List[store.Group], error) {
			return tx.Groups(ctx, nil, page)
		})
		keys, keysErr := listAll(ctx, tx.APIKeys)
		agents, agentsErr := listAll(ctx, func(ctx context.Context, page store.Page) (store.List[store.Agent], error) {
			return tx.Agents(ctx, nil, page)
		})
		servers, serversErr := listAll(ctx, tx.Servers)
		webhooks, webhooksErr := listAll(ctx, tx.Webhooks)
		trusts, trustsErr := listAll(ctx, tx.Trusts)
		out := Configuration{
			ExportedAt: time.Now(), Organisation: o.Organisation, Members: members, Groups: groups, APIKeys: keys, Agents: agents,
			Trusts: trusts, Webhooks: webhooks, Servers: []ExportedServer{},
		}
		var guardrailsErr error
		out.Guardrails, guardrailsErr = listAll(ctx, func(ctx context.Context, page store.Page) (store.List[Guardrail], error) {
			return o.Guardrails.list(ctx, tx, page)
		})
		for _, server := range servers {
			exported, err := o.exportServer(ctx, tx, server)
			if err != nil {
				return out, err
			}
			out.Servers = append(out.Servers, exported)
		}
		return out, errors.Join(guardrailsErr, membersErr, groupsErr, keysErr, agentsErr, serversErr, webhooksErr, trustsErr)
	})
}

func (o *Org) exportServer(ctx context.Context, tx *store.Tx, server store.Server) (ExportedServer, error) {
	server.ProxyURL = o.Servers.proxyURL(server.Slug)
	policies, policiesErr := listAll(ctx, func(ctx context.Context, page store.Page) (store.List[store.Policy], error) {
		return tx.Policies(ctx, server.ID, page)
	})
	grants, grantsErr := listAll(ctx, func(ctx context.Context, page store.Page) (store.List[store.Grant], error) {
		return o.Grants.listVisible(ctx, tx, store.GrantFilter{ServerID: &server.ID}, page)
	})
	out := ExportedServer{Server: withoutQuery(server), Tools: []ExportedTool{}, Policies: policies, Grants: grants}
	tools, toolsErr := tx.ToolSettings(ctx, server.ID)
	for _, tool := range tools {
		out.Tools = append(out.Tools, ExportedTool{tool.Name, tool.AcceptedFingerprints, tool.Override, tool.OverrideNote, tool.Paused})
	}
	openings, openingsErr := loadOpenings(ctx, tx, server.ID)
	out.Openings, out.Opening = openings, generalOpening(server.ID, openings)
	return out, errors.Join(policiesErr, grantsErr, toolsErr, openingsErr)
}

// listAll is a whole list, which is never null in JSON.
func listAll[T any](ctx context.Context, list func(context.Context, store.Page) (store.List[T], error)) ([]T, error) {
	all, err := store.All(func(page store.Page) (store.List[T], error) { return list(ctx, page) })
	return append([]T{}, all...), err
}
