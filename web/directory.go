package web

import "github.com/toolgate/toolgate/internal/control"

func directoryPage(r *request) error {
	link, err := r.org.SCIMToken.Get(r.Context())
	if err != nil && r.explain(err).Kind != control.NotFound {
		return err
	}
	return r.render(directoryView(r, link, err == nil))
}

func issueSCIMToken(r *request) error {
	issued, err := r.org.SCIMToken.Issue(r.Context())
	if err != nil {
		return err
	}
	return r.render(issuedSCIMTokenView(r, issued))
}

func revokeSCIMToken(r *request) error {
	return r.redirectOnSuccess(r.org.SCIMToken.Revoke(r.Context()), r.orgURL("directory"), "Token revoked. People and groups stay as they are.")
}
