package control

import (
	"context"
	"errors"
	"slices"

	"github.com/toolgate/toolgate/store"
)

// Members manages who is in the organisation, and their roles.
type Members struct{ org *Org }

// MemberInput changes a member. A nil field keeps its value.
type MemberInput struct {
	// Role is short for Roles with that one in it.
	Role   *store.Role
	Roles  *[]store.Role
	Active *bool
}

// List returns the organisation's people, deactivated ones too.
func (m Members) List(ctx context.Context, filter store.MemberFilter, page store.Page) (store.List[store.Member], error) {
	filter.Search = normalEmail(filter.Search)
	return read(ctx, m.org, View, func(tx *store.Tx) (store.List[store.Member], error) { return tx.Members(ctx, filter, page) })
}

// neededFor is ViewOwn where ref is the caller, and otherwise forOthers.
func (m Members) neededFor(ref string, forOthers Permission) Permission {
	if id, err := parseID(ref); err == nil && id == m.org.Who.User.ID {
		return ViewOwn
	}
	return forOthers
}

// readMember is read for something about one person, which they may see for themselves.
func readMember[T any](ctx context.Context, m Members, forOthers Permission, ref string, query func(*store.Tx, store.Member) (T, error)) (T, error) {
	return read(ctx, m.org, m.neededFor(ref, forOthers), func(tx *store.Tx) (none T, _ error) {
		member, err := findMember(ctx, tx, ref)
		if err != nil {
			return none, err
		}
		return query(tx, member)
	})
}

// Get finds a person by id.
func (m Members) Get(ctx context.Context, ref string) (store.Member, error) {
	return readMember(ctx, m, View, ref, func(_ *store.Tx, member store.Member) (store.Member, error) { return member, nil })
}

// WithEmail finds a person by an address that was typed.
func (m Members) WithEmail(ctx context.Context, typed string) (store.Member, error) {
	return read(ctx, m.org, View, func(tx *store.Tx) (store.Member, error) {
		member, err := tx.MemberByEmail(ctx, normalEmail(typed))
		if errors.Is(err, store.ErrNotFound) {
			err = invalid("email", "No member has the address %q. Check it, or invite them first.", normalEmail(typed))
		}
		return member, err
	})
}

// Groups lists the groups that a person has been put in.
func (m Members) Groups(ctx context.Context, ref string, page store.Page) (store.List[store.Group], error) {
	return readMember(ctx, m, View, ref, func(tx *store.Tx, member store.Member) (store.List[store.Group], error) {
		return tx.Groups(ctx, &member.ID, page)
	})
}

// Servers lists the servers that are open to a person.
func (m Members) Servers(ctx context.Context, ref string, page store.Page) (store.List[store.OpenServer], error) {
	return readMember(ctx, m, View, ref, func(tx *store.Tx, member store.Member) (store.List[store.OpenServer], error) {
		return tx.OpenServers(ctx, member.ID, page)
	})
}

// Holdings says what a change of a person's roles, or their removal, could end.
func (m Members) Holdings(ctx context.Context, ref string) (store.Holdings, error) {
	return readMember(ctx, m, ManageOrg, ref, func(tx *store.Tx, member store.Member) (store.Holdings, error) { return tx.Holdings(ctx, member.ID) })
}

// Admins returns the addresses of a few people who can be asked for access.
func (m Members) Admins(ctx context.Context) ([]string, error) {
	return read(ctx, m.org, View, func(tx *store.Tx) ([]string, error) { return tx.AdminEmails(ctx, 5) })
}

func findMember(ctx context.Context, tx *store.Tx, ref string) (store.Member, error) {
	id, err := parseID(ref)
	if err != nil {
		return store.Member{}, err
	}
	return tx.Member(ctx, id)
}

// Update sets a person's own roles, or deactivates or reactivates them. What ends with a role does not come back with it.
func (m Members) Update(ctx context.Context, ref string, in MemberInput) (store.Member, error) {
	return change(ctx, m.org, ManageOrg, "member.update", func(tx *store.Tx) (done edit[store.Member], _ error) {
		before, err := findMember(ctx, tx, ref)
		if err != nil {
			return done, err
		}
		after := before
		assign(&after.Active, in.Active)
		switch {
		case in == MemberInput{}:
			err = invalid("roles", "Give roles, role or active.")
		case in.Role != nil && in.Roles != nil:
			err = invalid("role", "Give either role or roles, not both.")
		case in.Role != nil:
			after.OwnRoles, err = []store.Role{*in.Role}, m.org.checkAssignable("role", *in.Role)
		case in.Roles != nil:
			after.OwnRoles, err = store.SortedRoles(*in.Roles), m.org.checkAssignable("roles", *in.Roles...)
		}
		if err == nil && len(after.OwnRoles) > 1 && !slices.Equal(before.OwnRoles, after.OwnRoles) {
			err = refuseDuringUpgrade(ctx, tx, "Several roles for one person")
		}
		if err != nil {
			return done, err
		}
		after, err = saveMember(ctx, tx, m.org.Who, after)
		return edit[store.Member]{before.ID, before.Email, &before, &after}, err
	})
}

// Remove takes a person out of the organisation. Anyone may remove themselves.
func (m Members) Remove(ctx context.Context, ref string) error {
	_, err := change(ctx, m.org, m.neededFor(ref, ManageOrg), "member.remove", func(tx *store.Tx) (done edit[store.Member], _ error) {
		before, err := findMember(ctx, tx, ref)
		if err != nil {
			return done, err
		}
		if !m.org.Can(ManageOrg) {
			if err := refuseIfAccessIsSetByHand(ctx, tx, m.org.Who.User); err != nil {
				return done, err
			}
		}
		return edit[store.Member]{id: before.ID, name: before.Email, before: &before}, removeMember(ctx, tx, m.org.Who, before)
	})
	return err
}

// refuseIfAccessIsSetByHand keeps someone from shedding a stricter policy by leaving and signing on again.
func refuseIfAccessIsSetByHand(ctx context.Context, tx *store.Tx, user store.User) error {
	provider, err := tx.IdentityProvider(ctx)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if user.SignOn == nil && provider.Joining != store.JoinAnyone {
		return nil
	}
	set, err := tx.HasAccessSetByHand(ctx, user.ID)
	if set {
		return refuse(Conflict, "An admin has set your groups or policies here, which leaving and signing on again would undo. Ask an admin to remove you.")
	}
	return err
}
