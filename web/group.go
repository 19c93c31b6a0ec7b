package web

import (
	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
)

var groupSources = map[store.GroupSource]string{store.GroupManual: "By hand", store.GroupSignOn: "Sign-on", store.GroupSCIM: "Directory"}

func allGroups(r *request) ([]store.Group, error) {
	return store.All(func(page store.Page) (store.List[store.Group], error) { return r.org.Groups.List(r.Context(), page) })
}

func groupsPage(r *request) error {
	groups, err := r.org.Groups.List(r.Context(), r.listPage())
	if err != nil {
		return err
	}
	return r.render(groupsView(r, groups))
}

func createGroup(r *request) error {
	group, err := r.org.Groups.Create(r.Context(), control.GroupInput{Name: new(r.PostFormValue("name")), Roles: new(r.tickedRoles(nil)), ExternalID: r.PostFormValue("external_id")})
	return r.redirectOnSuccess(err, r.orgURL("groups", group.Slug), "Group created.")
}

func groupPage(r *request) error {
	group, err := r.org.Groups.Get(r.Context(), r.PathValue("group"))
	if err != nil {
		return err
	}
	members, err := r.org.Groups.Members(r.Context(), r.PathValue("group"), r.listPage())
	if err != nil {
		return err
	}
	return r.render(groupView(r, group, members))
}

// changeGroup serves both of the page's forms, so that each can be shown again with its error.
func changeGroup(r *request) error {
	ctx, ref := r.Context(), r.PathValue("group")
	if r.PostForm.Has("email") {
		member, err := r.org.Members.WithEmail(ctx, r.PostFormValue("email"))
		if err == nil {
			err = r.org.Groups.AddMember(ctx, ref, member.ID.String())
		}
		return r.redirectOnSuccess(err, r.URL.Path, "Added to the group. Their grants have followed.")
	}
	group, err := r.org.Groups.Get(ctx, ref)
	if err != nil {
		return err
	}
	in := control.GroupInput{Roles: new(r.tickedRoles(group.Roles))}
	if r.PostForm.Has("name") {
		in.Name = r.changed("name")
	}
	_, err = r.org.Groups.Update(ctx, ref, in)
	return r.redirectOnSuccess(err, r.URL.Path, "Group saved.")
}

func deleteGroup(r *request) error {
	return r.redirectOnSuccess(r.org.Groups.Delete(r.Context(), r.PathValue("group")), r.orgURL("groups"), "Group deleted.")
}
