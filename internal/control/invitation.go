package control

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

// JoinPath is the dashboard's page for an invitation, whose token is in the query.
const JoinPath = "/join"

const (
	invitationLifetime    = 7 * 24 * time.Hour
	maxInvitationLifetime = 30 * 24 * time.Hour
)

var errNoInvitation = refuse(NotFound, "This invitation has been used, withdrawn or has expired. Ask for a new one.")

// Invitations manages the links by which people join.
type Invitations struct{ org *Org }

// InvitationInput asks for an invitation. Only the role is needed.
type InvitationInput struct {
	Role      store.Role
	Email     string
	ExpiresAt *time.Time
}

// IssuedInvitation is an invitation with its link, which cannot be had again.
type IssuedInvitation struct {
	store.Invitation
	Token  string `json:"token" doc:"Shown only now"`
	URL    string `json:"url" doc:"The link to send, with the token in it"`
	Mailed bool   `json:"mailed" doc:"Whether the link is being mailed to the address. If not, send it yourself"`
}

// Invited is an invitation as its holder sees it.
type Invited struct {
	store.Invitation
	Organisation store.Organisation
	// HasProvider says that the organisation has its own sign-on.
	HasProvider, SignOnRequired bool
}

// List returns those that can still be accepted.
func (i Invitations) List(ctx context.Context, page store.Page) (store.List[store.Invitation], error) {
	return read(ctx, i.org, ManageOrg, func(tx *store.Tx) (store.List[store.Invitation], error) { return tx.Invitations(ctx, page) })
}

// Create makes a link that lets one person join, and mails it if it has an address.
func (i Invitations) Create(ctx context.Context, in InvitationInput) (IssuedInvitation, error) {
	token, hash := secret.InvitationToken.New()
	made, err := change(ctx, i.org, ManageOrg, "invitation.create", func(tx *store.Tx) (done edit[store.Invitation], _ error) {
		if err := i.org.checkAssignable("role", in.Role); err != nil {
			return done, err
		}
		email, expiry := normalEmail(in.Email), time.Now().Add(invitationLifetime)
		if _, err := cleanEmail(email); email != "" && err != nil {
			return done, err
		}
		if assign(&expiry, in.ExpiresAt); time.Until(expiry) <= 0 || time.Until(expiry) > maxInvitationLifetime {
			return done, invalid("expires_at", "The expiry must be within the next 30 days.")
		}
		if key := i.org.Who.Key; key != nil && key.ExpiresAt != nil && key.ExpiresAt.Before(expiry) {
			expiry = *key.ExpiresAt
		}
		made, err := tx.CreateInvitation(ctx, store.Invitation{
			Hash: hash[:], Email: email, Role: in.Role, InviterID: i.org.Who.actorID(), InvitedBy: i.org.Who.Actor(), ExpiresAt: expiry,
		})
		if err == nil {
			err = checkBound(ctx, tx.CountInvitations, maxInvitations, "open invitations")
		}
		return edit[store.Invitation]{id: made.ID, name: cmp.Or(email, string(in.Role)), after: &made}, err
	})
	issued := IssuedInvitation{Invitation: made, Token: token, URL: i.org.service.Config.PublicURL + JoinPath + "?token=" + token}
	issued.Mailed = err == nil && i.org.mailInvitation(ctx, issued)
	return issued, err
}

// Withdraw ends an invitation that has not been used.
func (i Invitations) Withdraw(ctx context.Context, ref string) error {
	_, err := change(ctx, i.org, ManageOrg, "invitation.withdraw", func(tx *store.Tx) (done edit[store.Invitation], _ error) {
		id, err := parseID(ref)
		if err != nil {
			return done, err
		}
		before, err := tx.DeleteInvitation(ctx, id)
		return edit[store.Invitation]{id: id, name: cmp.Or(before.Email, string(before.Role)), before: &before}, err
	})
	return err
}

// FindInvitation finds the invitation that a token opens.
func (a Accounts) FindInvitation(ctx context.Context, token string) (Invited, error) {
	hash, ok := secret.InvitationToken.Hash(token)
	if !ok {
		return Invited{}, refuse(NotFound, "That is not a whole invitation link. Copy it again.")
	}
	invitation, err := a.service.db.Invitation(ctx, hash[:])
	if errors.Is(err, store.ErrNotFound) {
		return Invited{}, errNoInvitation
	} else if err != nil {
		return Invited{}, err
	}
	org, provider, err := a.service.SignOn.providerOf(ctx, invitation.OrgID)
	return Invited{invitation, org, provider.Issuer != "", provider.Required}, explain(err)
}

// Join accepts an invitation for someone who has an account.
func (a Accounts) Join(ctx context.Context, who Identity, token string) (store.Membership, error) {
	if err := who.requireAccountHolder(); err != nil {
		return store.Membership{}, err
	}
	invited, err := a.FindInvitation(ctx, token)
	if err != nil {
		return store.Membership{}, err
	}
	_, err = store.InChange(ctx, a.service.db, invited.OrgID, func(tx *store.Tx) (store.User, error) { return who.User, invited.accept(ctx, tx, who.User) })
	return store.Membership{Organisation: invited.Organisation, Rights: store.OnlyRole(invited.Role)}, explain(err)
}

// SignUpInvited accepts an invitation with a new account, even while sign-up is closed.
func (a Accounts) SignUpInvited(ctx context.Context, token, email, password string) (NewAccount, error) {
	invited, err := a.FindInvitation(ctx, token)
	if err != nil {
		return NewAccount{}, err
	}
	if invited.SignOnRequired {
		return NewAccount{}, a.service.errSignOnRequired(invited.Organisation)
	}
	// Before the account is tried, so that a link for one address says nothing about others.
	if err := invited.checkEmail(normalEmail(email)); err != nil {
		return NewAccount{}, err
	}
	user, err := newUser(email, password)
	if err != nil {
		return NewAccount{}, err
	}
	err = a.service.db.CreateUser(ctx, user, false, invited.OrgID, func(tx *store.Tx) error { return invited.accept(ctx, tx, user) })
	if errors.Is(err, store.ErrDuplicate) {
		return NewAccount{}, &Error{Kind: Conflict, Field: "email", Message: "That address has an account already. Sign in, then accept the invitation."}
	} else if err != nil {
		return NewAccount{}, explain(err)
	}
	account := NewAccount{User: user, Organisation: invited.Organisation}
	account.Token, err = a.signInToken(user)
	return account, err
}

func (i Invited) checkEmail(email string) error {
	if i.Email != "" && i.Email != email {
		return refuse(Forbidden, "This invitation is for %s.", i.Email)
	}
	return nil
}

func (i Invited) accept(ctx context.Context, tx *store.Tx, user store.User) error {
	if err := i.checkEmail(user.Email); err != nil {
		return err
	}
	if err := tx.LockOrganisation(ctx); err != nil {
		return err
	}
	if _, err := tx.DeleteInvitation(ctx, i.ID); errors.Is(err, store.ErrNotFound) {
		return errNoInvitation
	} else if err != nil {
		return err
	}
	if err := tx.AddMember(ctx, user.ID, i.Role, i.Email != ""); errors.Is(err, store.ErrDuplicate) {
		return refuse(Conflict, "You are in %s already. If you cannot see it, ask an admin to reactivate you.", i.Organisation.Name)
	} else if err != nil {
		return err
	}
	member, err := tx.Member(ctx, user.ID)
	if err != nil {
		return err
	}
	return logChange(ctx, tx, Identity{User: user}, "member.join", edit[store.Member]{id: user.ID, name: user.Email, after: &member})
}
