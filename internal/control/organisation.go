package control

import (
	"context"

	"github.com/toolgate/toolgate/store"
)

// found makes the transaction's organisation, with who as its admin.
func found(ctx context.Context, tx *store.Tx, who Identity, name string) (store.Organisation, error) {
	org, err := withFreeSlug(name, "org", func(slug string) (store.Organisation, error) {
		return tx.CreateOrganisation(ctx, name, slug)
	})
	if err != nil {
		return org, err
	}
	if err := tx.AddMember(ctx, who.User.ID, store.RoleAdmin); err != nil {
		return org, err
	}
	return org, record(ctx, tx, who, "organisation.create", edit[store.Organisation]{id: org.ID, name: name, after: &org})
}

// Rename changes the organisation's name. Its slug, and so its proxy URLs, stay.
func (o *Org) Rename(ctx context.Context, typed string) (store.Organisation, error) {
	return change(ctx, o, ManageOrg, "organisation.update", func(tx *store.Tx) (done edit[store.Organisation], _ error) {
		name, err := cleanName("name", typed)
		if err != nil {
			return done, err
		}
		after, err := tx.RenameOrganisation(ctx, name)
		return edit[store.Organisation]{o.ID, name, &o.Organisation, &after}, err
	})
}
