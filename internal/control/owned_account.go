package control

import (
	"context"

	"github.com/toolgate/toolgate/store"
)

// addOwnedMember adds a person whom the organisation's provider or directory vouches for, with an account that
// belongs to the organisation. Someone who was removed gets their account back. It gives [store.ErrDuplicate]
// if a member has the address.
func addOwnedMember(ctx context.Context, tx *store.Tx, typed string, role store.Role) (none store.Member, _ error) {
	email, err := cleanEmail(typed)
	if err != nil {
		return none, err
	}
	id, err := tx.OwnedAccount(ctx, email)
	if err != nil {
		return none, err
	}
	if err := checkBound(ctx, tx.CountOwnedAccounts, maxOwnedAccounts, "accounts from its provider or directory"); err != nil {
		return none, err
	}
	if err := tx.AddMember(ctx, id, role, true); err != nil {
		return none, err
	}
	return tx.Member(ctx, id)
}
