package control

import (
	"context"
	"errors"
	"slices"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/store"
)

// Permission is something that only some roles may do. Its text completes "Your role may not …".
type Permission string

// The permissions.
const (
	View             Permission = "see this"
	ManagePolicies   Permission = "change policies or the catalogue"
	ManageGuardrails Permission = "change guardrails"
	ManageServers    Permission = "change servers"
	ManageGrants     Permission = "change agents or grants"
	ResetCounters    Permission = "reset counters"
	ConnectClients   Permission = "connect clients"
	Approve          Permission = "approve or reject calls"
	ViewOwn          Permission = "see your own agents"
	ConnectAgents    Permission = "connect agents or hold their tokens"
	ManageOrg        Permission = "change the organisation"
)

// permissions lists what each role may do. An admin may do everything.
var permissions = map[store.Role][]Permission{
	store.RolePolicyManager: {View, ViewOwn, ConnectClients, ManagePolicies},
	store.RoleApprover:      {View, ViewOwn, ConnectClients, Approve},
	store.RoleViewer:        {View, ViewOwn, ConnectClients},
	store.RoleMember:        {ViewOwn, ConnectClients, ConnectAgents},
}

// Can reports whether the caller has a permission, by any of their roles.
func (o *Org) Can(permission Permission) bool {
	if key := o.Who.Key; key != nil && permission == Approve && !key.CanApprove {
		return false
	}
	return RolesCan(o.Roles, permission)
}

// RolesCan reports whether one of the roles has a permission.
func RolesCan(roles []store.Role, permission Permission) bool {
	return slices.ContainsFunc(roles, func(role store.Role) bool {
		return role == store.RoleAdmin || slices.Contains(permissions[role], permission)
	})
}

func (o *Org) authorise(permission Permission) error {
	switch {
	case o.Can(permission):
		return nil
	case o.Who.Key != nil:
		return refuse(Forbidden, "This API key was not made to %s.", permission)
	case len(o.Roles) == 0:
		return refuse(Forbidden, "You have no role in this organisation. Ask an admin for one.")
	case len(o.Roles) > 1:
		return refuse(Forbidden, "None of your roles may %s. Ask an admin of the organisation.", permission)
	}
	return refuse(Forbidden, "Your role, %s, may not %s. Ask an admin of the organisation.", o.Role, permission)
}

// confirmRole checks that the caller still has the roles and groups that they entered with. They may have
// lost them while the request sent its body, waited for its turn, or read a long reply.
func (o *Org) confirmRole(ctx context.Context, tx *store.Tx) error {
	now, err := o.Who.rights(ctx, tx)
	if errors.Is(err, store.ErrNotFound) || err == nil && (!slices.Equal(now.Roles, o.Roles) || !slices.Equal(now.Groups, o.Rights.Groups)) {
		return refuse(Forbidden, "Your access has changed since this request began. Try again.")
	}
	return err
}

// self returns the person who is calling, or nil for an API key.
func (o *Org) self() *uuid.UUID {
	if o.Who.Key != nil {
		return nil
	}
	return &o.Who.User.ID
}

// ownerFilter returns the person to whose agents the caller's view is confined, or nil if it is not.
func (o *Org) ownerFilter() *uuid.UUID {
	if o.Can(View) {
		return nil
	}
	return &o.Who.User.ID
}

// canSee reports whether the caller may know of something with this owner.
func (o *Org) canSee(owner *uuid.UUID) bool {
	only := o.ownerFilter()
	return only == nil || owner != nil && *owner == *only
}

// CanChange reports whether the caller may change an agent with this owner, or its grants. Seeing
// everyone's agents and connecting one's own must not add up to holding anyone's token.
func (o *Org) CanChange(owner *uuid.UUID) bool { return canChange(o.Roles, o.self(), owner) }

func canChange(roles []store.Role, user, owner *uuid.UUID) bool {
	return RolesCan(roles, ManageGrants) || RolesCan(roles, ConnectAgents) && user != nil && owner != nil && *owner == *user
}

// ownerOfNew says whose a new agent is where the caller names no owner: an admin's are the organisation's.
func (o *Org) ownerOfNew() *uuid.UUID {
	if o.Can(ManageGrants) {
		return nil
	}
	return o.self()
}
