package web

import (
	"encoding/json"
	"strings"

	"github.com/toolgate/toolgate/internal/control"
)

const newOrganisationPath = "/organisations/new"

func newOrganisationPage(r *request) error {
	who, err := r.signedIn()
	if err != nil {
		return err
	}
	may, err := r.service.CanCreateOrganisation(r.Context(), who)
	if err != nil {
		return err
	}
	return r.render(newOrganisationView(r, may))
}

func createOrganisation(r *request) error {
	who, err := r.signedIn()
	if err != nil {
		return err
	}
	made, err := r.service.CreateOrganisation(r.Context(), who, r.PostFormValue("name"))
	return r.redirectOnSuccess(err, orgURL(made.Slug, "servers"), "Organisation created.")
}

func organisationPage(r *request) error {
	holdings, err := r.org.Members.Holdings(r.Context(), r.org.Who.User.ID.String())
	if err != nil {
		return err
	}
	return r.render(organisationView(r, holdings))
}

func updateOrganisation(r *request) error {
	days, err := r.maxTokenDays()
	if err != nil {
		return err
	}
	in := control.OrganisationInput{Name: r.changed("name"), MaxTokenDays: days}
	if in == (control.OrganisationInput{}) {
		return r.redirect(r.orgURL("settings"), "Nothing was changed.")
	}
	_, err = r.org.Update(r.Context(), in)
	return r.redirectOnSuccess(err, r.orgURL("settings"), "Settings saved.")
}

func exportOrganisation(r *request) error {
	configuration, err := r.org.Export(r.Context())
	if err != nil {
		return err
	}
	text, err := json.MarshalIndent(configuration, "", "  ")
	if err != nil {
		return err
	}
	r.w.Header().Set("Content-Type", "application/json")
	r.w.Header().Set("Content-Disposition", `attachment; filename="toolgate-`+r.org.Slug+`.json"`)
	_, _ = r.w.Write(text) // It fails only if the browser has gone.
	return nil
}

func deleteOrganisation(r *request) error {
	if strings.TrimSpace(r.PostFormValue("confirm")) != r.org.Slug {
		return invalid("Nothing was deleted: type %s to confirm.", r.org.Slug)
	}
	return r.redirectOnSuccess(r.org.Delete(r.Context()), "/", "")
}
