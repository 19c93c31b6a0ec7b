package web

import (
	"fmt"

	"github.com/toolgate/toolgate/internal/control"
)

const forgotPath = "/forgot-password"

var linkLifetime = fmt.Sprintf("%d minutes", int(control.MailLinkLifetime.Minutes()))

func forgotPage(r *request) error { return r.render(forgotView(r)) }

func requestReset(r *request) error {
	return r.redirectOnSuccess(r.service.Accounts.RequestPasswordReset(r.Context(), r.PostFormValue("email")), forgotPath+"?sent=true", "")
}

func resetPage(r *request) error {
	if r.URL.Query().Has("done") {
		return r.render(resetDoneView())
	}
	email, err := r.service.Accounts.FindPasswordReset(r.Context(), r.URL.Query().Get("token"))
	if err != nil {
		r.refusal = r.explain(err)
		r.failure = r.refusal.Message
		return r.render(forgotView(r))
	}
	return r.render(resetView(r, email))
}

func confirmReset(r *request) error {
	err := r.service.Accounts.ConfirmPasswordReset(r.Context(), r.URL.Query().Get("token"), r.PostFormValue("password"))
	return r.redirectOnSuccess(err, control.ResetPath+"?done=true", "")
}

func requestVerification(r *request) error {
	who, err := r.signedIn()
	if err == nil {
		err = r.service.Accounts.RequestVerification(r.Context(), who)
	}
	notice := "A link is on its way. It works for " + linkLifetime + "."
	if r.service.Config.Mail.Server == nil {
		notice = "The link is in the terminal where Toolgate is running."
	}
	return r.redirectOnSuccess(err, "/account", notice)
}

// verifyPage asks before it verifies, as mail filters open links.
func verifyPage(r *request) error {
	who, err := r.signedIn()
	if err != nil {
		return err
	}
	return r.render(verifyView(r, who.User.Email))
}

func confirmVerification(r *request) error {
	who, err := r.signedIn()
	if err == nil {
		err = r.service.Accounts.ConfirmVerification(r.Context(), who, r.URL.Query().Get("token"))
	}
	return r.redirectOnSuccess(err, "/account", "Your address is verified.")
}
