package web

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/toolgate/toolgate/internal/control"
)

var passwordHint = fmt.Sprintf("At least %d characters.", control.MinPasswordLength)

func (r *request) signedIn() (control.Identity, error) {
	return r.service.Accounts.Authenticate(r.Context(), r.cookie(sessionCookie))
}

func home(r *request) error {
	who, err := r.signedIn()
	if err != nil {
		return err
	}
	memberships, err := r.service.Organisations(r.Context(), who)
	if err != nil {
		return err
	}
	if len(memberships) == 0 {
		return r.redirect(newOrganisationPath, "")
	}
	return r.redirect(orgURL(memberships[0].Slug), "")
}

// companySignOn is the organisation whose provider the sign-in page offers, or why the one that was typed has none.
type companySignOn struct{ slug, failure string }

func loginPage(r *request) error {
	open, err := r.service.Accounts.SignupOpen(r.Context())
	if err != nil {
		return err
	}
	// The organisation is the one that was typed, or that of the page that they were going to.
	typed := strings.ToLower(strings.TrimSpace(r.URL.Query().Get("org")))
	company := companySignOn{slug: cmp.Or(typed, r.orgOfPage(r.URL.Query().Get("next")))}
	if company.slug != "" {
		if err := r.service.SignOn.Offered(r.Context(), company.slug); err != nil {
			if company.slug = ""; typed != "" {
				company.failure = r.explain(err).Message
			}
		}
	}
	return r.render(loginView(r, open, company))
}

func login(r *request) error {
	token, err := r.service.Accounts.Login(r.Context(), r.PostFormValue("email"), r.PostFormValue("password"))
	if err != nil {
		return err
	}
	r.setCookie(sessionCookie, token, control.SignInLifetime)
	return r.redirect(returnPath(r.URL.Query().Get("next")), "")
}

// returnPath keeps the jump after signing in on this site. Browsers read a backslash as a slash.
func returnPath(next string) string {
	page, _, _ := strings.Cut(next, "?")
	ours := strings.HasPrefix(page, "/orgs/") || strings.HasPrefix(page, control.JoinPath) || page == control.AuthorisePath || page == "/account" || page == control.VerifyPath
	if !ours || page != path.Clean(page) || strings.Contains(page, `\`) {
		return "/"
	}
	return next
}

func signupPage(r *request) error {
	open, err := r.service.Accounts.SignupOpen(r.Context())
	if err != nil {
		return err
	}
	return r.render(signupView(r, open))
}

func signup(r *request) error {
	account, err := r.service.Accounts.SignUp(r.Context(), control.SignUp{
		Email: r.PostFormValue("email"), Password: r.PostFormValue("password"), Organisation: r.PostFormValue("organisation"),
	})
	if err != nil {
		return err
	}
	r.setCookie(sessionCookie, account.Token, control.SignInLifetime)
	return r.redirect(orgURL(account.Organisation.Slug), "")
}

// logout keeps the cookie if the sign-in could not be ended, so that nobody leaves believing that it was.
func logout(r *request) error {
	who, err := r.signedIn()
	if err == nil {
		err = r.service.Accounts.SignOut(r.Context(), who)
	}
	if err != nil && r.explain(err).Kind != control.Unauthenticated {
		return err
	}
	r.clearCookie(sessionCookie)
	return r.redirect("/login", "")
}
