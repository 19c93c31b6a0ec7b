package web

import (
	"net/url"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
)

func membersPage(r *request) error {
	members, err := r.org.Members.List(r.Context(), store.MemberFilter{Search: r.URL.Query().Get("search")}, r.listPage())
	if err != nil {
		return err
	}
	var invitations []store.Invitation
	if r.can(control.ManageOrg) {
		invitations, err = store.All(func(page store.Page) (store.List[store.Invitation], error) {
			return r.org.Invitations.List(r.Context(), page)
		})
	}
	if err != nil {
		return err
	}
	return r.render(membersView(r, members, invitations))
}

func invite(r *request) error {
	issued, err := r.org.Invitations.Create(r.Context(), control.InvitationInput{Role: r.role(), Email: r.PostFormValue("email")})
	if err != nil {
		return err
	}
	return r.render(invitationView(r, issued))
}

func invitationTitle(issued control.IssuedInvitation) string {
	if issued.Mailed {
		return "This link is on its way to " + issued.Email
	}
	return "Send this link"
}

func withdrawInvitation(r *request) error {
	return r.redirectOnSuccess(r.org.Invitations.Withdraw(r.Context(), r.PathValue("invitation")), r.orgURL("members"), "Invitation withdrawn.")
}

func removeMember(r *request) error {
	err := r.org.Members.Remove(r.Context(), r.PathValue("user"))
	if r.PathValue("user") == r.org.Who.User.ID.String() {
		return r.redirectOnSuccess(err, "/", "")
	}
	return r.redirectOnSuccess(err, r.orgURL("members"), "Member removed, and their own agents and API keys revoked.")
}

func joinPage(r *request) error {
	invited, err := r.service.Accounts.FindInvitation(r.Context(), r.URL.Query().Get("token"))
	if err != nil {
		return err
	}
	who, _ := r.signedIn() // Someone who is not signed in is offered an account.
	return r.render(joinView(r, invited, who.User.Email, "/login?next="+url.QueryEscape(r.URL.RequestURI())))
}

func join(r *request) error {
	token := r.URL.Query().Get("token")
	if who, err := r.signedIn(); err == nil {
		joined, err := r.service.Accounts.Join(r.Context(), who, token)
		return r.redirectOnSuccess(err, orgURL(joined.Slug), "")
	}
	account, err := r.service.Accounts.SignUpInvited(r.Context(), token, r.PostFormValue("email"), r.PostFormValue("password"))
	if err != nil {
		return err
	}
	r.setCookie(sessionCookie, account.Token, control.SignInLifetime)
	return r.redirect(orgURL(account.Organisation.Slug), "")
}
