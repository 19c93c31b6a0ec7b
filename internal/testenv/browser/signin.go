package browser

import "net/url"

// SignIn signs in to the dashboard at base, and goes on to the page at path.
func (b *Browser) SignIn(base, email, password, path string) {
	b.Visit(base + "/login?next=" + url.QueryEscape(path))
	b.Fill("email", email)
	b.Fill("password", password)
	b.Follow("Sign in")
}
