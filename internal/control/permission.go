package control

import (
	"slices"

	"github.com/toolgate/toolgate/store"
)

// Permission is something that only some roles may do. Its text completes "Your role may not …".
type Permission string

// The permissions.
const (
	View           Permission = "see this"
	ManagePolicies Permission = "change policies or the catalogue"
	ManageServers  Permission = "change servers"
	ManageGrants   Permission = "change agents or grants"
	ResetCounters  Permission = "reset counters"
	ConnectClients Permission = "connect clients"
	ManageOrg      Permission = "change the organisation"
)

// permissions lists what each role may do. An admin may do everything.
var permissions = map[store.Role][]Permission{
	store.RolePolicyManager: {View, ConnectClients, ManagePolicies},
	store.RoleApprover:      {View, ConnectClients},
	store.RoleViewer:        {View, ConnectClients},
	store.RoleMember:        {ConnectClients},
}

// Can reports whether the caller's role has a permission.
func (o *Org) Can(permission Permission) bool {
	return o.Role == store.RoleAdmin || slices.Contains(permissions[o.Role], permission)
}

func (o *Org) authorise(permission Permission) error {
	if !o.Can(permission) {
		return refuse(Forbidden, "Your role, %s, may not %s.", o.Role, permission)
	}
	return nil
}
