package web

import (
	"net/url"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/web/ui"
)

func activityPage(r *request) error {
	query, err := r.decisionQuery()
	if err != nil {
		return err
	}
	activity, err := r.org.Decisions.Activity(r.Context(), query)
	if err != nil {
		return err
	}
	var people []ui.Option
	if r.can(control.View) {
		if people, err = r.personOptions(query.UserID, nil); err != nil {
			return err
		}
	}
	return r.render(activityView(r, activity, people))
}

// usageURL keeps the log's choice of person.
func (r *request) usageURL() string {
	if person := r.URL.Query().Get("user_id"); person != "" {
		return r.orgURL("decisions", "usage") + "?user_id=" + url.QueryEscape(person)
	}
	return r.orgURL("decisions", "usage")
}
