package web

import (
	"errors"
	"strings"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
)

// savedProvider returns blank settings where there are none.
func savedProvider(r *request) (control.SignOnSettings, error) {
	saved, err := r.org.Provider.Get(r.Context())
	if refusal, ok := errors.AsType[*control.Error](err); ok && refusal.Kind == control.NotFound {
		return r.org.Provider.Blank(), nil
	}
	return saved, err
}

func providerPage(r *request) error {
	saved, err := savedProvider(r)
	if err != nil {
		return err
	}
	linked, err := r.org.Provider.Linked(r.Context())
	if err != nil {
		return err
	}
	return r.render(providerView(r, saved, linked))
}

func saveProvider(r *request) error {
	saved, err := savedProvider(r)
	if err != nil {
		return err
	}
	typed := func(name, saved string) string {
		if value := r.changed(name); value != nil {
			return *value
		}
		return saved
	}
	list := func(name string, saved []string) []string {
		return strings.Fields(strings.ReplaceAll(typed(name, strings.Join(saved, " ")), ",", " "))
	}
	_, err = r.org.Provider.Set(r.Context(), control.ProviderInput{
		Issuer: typed("issuer", saved.Issuer), ClientID: typed("client_id", saved.ClientID), ClientSecret: r.PostFormValue("client_secret"),
		Scopes: list("scopes", saved.Scopes), GroupsClaim: typed("groups_claim", saved.GroupsClaim), AllowedDomains: list("allowed_domains", saved.AllowedDomains),
		Joining: store.Joining(typed("join", string(saved.Joining))), Required: typed("passwords", passwordChoice(saved.Required)) == passwordChoice(true),
	})
	return r.redirectOnSuccess(err, r.URL.Path, "Saved.")
}

func passwordChoice(required bool) string {
	if required {
		return "off"
	}
	return "on"
}

func deleteProvider(r *request) error {
	return r.redirectOnSuccess(r.org.Provider.Delete(r.Context()), r.orgURL("sign-on"), "Sign-on removed.")
}
