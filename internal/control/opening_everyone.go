package control

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/store"
)

// GeneralOpening is a server's opening for every member.
type GeneralOpening struct {
	ServerID   uuid.UUID `json:"server_id"`
	PolicyID   uuid.UUID `json:"policy_id"`
	PolicyName string    `json:"policy_name"`
}

// CheckedOpening is a [GeneralOpening], with what is doubtful about its policy as it is now.
type CheckedOpening struct {
	GeneralOpening
	Warnings []string `json:"warnings" doc:"Ways in which a member could get round the policy"`
}

// generalOpening picks it out of a server's openings. It is nil if there is none.
func generalOpening(server uuid.UUID, items []OpeningItem) *GeneralOpening {
	if i := IndexOfOpening(items, uuid.Nil); i >= 0 {
		return &GeneralOpening{server, items[i].PolicyID, items[i].PolicyName}
	}
	return nil
}

func errNoGeneralOpening(server store.Server) error {
	return refuse(NotFound, "%s is not open to every member.", server.Name)
}

// Get says under which policy a server is open to every member.
func (o Openings) Get(ctx context.Context, serverRef string) (CheckedOpening, error) {
	return computeIn(ctx, o.org, View, serverRef, func(tx *store.Tx, server store.Server) (computation[CheckedOpening], error) {
		items, err := loadOpenings(ctx, tx, server.ID)
		if err != nil {
			return nil, err
		}
		found := generalOpening(server.ID, items)
		if found == nil {
			return nil, errNoGeneralOpening(server)
		}
		check, err := checkOpenings(ctx, tx, server.ID, []OpeningItem{{PolicyID: found.PolicyID}})
		return func() (CheckedOpening, error) {
			checked, err := check()
			return CheckedOpening{*found, checked.Warnings}, err
		}, err
	})
}

// Open sets the policy of the opening for every member. A new one goes last.
func (o Openings) Open(ctx context.Context, serverRef, policyID string) (CheckedOpening, error) {
	err := o.reviseGeneral(ctx, "server.open", serverRef, func(tx *store.Tx, server store.Server, items []OpeningItem) ([]OpeningItem, error) {
		saved, err := findPolicy(ctx, tx, server, policyID)
		return WithOpening(items, OpeningItem{PolicyID: saved.ID}), err
	})
	if err != nil {
		return CheckedOpening{}, err
	}
	return o.Get(ctx, serverRef)
}

// Close ends the opening for every member, and so the grants of those whom no other opening fits.
func (o Openings) Close(ctx context.Context, serverRef string) error {
	return o.reviseGeneral(ctx, "server.close", serverRef, func(_ *store.Tx, server store.Server, items []OpeningItem) ([]OpeningItem, error) {
		i := IndexOfOpening(items, uuid.Nil)
		if i < 0 {
			return nil, errNoGeneralOpening(server)
		}
		return slices.Delete(items, i, i+1), nil
	})
}

func (o Openings) reviseGeneral(ctx context.Context, action, serverRef string, revise func(*store.Tx, store.Server, []OpeningItem) ([]OpeningItem, error)) error {
	_, err := changeIn(ctx, o.org, ManageGrants, action, serverRef, func(tx *store.Tx, server store.Server) (done edit[GeneralOpening], _ error) {
		all, err := reviseOpenings(ctx, tx, server, func(items []OpeningItem) ([]OpeningItem, error) { return revise(tx, server, items) })
		if err != nil {
			return done, err
		}
		return edit[GeneralOpening]{server.ID, server.Name, generalOpening(server.ID, *all.before), generalOpening(server.ID, *all.after)}, nil
	})
	return err
}

// WithOpening gives an opening another policy or, if it is new, puts it ahead of the wider ones:
// a person's first, a group's after other groups', and that for every member last.
func WithOpening(items []OpeningItem, item OpeningItem) []OpeningItem {
	if i := IndexOfOpening(items, item.For()); i >= 0 {
		items[i] = item
		return items
	}
	at := IndexOfOpening(items, uuid.Nil)
	if item.UserID != nil {
		at = 0
	} else if at < 0 {
		at = len(items)
	}
	return slices.Insert(items, at, item)
}
