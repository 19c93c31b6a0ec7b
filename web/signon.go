package web

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/toolgate/toolgate/internal/control"
)

const signOnCookie = "toolgate_sign_on"

func signOnURL(slug, next string) string {
	return control.OrgSignOnPath(url.PathEscape(slug)) + "?next=" + url.QueryEscape(next)
}

// startSignOn goes to the provider of the organisation in the path or, with none, to the installation's.
func startSignOn(r *request) error {
	in := control.SignOnRequest{OrgSlug: r.PathValue("slug"), Next: r.URL.Query().Get("next")}
	if who, err := r.signedIn(); err == nil && r.URL.Query().Has("link") && r.Header.Get("Sec-Fetch-Site") != "cross-site" {
		in.Link = who.User.ID
	}
	target, attempt, err := r.service.SignOn.Start(r.Context(), in)
	if err != nil {
		return err
	}
	r.setCookie(signOnCookie, attempt, control.SignOnLifetime)
	return r.redirect(target, "")
}

func finishSignOn(r *request) error {
	r.clearCookie(signOnCookie)
	back := control.SignOnReturn{OrgSlug: r.PathValue("slug"), Attempt: r.cookie(signOnCookie), Query: r.URL.Query()}
	back.SignedIn, _ = r.signedIn() // Most are not.
	token, next, err := r.service.SignOn.Finish(r.Context(), back)
	if err != nil {
		return err
	}
	r.setCookie(sessionCookie, token, control.SignInLifetime)
	return r.redirect(returnPath(next), "")
}

// orgOfPage returns the slug of the organisation that a page of this site is about, if it is about one.
func (r *request) orgOfPage(page string) string {
	target, err := url.Parse(page)
	if err != nil {
		return ""
	}
	rest, found := strings.CutPrefix(target.Path, "/orgs/")
	if target.Path == control.AuthorisePath {
		_, rest, found = strings.Cut(target.Query().Get("resource"), "/mcp/")
	}
	if slug, _, _ := strings.Cut(rest, "/"); found {
		return slug
	}
	return ""
}

// signOnFirst sends someone who cannot yet enter the organisation of a client's URL straight to its provider.
func signOnFirst(show handler) handler {
	return func(r *request) error {
		slug := r.orgOfPage(r.URL.RequestURI())
		who, err := r.signedIn()
		if err == nil {
			_, err = r.service.Org(r.Context(), who, slug)
		}
		if err != nil && r.Method == http.MethodGet && r.service.SignOn.Offered(r.Context(), slug) == nil {
			return r.redirect(signOnURL(slug, r.URL.RequestURI()), "")
		}
		return show(r)
	}
}
