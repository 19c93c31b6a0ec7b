package web

import (
	"strings"

	"github.com/toolgate/toolgate/store"
	"github.com/toolgate/toolgate/web/ui"
)

var credentialOptions = []ui.Option{
	{Value: string(store.SharedCredentials), Label: "One shared account"},
	{Value: string(store.PersonalCredentials), Label: "Each person's own account"},
}

// dropsAccounts reports whether the submitted settings would delete people's own credentials.
func (r *request) dropsAccounts() bool {
	differs := func(field, saved string) bool {
		typed := r.changed(field)
		return r.PostForm.Has(field) && typed != nil && strings.Join(strings.Fields(*typed), "") != strings.Join(strings.Fields(saved), "")
	}
	return r.server.AccountCount > 0 &&
		(differs("url", r.server.URL) || differs("ca_certificate", r.server.CACertificate) || differs("credentials", string(r.server.Credentials)))
}

func accountsAt(server store.Server) string {
	return pluralise(server.AccountCount, "person's account", "people's accounts")
}

// awaitsReader reports whether a personal server's tools cannot be read for want of an account.
func awaitsReader(server store.Server) bool {
	return server.Personal() && !server.HasOwnCredential() && server.Status == store.ServerPending && server.StatusDetail != ""
}

func personalClientPage(r *request) error { return r.render(personalClientView(r)) }

func setPersonalClient(r *request) error {
	in, err := connectionInput(r)
	if err == nil {
		_, err = r.org.PersonalAccounts.SetClient(r.Context(), r.server.Slug, in)
	}
	return r.redirectOnSuccess(err, r.serverURL("settings"), "Client saved. People sign in with it from now on.")
}

func removePersonalClient(r *request) error {
	return r.redirectOnSuccess(r.org.PersonalAccounts.RemoveClient(r.Context(), r.server.Slug), r.serverURL("settings"), "Client removed.")
}

func changeCatalogueReader(r *request) error {
	if r.PostFormValue("intent") == "stop" {
		return r.redirectOnSuccess(r.org.PersonalAccounts.StopReadingCatalogue(r.Context(), r.server.Slug), r.serverURL("settings"), "Nobody's account reads the tools now.")
	}
	_, err := r.org.PersonalAccounts.ReadCatalogue(r.Context(), r.server.Slug)
	return r.redirectOnSuccess(err, r.serverURL(), "The tools are read with your account.")
}
