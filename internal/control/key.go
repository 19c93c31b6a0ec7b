package control

import (
	"context"
	"time"

	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

// APIKeys manages the tokens with which programs call the control plane.
type APIKeys struct{ org *Org }

// KeyInput asks for an API key.
type KeyInput struct {
	Name       string
	Role       store.Role
	CanApprove bool
	ExpiresAt  *time.Time
}

// IssuedKey is an API key with its token, which cannot be had again.
type IssuedKey struct {
	store.APIKey
	Token string `json:"token" doc:"Shown only now"`
}

// List returns the organisation's keys, expired ones too.
func (k APIKeys) List(ctx context.Context, page store.Page) (store.List[store.APIKey], error) {
	return read(ctx, k.org, ManageOrg, func(tx *store.Tx) (store.List[store.APIKey], error) { return tx.APIKeys(ctx, page) })
}

// Create makes a key, which lasts no longer than its maker is an admin.
func (k APIKeys) Create(ctx context.Context, in KeyInput) (IssuedKey, error) {
	token, hash := secret.APIKey.New()
	key, err := change(ctx, k.org, ManageOrg, "api_key.create", func(tx *store.Tx) (done edit[store.APIKey], _ error) {
		name, err := cleanName("name", in.Name)
		if err != nil {
			return done, err
		}
		deadline, err := tx.TokenDeadline(ctx)
		if err != nil {
			return done, err
		}
		in.ExpiresAt = sooner(in.ExpiresAt, deadline)
		if err := k.check(in); err != nil {
			return done, err
		}
		key, err := tx.CreateAPIKey(ctx, store.APIKey{
			Hash: hash[:], Name: name, Role: in.Role, CanApprove: in.CanApprove, ExpiresAt: in.ExpiresAt, CreatedBy: k.org.Who.Actor(), MakerID: k.org.Who.responsibleUser(),
		})
		if err == nil {
			err = checkBound(ctx, tx.CountAPIKeys, maxAPIKeys, "API keys")
		}
		return edit[store.APIKey]{id: key.ID, name: name, after: &key}, nameTaken(err, "an API key", name)
	})
	return IssuedKey{key, token}, err
}

func (k APIKeys) check(in KeyInput) error {
	maker := k.org.Who.Key
	switch {
	case !canApprove(in.Role) && in.Role != store.RolePolicyManager && in.Role != store.RoleViewer:
		return invalid("role", "The role is %q; a key's must be admin, policy_manager, approver or viewer.", in.Role)
	case in.CanApprove && !canApprove(in.Role):
		return invalid("can_approve", "A key that approves calls needs the role approver or admin.")
	case in.ExpiresAt != nil && in.ExpiresAt.Before(time.Now()):
		return invalid("expires_at", "The expiry is in the past.")
	case in.CanApprove && !k.org.Can(Approve):
		return refuse(Forbidden, "This API key cannot approve calls, so it cannot make a key that can.")
	case maker != nil && maker.ExpiresAt != nil && (in.ExpiresAt == nil || in.ExpiresAt.After(*maker.ExpiresAt)):
		return refuse(Forbidden, "This API key cannot make one that outlasts it. Set expires_at to %s or earlier.", maker.ExpiresAt.UTC().Format(time.RFC3339))
	}
	return nil
}

// Revoke ends a key at once, with its open invitations.
func (k APIKeys) Revoke(ctx context.Context, ref string) error {
	_, err := change(ctx, k.org, ManageOrg, "api_key.revoke", func(tx *store.Tx) (done edit[store.APIKey], _ error) {
		id, err := parseID(ref)
		if err != nil {
			return done, err
		}
		before, err := tx.DeleteAPIKey(ctx, id)
		if err != nil {
			return done, err
		}
		return edit[store.APIKey]{id: id, name: before.Name, before: &before}, tx.WithdrawInvitations(ctx, id)
	})
	return err
}
