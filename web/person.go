package web

import (
	"slices"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
	"github.com/toolgate/toolgate/web/ui"
)

const recentCalls = 10

// person is all that the page for one member shows.
type person struct {
	store.Member
	groups  []store.Group
	servers []store.OpenServer
	agents  store.List[store.Agent]
	calls   store.List[store.Decision]
	// These are for an admin.
	holdings    store.Holdings
	accounts    []store.PersonalAccount
	otherGroups []ui.Option
}

func groupsOf(r *request, user string) ([]store.Group, error) {
	return store.All(func(page store.Page) (store.List[store.Group], error) {
		return r.org.Members.Groups(r.Context(), user, page)
	})
}

func serversOpenTo(r *request, user string) ([]store.OpenServer, error) {
	return store.All(func(page store.Page) (store.List[store.OpenServer], error) {
		return r.org.Members.Servers(r.Context(), user, page)
	})
}

func personPage(r *request) (err error) {
	ctx, user := r.Context(), r.PathValue("user")
	var p person
	if p.Member, err = r.org.Members.Get(ctx, user); err != nil {
		return err
	}
	if p.groups, err = groupsOf(r, user); err != nil {
		return err
	}
	if p.servers, err = serversOpenTo(r, user); err != nil {
		return err
	}
	if p.agents, err = r.org.Agents.List(ctx, &p.ID, r.listPage()); err != nil {
		return err
	}
	var query control.DecisionQuery
	query.UserID = p.ID
	if p.calls, err = r.org.Decisions.List(ctx, query, store.Page{Limit: recentCalls}); err != nil {
		return err
	}
	if !r.can(control.ManageOrg) {
		return r.render(personView(r, p))
	}
	if p.holdings, err = r.org.Members.Holdings(ctx, user); err != nil {
		return err
	}
	if p.accounts, err = accountsOf(ctx, r.org, p.ID); err != nil {
		return err
	}
	groups, err := allGroups(r)
	if err != nil {
		return err
	}
	for _, group := range groups {
		if group.Source == store.GroupManual && !slices.ContainsFunc(p.groups, func(in store.Group) bool { return in.ID == group.ID }) {
			p.otherGroups = append(p.otherGroups, ui.Option{Value: group.ID.String(), Label: group.Name})
		}
	}
	return r.render(personView(r, p))
}

// changeRoles asks first if the change would end anything.
func changeRoles(r *request) error {
	ctx, user := r.Context(), r.PathValue("user")
	member, err := r.org.Members.Get(ctx, user)
	if err != nil {
		return err
	}
	own := r.tickedRoles(member.OwnRoles)
	if r.can(control.ManageOrg) && slices.Equal(own, member.OwnRoles) {
		return r.redirect(r.URL.Path, "Nothing was changed.")
	}
	if r.can(control.ManageOrg) && !r.PostForm.Has("confirmed") {
		if ends, err := whatRolesEnd(r, member, own); err != nil {
			return err
		} else if ends != "" {
			return r.render(confirmRolesView(r, member, own, ends))
		}
	}
	_, err = r.org.Members.Update(ctx, user, control.MemberInput{Roles: &own})
	return r.redirectOnSuccess(err, r.URL.Path, "Roles changed.")
}

func whatRolesEnd(r *request, member store.Member, own []store.Role) (string, error) {
	groups, err := groupsOf(r, member.ID.String())
	if err != nil {
		return "", err
	}
	for _, group := range groups {
		if slices.Contains(member.Groups, group.Slug) {
			own = store.SortedRoles(own, group.Roles)
		}
	}
	held, err := r.org.Members.Holdings(r.Context(), member.ID.String())
	return whatEnds(held, member.Roles, own), err
}

func setActive(r *request) error {
	active := r.PostFormValue("active") == "true"
	member, err := r.org.Members.Update(r.Context(), r.PathValue("user"), control.MemberInput{Active: &active})
	if active {
		return r.redirectOnSuccess(err, r.personURL(member.ID), "Reactivated. They can sign in, and connect their agents afresh.")
	}
	return r.redirectOnSuccess(err, r.personURL(member.ID), "All their access has ended.")
}

func changePersonsGroups(r *request) error {
	user, group := r.PathValue("user"), r.PostFormValue("group")
	back := r.cameFrom(r.orgURL("members", user))
	if r.PostFormValue("intent") == "remove" {
		return r.redirectOnSuccess(r.org.Groups.RemoveMember(r.Context(), group, user), back, "Taken out of the group. Their grants have followed.")
	}
	return r.redirectOnSuccess(r.org.Groups.AddMember(r.Context(), group, user), back, "Added to the group. Their grants have followed.")
}

func followOpening(r *request) error {
	err := r.org.Openings.ForgetChoice(r.Context(), r.server.Slug, r.PathValue("user"))
	return r.redirectOnSuccess(err, r.orgURL("members", r.PathValue("user")), "Their grants on "+r.server.Name+" follow its openings again.")
}
