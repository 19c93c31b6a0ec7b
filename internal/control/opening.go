package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/store"
)

// Openings manages who may connect their own agents to a server, and under which policy.
type Openings struct{ org *Org }

// OpeningItem is one of a server's openings. With neither id it fits every member.
type OpeningItem struct {
	GroupID    *uuid.UUID `json:"group_id,omitempty" format:"uuid"`
	GroupName  string     `json:"group_name,omitempty" readOnly:"true"`
	UserID     *uuid.UUID `json:"user_id,omitempty" format:"uuid"`
	UserEmail  string     `json:"user_email,omitempty" readOnly:"true"`
	PolicyID   uuid.UUID  `json:"policy_id" format:"uuid"`
	PolicyName string     `json:"policy_name,omitempty" readOnly:"true"`
}

// For returns the id of the group or person that the opening is for, or [uuid.Nil] for every member.
func (o OpeningItem) For() uuid.UUID { return *cmp.Or(o.GroupID, o.UserID, &uuid.UUID{}) }

// Label names whom the opening is for.
func (o OpeningItem) Label() string { return cmp.Or(o.GroupName, o.UserEmail, "Every member") }

// OpeningList is a server's openings, with what is doubtful about them and their policies as they are now.
type OpeningList struct {
	Items    []OpeningItem `json:"items" nullable:"false" doc:"The first that fits a person gives their policy"`
	Warnings []string      `json:"warnings" required:"false" readOnly:"true"`
}

func loadOpenings(ctx context.Context, tx *store.Tx, server uuid.UUID) ([]OpeningItem, error) {
	saved, err := tx.Openings(ctx, server)
	return append([]OpeningItem{}, mapSlice(saved, func(o store.Opening) OpeningItem { return OpeningItem(o) })...), err
}

// IndexOfOpening finds the opening for a group or a person or, with [uuid.Nil], for every member. It is -1 if there is none.
func IndexOfOpening(items []OpeningItem, who uuid.UUID) int {
	return slices.IndexFunc(items, func(o OpeningItem) bool { return o.For() == who })
}

// List returns a server's openings, in order.
func (o Openings) List(ctx context.Context, serverRef string) (OpeningList, error) {
	return computeIn(ctx, o.org, View, serverRef, func(tx *store.Tx, server store.Server) (computation[OpeningList], error) {
		items, err := loadOpenings(ctx, tx, server.ID)
		if err != nil {
			return nil, err
		}
		return checkOpenings(ctx, tx, server.ID, items)
	})
}

// Replace sets a server's openings. People's grants move to the right policy, or end.
func (o Openings) Replace(ctx context.Context, serverRef string, items []OpeningItem) (OpeningList, error) {
	if err := o.Edit(ctx, serverRef, func([]OpeningItem) ([]OpeningItem, error) { return items, nil }); err != nil {
		return OpeningList{}, err
	}
	return o.List(ctx, serverRef)
}

// Edit is [Openings.Replace] with what revise makes of the openings as they are at that moment.
func (o Openings) Edit(ctx context.Context, serverRef string, revise func([]OpeningItem) ([]OpeningItem, error)) error {
	_, err := changeIn(ctx, o.org, ManageGrants, "server.set_openings", serverRef, func(tx *store.Tx, server store.Server) (edit[[]OpeningItem], error) {
		return reviseOpenings(ctx, tx, server, revise)
	})
	return err
}

func reviseOpenings(ctx context.Context, tx *store.Tx, server store.Server, revise func([]OpeningItem) ([]OpeningItem, error)) (done edit[[]OpeningItem], _ error) {
	before, err := loadOpenings(ctx, tx, server.ID)
	if err != nil {
		return done, err
	}
	after, err := revise(slices.Clone(before))
	if err != nil {
		return done, err
	}
	if err := validateOpenings(ctx, tx, server, after); err != nil {
		return done, err
	}
	if err := tx.SetOpenings(ctx, server.ID, mapSlice(after, func(o OpeningItem) store.Opening { return store.Opening(o) })); err != nil {
		return done, err
	}
	if err := tx.FollowOpenings(ctx, &server.ID, nil); err != nil {
		return done, err
	}
	after, err = loadOpenings(ctx, tx, server.ID)
	return edit[[]OpeningItem]{server.ID, server.Name, &before, &after}, err
}

func validateOpenings(ctx context.Context, tx *store.Tx, server store.Server, items []OpeningItem) error {
	if len(items) > maxOpenings {
		return invalid("items", "A server can have %d openings. Put people in groups instead.", maxOpenings)
	}
	known, targeted := map[uuid.UUID]bool{}, false
	for i, item := range items {
		field := fmt.Sprintf("items[%d]", i)
		if item.GroupID != nil && item.UserID != nil {
			return invalid(field, "Opening %d names both a group and a person. Give one of them, or neither for every member.", i+1)
		}
		if err := checkOpeningTarget(ctx, tx, field, item); err != nil {
			return err
		}
		if first := IndexOfOpening(items, item.For()); first < i {
			return invalid(field, "Openings %d and %d are for the same people, so the second could never apply.", first+1, i+1)
		}
		if !known[item.PolicyID] {
			if err := checkPolicyChoice(ctx, tx, server, field+".policy_id", &item.PolicyID); err != nil {
				return err
			}
		}
		known[item.PolicyID], targeted = true, targeted || item.For() != uuid.Nil
	}
	if targeted {
		return refuseDuringUpgrade(ctx, tx, "An opening for a group or a person")
	}
	return nil
}

func checkOpeningTarget(ctx context.Context, tx *store.Tx, field string, item OpeningItem) (err error) {
	var what string
	switch {
	case item.GroupID != nil:
		what, field = "group", field+".group_id"
		_, err = tx.Group(ctx, item.GroupID.String())
	case item.UserID != nil:
		what, field = "member", field+".user_id"
		_, err = tx.Member(ctx, *item.UserID)
	}
	if errors.Is(err, store.ErrNotFound) {
		return &Error{Kind: NotFound, Field: field, Message: "The organisation has no such " + what + "."}
	}
	return err
}

// ForgetChoice undoes an admin's choice of policy for a person, so that their grants on a server follow its openings again.
func (o Openings) ForgetChoice(ctx context.Context, serverRef, user string) error {
	_, err := changeIn(ctx, o.org, ManageGrants, "member.follow_opening", serverRef, func(tx *store.Tx, server store.Server) (done edit[store.OpenServer], _ error) {
		member, err := findMember(ctx, tx, user)
		if err != nil {
			return done, err
		}
		before, err := tx.OpenServer(ctx, member.ID, server.ID)
		if err != nil || !before.PolicyChosen {
			return done, cmp.Or[error](err, refuse(NotFound, "No admin has chosen a policy for %s on %s.", member.Email, server.Name))
		}
		if err := tx.ForgetPolicyChoice(ctx, server.ID, member.ID); err != nil {
			return done, err
		}
		if err := tx.FollowOpenings(ctx, &server.ID, []uuid.UUID{member.ID}); err != nil {
			return done, err
		}
		after, err := tx.OpenServer(ctx, member.ID, server.ID)
		return edit[store.OpenServer]{member.ID, member.Email, &before, &after}, err
	})
	return err
}

// refuseIfOpenUnder keeps a policy that people's next grants would get from being deleted.
func refuseIfOpenUnder(ctx context.Context, tx *store.Tx, saved store.Policy) error {
	items, err := loadOpenings(ctx, tx, saved.ServerID)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(items, func(o OpeningItem) bool { return o.PolicyID == saved.ID }) {
		return refuse(Conflict, "The server is open to members under this policy. An admin must choose another, or close it, first.")
	}
	people, err := tx.ChosenFor(ctx, saved)
	if len(people) > 0 {
		return refuse(Conflict, "An admin chose this policy for %s. They must undo that first, on the person's page.", strings.Join(people, ", "))
	}
	return err
}
