package control

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/store"
)

// admit finds or makes the account of a person whom the identity provider vouches for, and brings
// their roles into line with their groups.
func (s *Service) admit(ctx context.Context, person vouched) (store.User, error) {
	roles, anyRole := s.roles(person)
	user, err := s.db.UserBySignOn(ctx, person.subject)
	if errors.Is(err, store.ErrNotFound) {
		user, err = s.firstSignOn(ctx, person, anyRole)
	}
	if err != nil {
		return user, err
	}
	memberships, err := s.db.Memberships(ctx, user.ID)
	if err != nil {
		return user, err
	}
	held := map[string]store.Role{}
	for _, membership := range memberships {
		held[membership.Slug] = membership.Role
	}
	for slug, role := range roles {
		if held[slug] == role {
			continue
		}
		// An organisation may not exist yet, and its last admin stays.
		err := s.setMappedRole(ctx, user, slug, held[slug], role)
		if _, refused := errors.AsType[*Error](err); err != nil && !refused && !errors.Is(err, store.ErrNotFound) {
			return user, err
		}
	}
	return user, nil
}

func (s *Service) firstSignOn(ctx context.Context, person vouched, hasRole bool) (store.User, error) {
	if person.Email == "" || person.Verified != nil && !*person.Verified {
		return store.User{}, refuse(Forbidden, "The identity provider gave no verified e-mail address.")
	}
	user, err := s.db.UserByEmail(ctx, person.Email)
	switch {
	case err == nil && (person.Verified == nil || user.SignOn != nil):
		return user, refuse(Forbidden, "Another account has this e-mail address, and cannot be joined to this sign-in.")
	case err == nil:
		// Toolgate never checked that address, so whoever chose the password may have been someone else.
		user.SignOn, user.PasswordHash = &person.subject, ""
		return s.db.ResetSignIn(ctx, user)
	case !errors.Is(err, store.ErrNotFound):
		return user, err
	case !hasRole && !s.Config.OpenSignup:
		return user, refuse(Forbidden, "None of your groups has a role here. Ask an administrator.")
	}
	user = store.User{ID: store.NewID(), Email: person.Email, SignOn: &person.subject, CreatedAt: time.Now()}
	return user, s.db.CreateUser(ctx, user, false, uuid.Nil, func(*store.Tx) error { return nil })
}

type mappedRole struct {
	Role store.Role `json:"role"`
}

func (s *Service) setMappedRole(ctx context.Context, user store.User, slug string, before, after store.Role) error {
	id, err := s.db.OrgForSlug(ctx, slug)
	if err != nil {
		return err
	}
	// The operator's mapping has an admin's authority.
	o := &Org{Membership: store.Membership{Organisation: store.Organisation{ID: id}, Role: store.RoleAdmin}, Who: Identity{User: user}, service: s}
	_, err = change(ctx, o, ManageOrg, "member.sign_on", func(tx *store.Tx) (edit[mappedRole], error) {
		done := edit[mappedRole]{user.ID, user.Email, &mappedRole{before}, &mappedRole{after}}
		if after == "" {
			return done, removeMember(ctx, tx, user.ID)
		}
		if err := keepAnAdmin(ctx, tx, user.ID); err != nil {
			return done, err
		}
		return done, tx.SetRole(ctx, user.ID, after)
	})
	return err
}
