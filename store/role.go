package store

import "slices"

// Role is what someone may do in an organisation. A person's roles add up.
type Role string

// The roles.
const (
	RoleAdmin         Role = "admin"
	RolePolicyManager Role = "policy_manager"
	RoleApprover      Role = "approver"
	RoleMember        Role = "member"
	RoleViewer        Role = "viewer"
)

// Roles are all the roles, from the one with least reach.
var Roles = []Role{RoleMember, RoleViewer, RoleApprover, RolePolicyManager, RoleAdmin}

// SortedRoles returns those that are in any of the lists, each once, in the order of [Roles].
func SortedRoles(lists ...[]Role) []Role {
	held := slices.Concat(lists...)
	return slices.DeleteFunc(slices.Clone(Roles), func(role Role) bool { return !slices.Contains(held, role) })
}
