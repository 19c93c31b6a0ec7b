package web

import (
	"slices"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/web/ui"
)

// onePerson is the choice, beside groups and every member, that asks for an address.
const onePerson = "person"

var errOpeningGone = &control.Error{Kind: control.Conflict, Message: "Someone has removed that opening meanwhile. Here they are as they stand."}

func openingsPage(r *request) error {
	policies, err := savedPolicyOptions(r, r.server.Slug)
	if err != nil {
		return err
	}
	openings, err := r.org.Openings.List(r.Context(), r.server.Slug)
	if err != nil {
		return err
	}
	groups, err := allGroups(r)
	if err != nil {
		return err
	}
	var audiences []ui.Option
	if control.IndexOfOpening(openings.Items, uuid.Nil) < 0 {
		audiences = append(audiences, ui.Option{Label: "Every member"})
	}
	for _, group := range groups {
		if control.IndexOfOpening(openings.Items, group.ID) < 0 {
			audiences = append(audiences, ui.Option{Value: group.ID.String(), Label: "The group " + group.Name})
		}
	}
	return r.render(openingsView(r, openings, append(audiences, ui.Option{Value: onePerson, Label: "One person"}), policies))
}

// changeOpenings changes one opening among those that are there now, which another tab may have changed.
func changeOpenings(r *request) error {
	intent := r.PostFormValue("intent")
	who, _ := uuid.Parse(r.PostFormValue("who")) // every member has no id
	policy, err := uuid.Parse(r.PostFormValue("policy"))
	switch {
	case intent == "" && r.changed("policy") == nil:
		return r.redirect(r.URL.Path, "Nothing was changed.")
	case err != nil && (intent == "" || intent == "add"):
		return invalid("Choose a policy.")
	case intent == "add":
		return addOpening(r, who, policy)
	}
	err = r.org.Openings.Edit(r.Context(), r.server.Slug, func(items []control.OpeningItem) ([]control.OpeningItem, error) {
		i := control.IndexOfOpening(items, who)
		switch {
		case i < 0:
			return nil, errOpeningGone
		case intent == "remove":
			return slices.Delete(items, i, i+1), nil
		case intent == "":
			items[i].PolicyID = policy
		case i > 0:
			items[i-1], items[i] = items[i], items[i-1]
		}
		return items, nil
	})
	return r.redirectOnSuccess(err, r.URL.Path, "Saved. People's grants have followed.")
}

func addOpening(r *request, group, policy uuid.UUID) error {
	item, email := control.OpeningItem{PolicyID: policy}, r.PostFormValue("email")
	switch forPerson := r.PostFormValue("who") == onePerson; {
	case forPerson != (email != ""):
		return invalid(`To open the server to one person, choose "One person" and give their address. Otherwise leave the address empty.`)
	case forPerson:
		member, err := r.org.Members.WithEmail(r.Context(), email)
		if err != nil {
			return err
		}
		item.UserID = &member.ID
	case group != uuid.Nil:
		item.GroupID = &group
	}
	err := r.org.Openings.Edit(r.Context(), r.server.Slug, func(items []control.OpeningItem) ([]control.OpeningItem, error) {
		if i := control.IndexOfOpening(items, item.For()); i >= 0 {
			return nil, &control.Error{Kind: control.Conflict, Message: items[i].Label() + " has an opening already. Change its policy in the list."}
		}
		return control.WithOpening(items, item), nil
	})
	return r.redirectOnSuccess(err, r.URL.Path, "Opened. People's grants have followed.")
}
