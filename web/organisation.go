package web

import (
	"encoding/json"
	"strings"

	"github.com/toolgate/toolgate/internal/control"
)

const newOrganisationPath = "/organisations/new"

func (s *site) teamRoutes() {
	s.form(newOrganisationPath, newOrganisationPage, createOrganisation)
	s.form(control.JoinPath, joinPage, join)

	s.form(orgPath+"/settings", func(r *request) error { return r.show(organisationView(r)) }, renameOrganisation)
	s.page(orgPath+"/export", exportOrganisation)
	s.action(orgPath+"/delete", deleteOrganisation)

	s.form(orgPath+"/members", membersPage, invite)
	s.action(orgPath+"/members/{user}/role", changeRole)
	s.action(orgPath+"/members/{user}/remove", removeMember)
	s.action(orgPath+"/invitations/{invitation}/withdraw", withdrawInvitation)
	s.form(orgPath+"/api-keys", keysPage, createKey)
	s.action(orgPath+"/api-keys/{key}/revoke", revokeKey)
	s.form(serverPath+"/members", openingPage, saveOpening)
}

func newOrganisationPage(r *request) error {
	who, err := r.signedIn()
	if err != nil {
		return err
	}
	may, err := r.service.MayFound(r.Context(), who)
	if err != nil {
		return err
	}
	return r.show(newOrganisationView(r, may))
}

func createOrganisation(r *request) error {
	who, err := r.signedIn()
	if err != nil {
		return err
	}
	made, err := r.service.CreateOrganisation(r.Context(), who, r.PostFormValue("name"))
	return r.done(err, orgURL(made.Slug, "servers"), "Organisation created.")
}

func renameOrganisation(r *request) error {
	_, err := r.org.Rename(r.Context(), r.PostFormValue("name"))
	return r.done(err, r.orgURL("settings"), "Organisation renamed.")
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
	return r.done(r.org.Delete(r.Context()), "/", "")
}
