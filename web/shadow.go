package web

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
)

// shadowOf returns nil if there is nothing that this person may see.
func shadowOf(r *request, grant store.Grant) (*control.ShadowSummary, error) {
	if grant.ShadowID == nil || !r.can(control.View) {
		return nil, nil
	}
	summary, err := r.org.Shadows.Summary(r.Context(), r.server.Slug, grant.ID.String())
	return &summary, err
}

func differencesPage(r *request) error {
	grant, err := r.org.Grants.Get(r.Context(), r.server.Slug, r.PathValue("grant"))
	if err != nil {
		return err
	}
	calls, err := r.org.Shadows.Differences(r.Context(), r.server.Slug, grant.ID.String(), uuid.Nil, r.listPage())
	if err != nil {
		return err
	}
	return r.render(differencesView(r, grant, calls))
}

func promoteShadow(r *request) error {
	id, idErr := uuid.Parse(r.PostFormValue("shadow_id"))
	version, err := strconv.Atoi(r.PostFormValue("shadow_version"))
	if idErr != nil || err != nil {
		return invalid("The form does not say which policy to promote. Reload the page.")
	}
	_, err = r.org.Shadows.Promote(r.Context(), r.server.Slug, r.PathValue("grant"), control.Promotion{PolicyID: id, PolicyVersion: version})
	return r.redirectOnSuccess(err, r.serverURL("grants", r.PathValue("grant")), "The shadow is now the grant's policy.")
}

var unknownCauses = map[string]string{
	"dropped":        "calls came faster than they could be judged",
	"unavailable":    "Redis or Postgres did not answer",
	"invalid_policy": "the policy is not valid",
}

func shadowGaps(c *control.ShadowSummary) string {
	var causes []string
	for _, code := range slices.Sorted(maps.Keys(c.UnknownByCode)) {
		causes = append(causes, fmt.Sprintf("%s because %s", amount(float64(c.UnknownByCode[code])), unknownCauses[code]))
	}
	return "Some calls were not judged: " + strings.Join(causes, "; ") + "."
}
