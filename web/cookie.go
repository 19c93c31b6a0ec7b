package web

import (
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	sessionCookie  = "toolgate_session"
	noticeCookie   = "toolgate_notice"
	noticeLifetime = time.Minute
)

// secure reports whether browsers reach the dashboard over HTTPS, perhaps through a proxy.
func (s *site) secure() bool { return strings.HasPrefix(s.service.Config.PublicURL, "https:") }

// cookieName adds, where it can, the prefix that stops a sibling domain from setting the cookie.
func (s *site) cookieName(name string) string {
	if s.secure() {
		return "__Host-" + name
	}
	return name
}

func (r *request) cookie(name string) string {
	cookie, err := r.Cookie(r.cookieName(name))
	if err != nil {
		return ""
	}
	value, _ := url.QueryUnescape(cookie.Value) // A damaged cookie reads as empty.
	return value
}

func (r *request) setCookie(name, value string, lifetime time.Duration) {
	http.SetCookie(r.w, &http.Cookie{
		Name: r.cookieName(name), Value: url.QueryEscape(value), Path: "/", MaxAge: int(lifetime.Seconds()),
		HttpOnly: true, Secure: r.secure(), SameSite: http.SameSiteLaxMode,
	})
}

func (r *request) clearCookie(name string) { r.setCookie(name, "", -time.Second) }
