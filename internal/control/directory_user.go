package control

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"reflect"

	"github.com/toolgate/toolgate/store"
)

const maxProfileBytes = 8 << 10

// DirectoryUserInput is all that a directory says of a person.
type DirectoryUserInput struct {
	store.Profile
	// Email is empty, and Active nil, where it says nothing of them.
	Email  string
	Active *bool
}

func (in DirectoryUserInput) check() error {
	if text, err := json.Marshal(in.Attributes); err != nil || len(text) > maxProfileBytes {
		return invalid("attributes", "The person's attributes are over %d KiB.", maxProfileBytes>>10)
	}
	return cmp.Or(checkDirectoryName("userName", in.UserName, true), checkDirectoryName("externalId", in.ExternalID, false))
}

// Users lists members, however they joined, and counts all that match.
func (d *Directory) Users(ctx context.Context, query store.DirectoryQuery) (users []store.DirectoryUser, total int, err error) {
	users, err = readDirectory(ctx, d, func(tx *store.Tx) (found []store.DirectoryUser, err error) {
		found, total, err = tx.DirectoryUsers(ctx, query)
		return found, err
	})
	return users, total, err
}

// User finds a member by id.
func (d *Directory) User(ctx context.Context, ref string) (store.DirectoryUser, error) {
	return readDirectory(ctx, d, func(tx *store.Tx) (store.DirectoryUser, error) { return findDirectoryUser(ctx, tx, ref) })
}

func findDirectoryUser(ctx context.Context, tx *store.Tx, ref string) (store.DirectoryUser, error) {
	id, err := parseID(ref)
	if err != nil {
		return store.DirectoryUser{}, err
	}
	return tx.DirectoryUser(ctx, id)
}

// CreateUser adds a person with the role member, and an account that belongs to the organisation.
func (d *Directory) CreateUser(ctx context.Context, in DirectoryUserInput) (store.DirectoryUser, error) {
	return changeDirectory(ctx, d, "member.provision", func(tx *store.Tx) (done edit[store.DirectoryUser], _ error) {
		if err := in.check(); err != nil {
			return done, err
		}
		done.name = in.UserName
		if in.Email == "" {
			return done, invalid("emails", "The person needs an e-mail address, in emails or as the userName.")
		}
		member, err := addOwnedMember(ctx, tx, in.Email, store.RoleMember)
		if err != nil {
			return done, valueTaken(err, "address", in.Email)
		}
		after, err := d.saveUser(ctx, tx, member, in)
		return edit[store.DirectoryUser]{id: member.ID, name: member.Email, after: &after}, err
	})
}

func (d *Directory) saveUser(ctx context.Context, tx *store.Tx, member store.Member, in DirectoryUserInput) (none store.DirectoryUser, _ error) {
	if err := tx.SaveProfile(ctx, member.ID, in.Profile); err != nil {
		return none, valueTaken(err, "userName", in.UserName)
	}
	if in.Active != nil && *in.Active != member.Active {
		member.Active = *in.Active
		if _, err := saveMember(ctx, tx, d.who, member); err != nil {
			return none, err
		}
	}
	return tx.DirectoryUser(ctx, member.ID)
}

// UpdateUser writes what revise makes of a member. An account that the organisation does not own keeps
// its address, and the rest still applies, so that a differing address never holds up a deactivation.
func (d *Directory) UpdateUser(ctx context.Context, ref string, revise func(store.DirectoryUser) (DirectoryUserInput, error)) (store.DirectoryUser, error) {
	return changeDirectory(ctx, d, "member.update", func(tx *store.Tx) (done edit[store.DirectoryUser], _ error) {
		before, err := findDirectoryUser(ctx, tx, ref)
		if err != nil {
			return done, err
		}
		done = edit[store.DirectoryUser]{before.ID, before.Email, &before, &before}
		in, err := revise(before)
		if err = cmp.Or(err, in.check()); err != nil {
			return done, err
		}
		if before.OwnedAccount && in.Email != "" && normalEmail(in.Email) != before.Email {
			if err := d.changeAddress(ctx, tx, before.Member, in.Email); err != nil {
				return done, err
			}
		}
		after, err := d.saveUser(ctx, tx, before.Member, in)
		if err == nil && reflect.DeepEqual(after.Member, before.Member) && reflect.DeepEqual(after.Profile, before.Profile) {
			return done, errUnchanged
		}
		done.after = &after
		return done, err
	})
}

func (d *Directory) changeAddress(ctx context.Context, tx *store.Tx, member store.Member, typed string) error {
	// Whoever signs on with the new address may get the account, and its roles.
	email, err := cleanEmail(typed)
	if err = cmp.Or(err, d.checkMayHandOn(member.Roles), d.checkMayHandOn(member.OwnRoles)); err != nil {
		return err
	}
	if _, err = tx.MemberByEmail(ctx, email); err == nil {
		err = store.ErrDuplicate
	} else if errors.Is(err, store.ErrNotFound) {
		err = tx.SetOwnedEmail(ctx, member.ID, email)
	}
	return valueTaken(err, "address", email)
}

// DeleteUser takes a person out of the organisation, and forgets who they were at its provider. Their records stay.
func (d *Directory) DeleteUser(ctx context.Context, ref string) error {
	_, err := changeDirectory(ctx, d, "member.remove", func(tx *store.Tx) (done edit[store.DirectoryUser], _ error) {
		before, err := findDirectoryUser(ctx, tx, ref)
		if err != nil {
			return done, err
		}
		done = edit[store.DirectoryUser]{id: before.ID, name: before.Email, before: &before}
		if err := removeMember(ctx, tx, d.who, before.Member); err != nil {
			return done, err
		}
		return done, tx.DeleteIdentities(ctx, before.ID)
	})
	return err
}
