package control

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/store"
)

// finishAtInstallation finds or makes the account of a person whom the installation's provider vouches for,
// and brings their roles into line with their groups.
func (s SignOn) finishAtInstallation(ctx context.Context, person providerClaims, came arrival) (string, error) {
	roles, anyRole := s.mappedRoles(person)
	if person.groupsUnknown != nil && len(roles) > 0 {
		return "", person.errGroupsUnknown()
	}
	subject := s.service.Config.OIDC.Issuer + " " + person.subject
	user, err := s.service.db.UserBySignOn(ctx, subject)
	var inviters []uuid.UUID
	if errors.Is(err, store.ErrNotFound) {
		if !person.hasUsableEmail() {
			return "", person.errNoEmail()
		}
		if inviters, err = s.service.db.OrgsInviting(ctx, person.email); err == nil {
			expected := anyRole || len(inviters) > 0 || came.invitation != nil && came.invitation.checkEmail(person.email) == nil
			user, err = s.linkOrCreateAccount(ctx, subject, person, came, expected)
		}
	}
	if err != nil {
		return "", err
	}
	for slug, role := range roles {
		// An organisation may not exist yet, and its last admin stays.
		if err := unlessRefusal(s.setMappedRole(ctx, user, slug, role)); err != nil {
			return "", err
		}
	}
	if err := s.acceptInvitations(ctx, user, came.invitation, inviters); err != nil {
		return "", err
	}
	return s.service.Accounts.signInToken(user)
}

// unlessRefusal keeps only a fault.
func unlessRefusal(err error) error {
	if _, refused := errors.AsType[*Error](explain(err)); refused {
		return nil
	}
	return err
}

// acceptInvitations takes the one whose link the person followed or, with none, those for their address.
func (s SignOn) acceptInvitations(ctx context.Context, user store.User, followed *Invited, inviters []uuid.UUID) error {
	if followed != nil {
		if err := followed.checkEmail(user.Email); err != nil {
			return err
		}
		return unlessRefusal(s.service.db.InOrg(ctx, followed.OrgID, func(tx *store.Tx) error { return followed.accept(ctx, tx, user) }))
	}
	for _, org := range inviters {
		err := s.service.db.InOrg(ctx, org, func(tx *store.Tx) error {
			invitation, err := tx.InvitationFor(ctx, user.Email)
			if err != nil {
				return err
			}
			return Invited{Invitation: invitation}.accept(ctx, tx, user)
		})
		if err := unlessRefusal(err); err != nil {
			return err
		}
	}
	return nil
}

func (s SignOn) linkOrCreateAccount(ctx context.Context, subject string, person providerClaims, came arrival, expected bool) (store.User, error) {
	user, err := s.service.db.UserByEmail(ctx, person.email)
	switch {
	case err == nil && user.SignOn != nil:
		return user, refuse(Forbidden, "Another account has this e-mail address, and cannot be joined to this sign-in.")
	case err == nil && person.verified == nil && came.holder != user.ID:
		return user, refuse(Forbidden, "%s has an account, and the identity provider does not say that the address is verified. To link it, sign in with its password first, and then sign on again.", user.Email)
	case err == nil:
		// Toolgate never checked that address, so whoever chose the password may have been someone else.
		user.SignOn, user.PasswordHash = &subject, ""
		return s.service.Accounts.resetSignIn(ctx, user)
	case !errors.Is(err, store.ErrNotFound):
		return user, err
	case !expected && !s.service.Config.OpenSignup:
		return user, refuse(Forbidden, "You have no invitation, and none of your groups has a role here. Ask an administrator.")
	}
	user = store.User{ID: store.NewID(), Email: person.email, SignOn: &subject, CreatedAt: time.Now()}
	return user, s.service.db.CreateUser(ctx, user, false, uuid.Nil, func(*store.Tx) error { return nil })
}

// mappedRoles returns the person's role, or none, in each organisation that the operator has mapped.
func (s SignOn) mappedRoles(person providerClaims) (roles map[string]store.Role, anyRole bool) {
	roles = map[string]store.Role{}
	for _, mapping := range s.service.Config.OIDC.Roles {
		if roles[mapping.Org] != "" {
			continue
		}
		if roles[mapping.Org] = ""; slices.Contains(person.groups, mapping.Group) {
			roles[mapping.Org], anyRole = store.Role(mapping.Role), true
		}
	}
	return roles, anyRole
}

// setMappedRole makes a role the person's only own one or, with none, removes someone who had theirs from the mapping.
// It needs no permission: the mapping is the operator's. Someone whom an admin has deactivated stays so.
func (s SignOn) setMappedRole(ctx context.Context, user store.User, slug string, role store.Role) error {
	org, err := s.service.db.OrgForSlug(ctx, slug)
	if err != nil {
		return err
	}
	who := Identity{User: user}
	_, err = commit(ctx, s.service, org, who, "member.sign_on", func(tx *store.Tx) (edit[store.Member], error) {
		done := edit[store.Member]{id: user.ID, name: user.Email}
		member, err := tx.Member(ctx, user.ID)
		if err == nil {
			done.before = new(member)
		} else if errors.Is(err, store.ErrNotFound) && role != "" {
			if err = tx.AddMember(ctx, user.ID, role, true); err == nil {
				member, err = tx.Member(ctx, user.ID)
			}
		}
		switch {
		case err != nil:
			return done, err
		case !member.Active, role == "" && !member.RoleMapped, member.RoleMapped && slices.Equal(member.OwnRoles, []store.Role{role}):
			return done, errUnchanged
		case role == "":
			return done, removeMember(ctx, tx, who, member)
		}
		member.OwnRoles, member.EmailVerified, member.RoleMapped = []store.Role{role}, true, true
		member, err = saveMember(ctx, tx, who, member)
		done.after = &member
		return done, err
	})
	return err
}
