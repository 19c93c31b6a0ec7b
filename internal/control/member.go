package control

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/store"
)

// Members lists the organisation's people.
func (o *Org) Members(ctx context.Context, page store.Page) (store.List[store.Member], error) {
	return read(ctx, o, View, func(tx *store.Tx) (store.List[store.Member], error) { return tx.Members(ctx, page) })
}

func findMember(ctx context.Context, tx *store.Tx, ref string) (store.Member, error) {
	id, err := parseID(ref)
	if err != nil {
		return store.Member{}, err
	}
	return tx.Member(ctx, id)
}

// mayGive checks a role that the caller would give to a person.
func (o *Org) mayGive(role store.Role) error {
	if !slices.Contains(store.Roles, role) {
		return invalid("role", "The role is %q; it must be admin, policy_manager, approver, viewer or member.", role)
	}
	if approves(role) && !o.Can(Approve) {
		return refuse(Forbidden, "This API key cannot approve calls, so it cannot give the role %s, which can.", role)
	}
	return nil
}

func approves(role store.Role) bool { return role == store.RoleAdmin || role == store.RoleApprover }

// SetRole changes a member's role, from their next request.
func (o *Org) SetRole(ctx context.Context, ref string, role store.Role) (store.Member, error) {
	return change(ctx, o, ManageOrg, "member.update", func(tx *store.Tx) (done edit[store.Member], _ error) {
		before, err := findMember(ctx, tx, ref)
		if err != nil {
			return done, err
		}
		if err := o.mayGive(role); err != nil {
			return done, err
		}
		if role != store.RoleAdmin {
			if err := keepAnAdmin(ctx, tx, before.ID); err != nil {
				return done, err
			}
		}
		after := before
		after.Role = role
		return edit[store.Member]{before.ID, before.Email, &before, &after}, tx.SetRole(ctx, before.ID, role)
	})
}

// RemoveMember takes a person out of the organisation. Anyone may remove themselves.
func (o *Org) RemoveMember(ctx context.Context, ref string) error {
	need := ManageOrg
	if id, err := parseID(ref); err == nil && id == o.Who.User.ID {
		need = ViewOwn
	}
	_, err := change(ctx, o, need, "member.remove", func(tx *store.Tx) (done edit[store.Member], _ error) {
		before, err := findMember(ctx, tx, ref)
		if err != nil {
			return done, err
		}
		return edit[store.Member]{id: before.ID, name: before.Email, before: &before}, removeMember(ctx, tx, before.ID)
	})
	return err
}

// removeMember also revokes the grants of the user's agents, and ends the clients that they allowed.
// Like keepAnAdmin, it relies on the lock of [store.Tx.BeginChange].
func removeMember(ctx context.Context, tx *store.Tx, user uuid.UUID) error {
	if err := keepAnAdmin(ctx, tx, user); err != nil {
		return err
	}
	if err := tx.RevokeOwnerGrants(ctx, user); err != nil {
		return err
	}
	return tx.DeleteMember(ctx, user)
}

// keepAnAdmin refuses if the organisation would have no admin without user.
func keepAnAdmin(ctx context.Context, tx *store.Tx, user uuid.UUID) error {
	last, err := tx.IsLastAdmin(ctx, user)
	if last {
		return refuse(Conflict, "That would leave the organisation with no admin. Make someone else an admin first.")
	}
	return err
}
