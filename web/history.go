package web

import (
	"cmp"
	"strconv"
)

// historyPage lists a policy's versions, and shows what the chosen one changed.
func historyPage(r *request) error {
	saved, err := scopeOf(r).Get(r.Context(), r.server.Slug, policyID(r))
	if err != nil {
		return err
	}
	chosen, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("version"), strconv.Itoa(saved.Version)))
	if err != nil {
		return errNoPage
	}
	id := saved.ID.String()
	versions, err := scopeOf(r).History(r.Context(), r.server.Slug, id, r.listPage())
	if err != nil {
		return err
	}
	changed, err := scopeOf(r).Diff(r.Context(), r.server.Slug, id, 0, chosen)
	if err != nil {
		return err
	}
	rollback, err := scopeOf(r).Diff(r.Context(), r.server.Slug, id, saved.Version, chosen)
	if err != nil {
		return err
	}
	use, err := policyUse(r, saved)
	if err != nil {
		return err
	}
	return r.render(historyView(r, saved, use, versions, changed, rollback))
}

// versionPage shows one version exactly as it was saved.
func versionPage(r *request) error {
	saved, err := scopeOf(r).Get(r.Context(), r.server.Slug, policyID(r))
	if err != nil {
		return err
	}
	number, err := strconv.ParseInt(r.PathValue("version"), 10, 32)
	if err != nil {
		return errNoPage
	}
	version, err := scopeOf(r).Version(r.Context(), r.server.Slug, saved.ID.String(), int(number))
	if err != nil {
		return err
	}
	use, err := policyUse(r, saved)
	if err != nil {
		return err
	}
	return r.render(versionView(r, saved, use, version))
}

// versionURL is this page of the history with another version chosen.
func (r *request) versionURL(version int) string {
	query := r.URL.Query()
	query.Set("version", strconv.Itoa(version))
	return "?" + query.Encode()
}

func rollBackPolicy(r *request) error {
	version, versionErr := strconv.Atoi(r.PostFormValue("version"))
	current, currentErr := strconv.Atoi(r.PostFormValue("current"))
	if versionErr != nil || currentErr != nil {
		return invalid("The form does not say which version to restore. Reload the page.")
	}
	saved, err := scopeOf(r).RollBack(r.Context(), r.server.Slug, policyID(r), version, current)
	return showSaved(r, saved, err)
}
