package control

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/store"
)

const (
	// maxListedMembers ends a page of groups early, after the group that passes it.
	maxListedMembers = 100_000
	maxLoggedMembers = 1000
)

// DirectoryGroup is a group that the directory manages. Members is nil unless it was asked for.
type DirectoryGroup struct {
	store.Group
	Members []uuid.UUID
}

// DirectoryGroupInput changes a group. A nil field keeps its value.
type DirectoryGroupInput struct {
	Name, ExternalID *string
	// Members says of each person whether they are to be in the group. With Only, everyone else leaves.
	Members map[uuid.UUID]bool
	Only    bool
}

// groupUpdate is what the change log keeps of a group, with the first of those who joined and left it.
type groupUpdate struct {
	store.Group
	Joined []uuid.UUID `json:"joined,omitempty"`
	Left   []uuid.UUID `json:"left,omitempty"`
}

// Groups lists the directory's groups, and counts all that match.
func (d *Directory) Groups(ctx context.Context, query store.DirectoryQuery, withMembers bool) (groups []DirectoryGroup, total int, err error) {
	groups, err = readDirectory(ctx, d, func(tx *store.Tx) (page []DirectoryGroup, err error) {
		var found []store.Group
		found, total, err = tx.DirectoryGroups(ctx, query)
		for i, listed := 0, 0; err == nil && i < len(found) && listed <= maxListedMembers; i++ {
			group := DirectoryGroup{Group: found[i]}
			if withMembers {
				group.Members, err = tx.GroupMemberIDs(ctx, group.ID)
			}
			page, listed = append(page, group), listed+len(group.Members)
		}
		return page, err
	})
	return groups, total, err
}

// Group finds one of the directory's groups by id.
func (d *Directory) Group(ctx context.Context, ref string, withMembers bool) (DirectoryGroup, error) {
	return readDirectory(ctx, d, func(tx *store.Tx) (group DirectoryGroup, err error) {
		if group.Group, err = findDirectoryGroup(ctx, tx, ref); err == nil && withMembers {
			group.Members, err = tx.GroupMemberIDs(ctx, group.ID)
		}
		return group, err
	})
}

func findDirectoryGroup(ctx context.Context, tx *store.Tx, ref string) (store.Group, error) {
	id, err := parseID(ref)
	if err != nil {
		return store.Group{}, err
	}
	group, err := tx.Group(ctx, id.String())
	if err == nil && group.Source != store.GroupSCIM {
		return store.Group{}, errNotFound
	}
	return group, err
}

// CreateGroup adds a group, or takes over the one that sign-on made for the same external id. It returns its id.
func (d *Directory) CreateGroup(ctx context.Context, in DirectoryGroupInput) (uuid.UUID, error) {
	made, err := changeDirectory(ctx, d, "group.create", func(tx *store.Tx) (done edit[groupUpdate], _ error) {
		wanted, err := withDirectoryInput(store.Group{}, in)
		if err != nil {
			return done, err
		}
		done.name = wanted.Name
		group, err := adoptOrCreateGroup(ctx, tx, wanted)
		if err != nil {
			return done, err
		}
		after, err := d.saveGroup(ctx, tx, group, in)
		if done.id, done.after = group.ID, &after; group.Source != store.GroupSCIM {
			done.before = &groupUpdate{Group: group}
		}
		return done, err
	})
	return made.ID, err
}

func adoptOrCreateGroup(ctx context.Context, tx *store.Tx, wanted store.Group) (store.Group, error) {
	if wanted.ExternalID == nil {
		// Only its name tells such a group from a request that was sent twice.
		_, namesakes, err := tx.DirectoryGroups(ctx, store.DirectoryQuery{Filter: &store.DirectoryFilter{Operator: "eq", Attribute: "displayname", Value: wanted.Name}})
		if namesakes > 0 {
			err = valueTaken(store.ErrDuplicate, "displayName", wanted.Name)
		}
		if err != nil {
			return wanted, err
		}
		return createGroup(ctx, tx, wanted)
	}
	group, err := tx.GroupWithExternalID(ctx, *wanted.ExternalID)
	if errors.Is(err, store.ErrNotFound) {
		return createGroup(ctx, tx, wanted)
	} else if err == nil && group.Source != store.GroupSignOn {
		err = valueTaken(store.ErrDuplicate, "externalId", *wanted.ExternalID)
	}
	return group, err
}

func withDirectoryInput(group store.Group, in DirectoryGroupInput) (store.Group, error) {
	group.Source = store.GroupSCIM
	assign(&group.Name, in.Name)
	var externalID string
	if assign(&externalID, in.ExternalID); externalID != "" {
		group.ExternalID = &externalID
	} else if in.ExternalID != nil {
		group.ExternalID = nil
	}
	return group, cmp.Or(checkDirectoryName("displayName", group.Name, true), checkDirectoryName("externalId", externalID, false))
}

// UpdateGroup renames a group, or changes who is in it. Whoever is not a member of the organisation is left out.
func (d *Directory) UpdateGroup(ctx context.Context, ref string, in DirectoryGroupInput) error {
	_, err := changeDirectory(ctx, d, "group.update", func(tx *store.Tx) (done edit[groupUpdate], _ error) {
		before, err := findDirectoryGroup(ctx, tx, ref)
		if err != nil {
			return done, err
		}
		after, err := d.saveGroup(ctx, tx, before, in)
		if err == nil && len(after.Joined)+len(after.Left) == 0 && reflect.DeepEqual(after.Group, before) {
			err = errUnchanged
		}
		return edit[groupUpdate]{before.ID, before.Name, &groupUpdate{Group: before}, &after}, err
	})
	return err
}

func (d *Directory) saveGroup(ctx context.Context, tx *store.Tx, before store.Group, in DirectoryGroupInput) (after groupUpdate, err error) {
	if after.Group, err = withDirectoryInput(before, in); err != nil {
		return after, err
	}
	if err := tx.UpdateGroup(ctx, after.Group); errors.Is(err, store.ErrDuplicate) && in.ExternalID != nil {
		return after, valueTaken(err, "externalId", *in.ExternalID)
	} else if err != nil {
		return after, err
	}
	joined, left, err := writeGroupMembers(ctx, tx, before.ID, in)
	if err == nil && (len(joined) > 0 || !reflect.DeepEqual(before.ExternalID, after.ExternalID)) {
		err = cmp.Or(d.checkMayHandOn(before.Roles), checkGroupSizes(ctx, tx))
	}
	if err != nil {
		return after, err
	}
	after.MemberCount += len(joined) - len(left)
	after.Joined, after.Left = joined[:min(len(joined), maxLoggedMembers)], left[:min(len(left), maxLoggedMembers)]
	return after, applyRights(ctx, tx, d.who, slices.Concat(joined, left)...)
}

func writeGroupMembers(ctx context.Context, tx *store.Tx, group uuid.UUID, in DirectoryGroupInput) (joined, left []uuid.UUID, _ error) {
	present, err := tx.GroupMemberIDs(ctx, group)
	if err != nil {
		return nil, nil, err
	}
	newcomers := maps.Clone(in.Members)
	for _, user := range present {
		if stays, named := in.Members[user]; !stays && (named || in.Only) {
			left = append(left, user)
		}
		delete(newcomers, user)
	}
	maps.DeleteFunc(newcomers, func(_ uuid.UUID, joins bool) bool { return !joins })
	if err := tx.RemoveFromGroup(ctx, group, left...); err != nil || len(newcomers) == 0 {
		return nil, left, err
	}
	if err := tx.AddToGroup(ctx, group, slices.Collect(maps.Keys(newcomers))...); err != nil {
		return nil, nil, err
	}
	present, err = tx.GroupMemberIDs(ctx, group)
	return slices.DeleteFunc(present, func(user uuid.UUID) bool { return !newcomers[user] }), left, err
}

// DeleteGroup removes a group, unless a rule names it: its people might then be held back by nothing.
func (d *Directory) DeleteGroup(ctx context.Context, ref string) error {
	_, err := changeDirectory(ctx, d, "group.delete", func(tx *store.Tx) (done edit[store.Group], _ error) {
		before, err := findDirectoryGroup(ctx, tx, ref)
		if err != nil {
			return done, err
		}
		done = edit[store.Group]{id: before.ID, name: before.Name, before: &before}
		if err := refuseIfNamed(ctx, tx, before); err != nil {
			return done, err
		}
		return done, changeGroup(ctx, tx, d.who, before.ID, func() error { return tx.DeleteGroup(ctx, before.ID) })
	})
	return err
}
