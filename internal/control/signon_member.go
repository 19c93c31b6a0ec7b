package control

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/issuer"
	"github.com/toolgate/toolgate/store"
)

const (
	maxClaimedGroups = 2000
	maxExternalID    = 500
)

// finishAtOrganisation returns a token that opens the provider's organisation alone.
func (s SignOn) finishAtOrganisation(ctx context.Context, c signOnClient, person providerClaims, came arrival) (string, error) {
	if came.invitation != nil && came.invitation.OrgID != c.org.ID {
		came.invitation = nil
	}
	member, err := commit(ctx, s.service, c.org.ID, asProvider, "member.sign_on", func(tx *store.Tx) (edit[store.Member], error) {
		// The provider may have been replaced while it was being asked.
		if now, err := tx.IdentityProvider(ctx); err != nil || now.Issuer != c.provider.Issuer {
			return edit[store.Member]{}, refuse(Conflict, "The organisation's sign-on has just changed. Start again.")
		}
		return admitPerson(ctx, tx, c.provider, person, came)
	})
	if err != nil {
		return "", err
	}
	user, err := s.service.db.User(ctx, member.ID)
	if err != nil {
		return "", err
	}
	return s.service.Accounts.signInTokenFor(user, orgSignInAudience, c.org.ID)
}

// asProvider is who the change log names for what a sign-on brings about.
var asProvider = Identity{User: store.User{Email: "Single sign-on"}}

// memberForAssertion is a sign-on with no browser, by a token that the provider has signed. It must be called within a change.
func memberForAssertion(ctx context.Context, tx *store.Tx, provider store.IdentityProvider, token issuer.Token) (store.Member, error) {
	person := readClaims(token.Subject, token.Claims, provider.GroupsClaim)
	if id, err := tx.UserWithIdentity(ctx, provider.Issuer, token.Subject); err == nil && token.Claims[provider.GroupsClaim] == nil {
		// Such a token seldom has groups or an address, so the last sign-on's stand.
		return activeMember(ctx, tx, id)
	}
	if token.Claims[provider.GroupsClaim] == nil {
		person.groupsUnknown = errors.New("the assertion has none, and you have yet to sign in to the dashboard once")
	}
	done, err := admitPerson(ctx, tx, provider, person, arrival{})
	if err == nil {
		err = logChange(ctx, tx, asProvider, "member.sign_on", done)
	}
	if err != nil && !errors.Is(err, errUnchanged) {
		return store.Member{}, err
	}
	return *done.after, nil
}

func activeMember(ctx context.Context, tx *store.Tx, id uuid.UUID) (store.Member, error) {
	member, err := tx.Member(ctx, id)
	if err == nil && !member.Active {
		err = refuse(Forbidden, "%s has been deactivated in this organisation.", member.Email)
	}
	return member, err
}

// admitPerson finds, links or adds the member whom the provider vouches for, and brings their groups into line.
func admitPerson(ctx context.Context, tx *store.Tx, provider store.IdentityProvider, person providerClaims, came arrival) (done edit[store.Member], _ error) {
	if err := checkDomain(provider, person); err != nil {
		return done, err
	}
	id, err := tx.UserWithIdentity(ctx, provider.Issuer, person.subject)
	isNew := errors.Is(err, store.ErrNotFound)
	if isNew {
		id, err = linkPerson(ctx, tx, provider, person, came)
	} else if err == nil && came.askedToLink && id != came.holder {
		err = refuse(Conflict, "That account at the identity provider is linked to another member.")
	}
	if err != nil {
		return done, err
	}
	before, err := activeMember(ctx, tx, id)
	if err != nil {
		return done, err
	}
	regrouped, err := setClaimedGroups(ctx, tx, before, person)
	if err != nil {
		return done, err
	}
	after := before
	after.EmailVerified = before.EmailVerified || person.hasUsableEmail() && person.email == before.Email
	if after, err = saveMember(ctx, tx, asProvider, after); err == nil && !isNew && !regrouped && reflect.DeepEqual(before, after) {
		err = errUnchanged
	}
	return edit[store.Member]{id, after.Email, &before, &after}, err
}

// linkPerson finds the member for a subject that is seen for the first time, or adds one.
func linkPerson(ctx context.Context, tx *store.Tx, provider store.IdentityProvider, person providerClaims, came arrival) (uuid.UUID, error) {
	if person.subject == "" || len(person.subject) > maxExternalID {
		return uuid.Nil, refuse(Forbidden, "The identity provider gave no usable subject.")
	}
	member, err := tx.MemberByEmail(ctx, person.email)
	switch {
	case came.askedToLink && err == nil && member.ID != came.holder:
		err = refuse(Conflict, "You signed in at the identity provider as %s, who is another member.", person.email)
	case came.askedToLink:
		member, err = tx.Member(ctx, came.holder)
	case !person.hasUsableEmail():
		err = person.errNoEmail()
	case errors.Is(err, store.ErrNotFound):
		member, err = addNewcomer(ctx, tx, provider, person.email, came.invitation)
	case err == nil && !member.OwnedAccount && member.ID != came.holder:
		err = refuse(Forbidden, "%s is a member with an account of their own. To link it, sign in to that account first, and then sign on again.", person.email)
	}
	if err != nil {
		return uuid.Nil, err
	}
	if err = tx.AddIdentity(ctx, provider.Issuer, person.subject, member.ID); errors.Is(err, store.ErrDuplicate) {
		err = refuse(Forbidden, "%s is linked to another account at the identity provider. If the address has passed to you, an admin must remove that member first.", member.Email)
	}
	return member.ID, err
}

func addNewcomer(ctx context.Context, tx *store.Tx, provider store.IdentityProvider, email string, followed *Invited) (none store.Member, _ error) {
	invitation, err := tx.InvitationFor(ctx, email)
	if followed != nil {
		invitation, err = followed.Invitation, followed.checkEmail(email)
	}
	switch {
	case errors.Is(err, store.ErrNotFound) && provider.Joining == store.JoinAnyone:
		return addOwnedMember(ctx, tx, email, store.RoleMember)
	case errors.Is(err, store.ErrNotFound):
		return none, refuse(Forbidden, "%s has not been invited to this organisation, nor added by its directory. Ask an admin.", email)
	case err != nil:
		return none, err
	}
	if _, err := tx.DeleteInvitation(ctx, invitation.ID); errors.Is(err, store.ErrNotFound) {
		return none, errNoInvitation
	} else if err != nil {
		return none, err
	}
	return addOwnedMember(ctx, tx, email, invitation.Role)
}

// setClaimedGroups makes a member's groups from sign-on those that the provider names, and makes any that
// are new. It leaves alone those of the directory, and those made by hand.
func setClaimedGroups(ctx context.Context, tx *store.Tx, member store.Member, person providerClaims) (changed bool, _ error) {
	if len(person.groups) > maxClaimedGroups {
		person.groupsUnknown = errors.New("the identity provider names too many")
	}
	if person.groupsUnknown != nil {
		if matter, err := tx.HasSignOnGroups(ctx); !matter {
			return false, err
		}
		return false, person.errGroupsUnknown()
	}
	held, err := store.All(func(page store.Page) (store.List[store.Group], error) { return tx.Groups(ctx, &member.ID, page) })
	if err != nil {
		return false, err
	}
	admins, err := tx.AdminEmails(ctx, 2)
	if err != nil {
		return false, err
	}
	isLastAdmin := slices.Equal(admins, []string{member.Email}) && !slices.Contains(member.OwnRoles, store.RoleAdmin)
	missing := slices.Compact(slices.Sorted(slices.Values(person.groups)))
	for _, group := range held {
		if group.ExternalID != nil && slices.Contains(missing, *group.ExternalID) {
			missing = slices.DeleteFunc(missing, func(id string) bool { return id == *group.ExternalID })
		} else if group.Source == store.GroupSignOn && (!isLastAdmin || !slices.Contains(group.Roles, store.RoleAdmin)) {
			if err := tx.RemoveFromGroup(ctx, group.ID, member.ID); err != nil {
				return false, err
			}
			changed = true
		}
	}
	for _, id := range missing {
		joined, err := joinClaimedGroup(ctx, tx, member.ID, id)
		if err != nil {
			return false, err
		}
		changed = changed || joined
	}
	if !changed {
		return false, nil
	}
	return true, checkGroupSizes(ctx, tx)
}

func joinClaimedGroup(ctx context.Context, tx *store.Tx, user uuid.UUID, externalID string) (joined bool, _ error) {
	if len(externalID) > maxExternalID || strings.ContainsFunc(externalID, unicode.IsControl) {
		return false, nil // no group can have such an id
	}
	group, err := tx.GroupWithExternalID(ctx, externalID)
	if errors.Is(err, store.ErrNotFound) {
		name := []rune(externalID)
		group, err = createGroup(ctx, tx, store.Group{Name: string(name[:min(len(name), maxNameLength)]), Source: store.GroupSignOn, ExternalID: &externalID})
	}
	if err != nil || group.Source != store.GroupSignOn {
		return false, err
	}
	return true, tx.AddToGroup(ctx, group.ID, user)
}
