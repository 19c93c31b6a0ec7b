package control

import (
	"context"
	"slices"

	"github.com/toolgate/toolgate/store"
)

// createOrganisation makes the transaction's organisation, with who as its admin.
func (s *Service) createOrganisation(ctx context.Context, tx *store.Tx, who Identity, name string) (store.Organisation, error) {
	org, err := withFreeSlug(name, "org", func(slug string) (store.Organisation, error) {
		return tx.CreateOrganisation(ctx, name, slug)
	})
	if err != nil {
		return org, err
	}
	if founded, err := tx.SetFounder(ctx, who.User.ID); err != nil {
		return org, err
	} else if most := s.Config.MaxOrganisations; most > 0 && founded > most {
		return org, refuse(Conflict, "You have founded as many organisations as one account may (%d). Delete one, or ask the operator to raise the quota.", most)
	}
	if err := tx.AddMember(ctx, who.User.ID, store.RoleAdmin, false); err != nil {
		return org, err
	}
	return org, logChange(ctx, tx, who, "organisation.create", edit[store.Organisation]{id: org.ID, name: name, after: &org})
}

// OrganisationInput holds an organisation's settings. A nil field keeps its value.
type OrganisationInput struct {
	Name         *string
	MaxTokenDays Update[int]
}

// Update changes the organisation's settings. Its slug, and so its proxy URLs, stay.
func (o *Org) Update(ctx context.Context, in OrganisationInput) (store.Organisation, error) {
	return change(ctx, o, ManageOrg, "organisation.update", func(tx *store.Tx) (done edit[store.Organisation], _ error) {
		before, err := tx.Organisation(ctx)
		if err != nil {
			return done, err
		}
		after := before
		assign(&after.Name, in.Name)
		if after.Name, err = cleanName("name", after.Name); err != nil {
			return done, err
		}
		if in.MaxTokenDays.Set {
			after.MaxTokenDays = in.MaxTokenDays.Value
			if err := checkMaxTokenDays(ctx, tx, after.MaxTokenDays); err != nil {
				return done, err
			}
		}
		return edit[store.Organisation]{o.ID, after.Name, &before, &after}, tx.UpdateOrganisation(ctx, after)
	})
}

// CreateOrganisation makes a further organisation, with the caller as its admin.
func (s *Service) CreateOrganisation(ctx context.Context, who Identity, typed string) (store.Membership, error) {
	if err := who.requireAccountHolder(); err != nil {
		return store.Membership{}, err
	}
	if may, err := s.CanCreateOrganisation(ctx, who); err != nil {
		return store.Membership{}, err
	} else if !may {
		return store.Membership{}, refuse(Forbidden, "While sign-up is by invitation, only an admin can create an organisation.")
	}
	name, err := cleanName("name", typed)
	if err != nil {
		return store.Membership{}, err
	}
	var org store.Organisation
	err = s.db.InNewOrg(ctx, who.User.ID, func(tx *store.Tx) (err error) {
		org, err = s.createOrganisation(ctx, tx, who, name)
		return err
	})
	return store.Membership{Organisation: org, Rights: store.OnlyRole(store.RoleAdmin)}, explain(err)
}

// CanCreateOrganisation reports whether a person may create an organisation. Its admin can invite anyone, which
// would otherwise let every member open a closed installation.
func (s *Service) CanCreateOrganisation(ctx context.Context, who Identity) (bool, error) {
	if who.SignedOnToOne() {
		return false, nil
	}
	memberships, err := s.Organisations(ctx, who)
	return s.Config.OpenSignup || slices.ContainsFunc(memberships, func(m store.Membership) bool { return m.Role == store.RoleAdmin }), err
}

// Delete removes the organisation and all its data, its logs too. People keep their accounts.
func (o *Org) Delete(ctx context.Context) error {
	var deleted []store.DeletedConnection
	version, err := read(ctx, o, ManageOrg, func(tx *store.Tx) (store.OrgVersion, error) {
		version, err := tx.BeginChange(ctx)
		if err != nil {
			return version, err
		}
		// Again, now that the organisation is locked.
		if err := o.confirmRole(ctx, tx); err != nil {
			return version, err
		}
		if err := tx.DeletePersonalCredentials(ctx, store.PersonalFilter{}); err != nil {
			return version, err
		}
		deleted = tx.DeletedConnections()
		if err := tx.DeleteOrganisation(ctx); err != nil {
			return version, err
		}
		return version, tx.PurgeLogs(ctx)
	})
	if err == nil {
		o.service.changed(version)
		o.service.revokeSoon(ctx, o.ID, deleted)
		_ = o.service.rebuilder.Forget(context.WithoutCancel(ctx), o.ID) // failing that, one small key stays
	}
	return err
}
