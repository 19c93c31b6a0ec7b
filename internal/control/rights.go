package control

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/store"
)

// checkAssignable checks roles that the caller would give to a person or a group.
func (o *Org) checkAssignable(field string, roles ...store.Role) error {
	for _, role := range roles {
		if !slices.Contains(store.Roles, role) {
			return invalid(field, "The role is %q; it must be admin, policy_manager, approver, viewer or member.", role)
		}
		if canApprove(role) && !o.Can(Approve) {
			return refuse(Forbidden, "This API key cannot approve calls, so it cannot give the role %s, which can.", role)
		}
	}
	return nil
}

func canApprove(role store.Role) bool { return role == store.RoleAdmin || role == store.RoleApprover }

// saveMember writes a member, applies what follows from that, and returns them as they now are.
func saveMember(ctx context.Context, tx *store.Tx, by Identity, member store.Member) (store.Member, error) {
	if err := tx.UpdateMember(ctx, member); err != nil {
		return member, err
	}
	if err := applyRights(ctx, tx, by, member.ID); err != nil {
		return member, err
	}
	return tx.Member(ctx, member.ID)
}

func removeMember(ctx context.Context, tx *store.Tx, by Identity, member store.Member) error {
	member.Active = false
	if _, err := saveMember(ctx, tx, by, member); err != nil {
		return err
	}
	return tx.DeleteMember(ctx, member.ID)
}

// applyRights follows every change to people's roles, groups or states. It ends whatever they hold or have
// handed out that they no longer could, and moves their grants to the openings that now fit them.
// It relies on the lock of [store.Tx.BeginChange].
func applyRights(ctx context.Context, tx *store.Tx, by Identity, users ...uuid.UUID) error {
	changes, err := tx.RecomputeRights(ctx, users)
	if err != nil || len(changes) == 0 {
		return err
	}
	var changed, cannotConnect []uuid.UUID
	for _, c := range changes {
		if by.Key != nil && !by.Key.CanApprove && RolesCan(c.After, Approve) && !RolesCan(c.Before, Approve) {
			return refuse(Forbidden, "This API key cannot approve calls, so it cannot make someone able to.")
		}
		if RolesCan(c.Before, ManageOrg) && !RolesCan(c.After, ManageOrg) {
			if err := endAdminRights(ctx, tx, by, c.UserID); err != nil {
				return err
			}
		}
		if changed = append(changed, c.UserID); !RolesCan(c.After, ConnectAgents) {
			cannotConnect = append(cannotConnect, c.UserID)
		}
	}
	if err := tx.RevokeAgentsOf(ctx, cannotConnect...); err != nil {
		return err
	}
	if len(cannotConnect) > 0 {
		if err := tx.DeletePersonalCredentials(ctx, store.PersonalFilter{UserIDs: cannotConnect}); err != nil {
			return err
		}
	}
	return tx.FollowOpenings(ctx, nil, changed)
}

// endAdminRights ends a person's API keys and invitations, the clients that they let use others' agents or grants,
// the reading of catalogues with their accounts, and the grants that only an admin could make.
func endAdminRights(ctx context.Context, tx *store.Tx, by Identity, user uuid.UUID) error {
	if left, err := tx.AdminEmails(ctx, 1); err != nil {
		return err
	} else if len(left) == 0 {
		return errLastAdmin
	}
	keys, err := tx.DeleteAPIKeysOf(ctx, user)
	if err != nil {
		return err
	}
	inviters := []uuid.UUID{user}
	for _, key := range keys {
		inviters = append(inviters, key.ID)
		if err := logChange(ctx, tx, by, "api_key.revoke", edit[store.APIKey]{id: key.ID, name: key.Name, before: &key}); err != nil {
			return err
		}
	}
	if err := tx.WithdrawInvitations(ctx, inviters...); err != nil {
		return err
	}
	if err := tx.EndAuthorisationsForOthers(ctx, user); err != nil {
		return err
	}
	if err := tx.EndCatalogueReading(ctx, user); err != nil {
		return err
	}
	return tx.LimitToOpenings(ctx, user)
}

var errLastAdmin = refuse(Conflict, "That would leave the organisation with no admin. Make someone else an admin first.")
