package web

import "github.com/toolgate/toolgate/internal/control"

func accountPage(r *request) error {
	who, err := r.signedIn()
	if err != nil {
		return err
	}
	unverified, err := r.service.Accounts.NeedsVerifying(r.Context(), who)
	if err != nil {
		return err
	}
	return r.render(accountView(r, who.User, unverified))
}

func changePassword(r *request) error {
	who, err := r.signedIn()
	if err != nil {
		return err
	}
	token, err := r.service.Accounts.ChangePassword(r.Context(), who, r.PostFormValue("current_password"), r.PostFormValue("new_password"))
	if err != nil {
		return err
	}
	r.setCookie(sessionCookie, token, control.SignInLifetime)
	return r.redirect("/account", "Password changed. Your other sign-ins have ended.")
}

func signOutEverywhere(r *request) error {
	who, err := r.signedIn()
	if err == nil {
		err = r.service.Accounts.SignOutEverywhere(r.Context(), who)
	}
	if err != nil {
		return err
	}
	return logout(r)
}
