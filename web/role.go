package web

import (
	"slices"
	"strings"

	"github.com/toolgate/toolgate/store"
	"github.com/toolgate/toolgate/web/ui"
)

var roleSummaries = map[store.Role]string{
	store.RoleMember:        "connects their own agents to open servers",
	store.RoleViewer:        "sees servers, policies and decisions",
	store.RoleApprover:      "a viewer who approves held calls",
	store.RolePolicyManager: "changes policies and the catalogue",
	store.RoleAdmin:         "does everything",
}

func roleOptions(roles []store.Role) (options []ui.Option) {
	for _, role := range roles {
		options = append(options, ui.Option{Value: string(role), Label: humanise(string(role)) + ": " + roleSummaries[role]})
	}
	return options
}

func roleNames(roles []store.Role) string {
	if len(roles) == 0 {
		return "No role"
	}
	return humanise(strings.Join(roleValues(roles), ", "))
}

func roleValues(roles []store.Role) (values []string) {
	for _, role := range roles {
		values = append(values, string(role))
	}
	return values
}

func (r *request) role() store.Role { return store.Role(r.PostFormValue("role")) }

// tickedRoles applies the boxes that were ticked or cleared to the roles as they are now.
func (r *request) tickedRoles(saved []store.Role) []store.Role {
	shown, ticked := strings.Fields(r.PostFormValue(shownPrefix+"roles")), r.PostForm["roles"]
	return slices.DeleteFunc(slices.Clone(store.Roles), func(role store.Role) bool {
		if is := slices.Contains(ticked, string(role)); is != slices.Contains(shown, string(role)) {
			return !is
		}
		return !slices.Contains(saved, role)
	})
}
