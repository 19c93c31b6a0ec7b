package web

import (
	"fmt"
	"slices"
	"strings"

	"github.com/toolgate/toolgate/store"
)

// listSome names the first few of many things.
func listSome(names []string) string {
	const most = 5
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// whatEnds says what a person loses on going from some roles to others or, with none, on being shut out.
// It is empty if they lose nothing.
func whatEnds(held store.Holdings, from, to []store.Role) string {
	grants, wasAdmin := held.Grants, slices.Contains(from, store.RoleAdmin)
	switch {
	case slices.Contains(to, store.RoleAdmin):
		return ""
	case slices.Contains(to, store.RoleMember) && wasAdmin:
		grants = held.AdminGrants
	case slices.Contains(to, store.RoleMember):
		grants = nil
	}
	var ended []string
	add := func(names []string, one, many string) {
		if len(names) > 0 {
			ended = append(ended, pluralise(len(names), one, many)+" ("+listSome(names)+")")
		}
	}
	add(grants, "grant", "grants")
	add(held.Keys, "API key", "API keys")
	add(held.Clients, "signed-in client", "signed-in clients")
	if held.Invitations > 0 {
		ended = append(ended, pluralise(held.Invitations, "invitation", "invitations"))
	}
	var said string
	if len(ended) > 0 {
		said = " This ends, at once and for good: " + strings.Join(ended, "; ") + "."
	}
	if wasAdmin {
		said += " The organisation's own agents keep working, so rotate any of their tokens that this person has seen."
	}
	return said
}
