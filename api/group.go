package api

import (
	"context"
	"net/http"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
)

const groupPath = orgPath + "/groups/{group_id}"

// InGroup is the path of a group.
type InGroup struct {
	InOrg
	Group string `path:"group_id" doc:"Its id or slug"`
}

type inGroupMember struct {
	InGroup
	User string `path:"user_id"`
}

type newGroup struct {
	Name       string       `json:"name"`
	Roles      []store.Role `json:"roles,omitempty" doc:"Its members hold these beside their own"`
	ExternalID string       `json:"external_id,omitempty" doc:"With one, people join it by signing on with this value among their groups"`
}

type groupEdit struct {
	Name  *string       `json:"name,omitempty"`
	Roles *[]store.Role `json:"roles,omitempty"`
}

func groupRoutes(rs routes) {
	handle(rs, get(orgPath+"/groups", "List groups"), func(ctx context.Context, in *OrgList) (store.List[store.Group], error) {
		return org(ctx).Groups.List(ctx, in.page())
	})
	handle(rs, create(orgPath+"/groups", "Create a group"), func(ctx context.Context, in *struct {
		InOrg
		Body newGroup
	}) (store.Group, error) {
		return org(ctx).Groups.Create(ctx, control.GroupInput{Name: &in.Body.Name, Roles: &in.Body.Roles, ExternalID: in.Body.ExternalID})
	})
	handle(rs, get(groupPath, "Get a group"), func(ctx context.Context, in *InGroup) (store.Group, error) {
		return org(ctx).Groups.Get(ctx, in.Group)
	})
	handle(rs, patch(groupPath, "Update a group"), func(ctx context.Context, in *struct {
		InGroup
		Body groupEdit
	}) (store.Group, error) {
		return org(ctx).Groups.Update(ctx, in.Group, control.GroupInput{Name: in.Body.Name, Roles: in.Body.Roles})
	})
	handleDelete(rs, groupPath, "Delete a group", func(ctx context.Context, in *InGroup) error {
		return org(ctx).Groups.Delete(ctx, in.Group)
	})
	handle(rs, get(groupPath+"/members", "List members of a group"), func(ctx context.Context, in *struct {
		InGroup
		Paging
	}) (store.List[store.Member], error) {
		return org(ctx).Groups.Members(ctx, in.Group, in.page())
	})
	const memberPath = groupPath + "/members/{user_id}"
	register(rs, route{http.MethodPut, memberPath, http.StatusNoContent, "Add a member to a group"}, func(ctx context.Context, in *inGroupMember) (*struct{}, error) {
		return nil, org(ctx).Groups.AddMember(ctx, in.Group, in.User)
	})
	handleDelete(rs, memberPath, "Remove a member from a group", func(ctx context.Context, in *inGroupMember) error {
		return org(ctx).Groups.RemoveMember(ctx, in.Group, in.User)
	})
}
