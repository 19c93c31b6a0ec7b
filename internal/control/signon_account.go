package control

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/store"
)

// provision finds or makes the account of a person whom the identity provider vouches for, and brings
// their roles into line with their groups.
func (s SignOn) provision(ctx context.Context, person providerClaims) (store.User, error) {
	roles, anyRole := s.mappedRoles(person)
	user, err := s.service.db.UserBySignOn(ctx, person.subject)
	if errors.Is(err, store.ErrNotFound) {
		user, err = s.linkOrCreateAccount(ctx, person, anyRole)
	}
	if err != nil {
		return user, err
	}
	for slug, role := range roles {
		// An organisation may not exist yet, and its last admin stays.
		err := s.setMappedRole(ctx, user, slug, role)
		if _, refused := errors.AsType[*Error](err); err != nil && !refused && !errors.Is(err, store.ErrNotFound) {
			return user, err
		}
	}
	return user, nil
}

func (s SignOn) linkOrCreateAccount(ctx context.Context, person providerClaims, hasRole bool) (store.User, error) {
	if person.email == "" || person.verified != nil && !*person.verified {
		return store.User{}, refuse(Forbidden, "The identity provider gave no verified e-mail address.")
	}
	user, err := s.service.db.UserByEmail(ctx, person.email)
	switch {
	case err == nil && (person.verified == nil || user.SignOn != nil):
		return user, refuse(Forbidden, "Another account has this e-mail address, and cannot be joined to this sign-in.")
	case err == nil:
		// Toolgate never checked that address, so whoever chose the password may have been someone else.
		user.SignOn, user.PasswordHash = &person.subject, ""
		return s.service.Accounts.resetSignIn(ctx, user)
	case !errors.Is(err, store.ErrNotFound):
		return user, err
	case !hasRole && !s.service.Config.OpenSignup:
		return user, refuse(Forbidden, "None of your groups has a role here. Ask an administrator.")
	}
	user = store.User{ID: store.NewID(), Email: person.email, SignOn: &person.subject, CreatedAt: time.Now()}
	return user, s.service.db.CreateUser(ctx, user, false, uuid.Nil, func(*store.Tx) error { return nil })
}

// setMappedRole makes a role the person's only own one or, with none, removes them. It needs no permission:
// the mapping is the operator's. Someone whom an admin has deactivated stays so.
func (s SignOn) setMappedRole(ctx context.Context, user store.User, slug string, role store.Role) error {
	org, err := s.service.db.OrgForSlug(ctx, slug)
	if err != nil {
		return err
	}
	who := Identity{User: user}
	_, err = commit(ctx, s.service, org, who, "member.sign_on", func(tx *store.Tx) (edit[store.Member], error) {
		done := edit[store.Member]{id: user.ID, name: user.Email}
		member, err := tx.Member(ctx, user.ID)
		switch {
		case errors.Is(err, store.ErrNotFound) && role != "":
			if err = tx.AddMember(ctx, user.ID, role, true); err == nil {
				member, err = tx.Member(ctx, user.ID)
			}
			done.after = &member
			return done, err
		case err != nil:
			return done, err
		case !member.Active || member.EmailVerified && slices.Equal(member.OwnRoles, []store.Role{role}):
			return done, errUnchanged
		}
		done.before = new(member)
		if role == "" {
			return done, removeMember(ctx, tx, who, member)
		}
		member.OwnRoles, member.EmailVerified = []store.Role{role}, true
		member, err = saveMember(ctx, tx, who, member)
		done.after = &member
		return done, err
	})
	return err
}
