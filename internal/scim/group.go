package scim

import (
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
)

func listGroups(r request) (object, error) {
	query, err := r.query()
	if err != nil {
		return nil, err
	}
	selected := r.selection()
	groups, total, err := r.directory.Groups(r.Context(), query, selected.has("members"))
	resources := make([]object, len(groups))
	for i, group := range groups {
		resources[i] = selected.apply(r.groupResource(group))
	}
	return listResponse(resources, total, query.Offset), err
}

func getGroup(r request) (object, error) { return r.groupReply(r.id(), nil) }

func createGroup(r request) (object, error) {
	in, err := r.sentGroup()
	if err != nil {
		return nil, err
	}
	id, err := r.directory.CreateGroup(r.Context(), in)
	return r.groupReply(id.String(), err)
}

func replaceGroup(r request) (object, error) {
	in, err := r.sentGroup()
	if err != nil {
		return nil, err
	}
	return r.groupReply(r.id(), r.directory.UpdateGroup(r.Context(), r.id(), in))
}

// patchGroup answers with no body unless it is asked for one, as a group can be large.
func patchGroup(r request) (object, error) {
	operations, err := r.operations(groupAttributes, maxGroupOperations)
	in := control.DirectoryGroupInput{Members: map[uuid.UUID]bool{}}
	for i := 0; err == nil && i < len(operations); i++ {
		err = addToInput(&in, operations[i])
	}
	if err == nil {
		err = r.directory.UpdateGroup(r.Context(), r.id(), in)
	}
	if len(r.selection().only) == 0 {
		return nil, err
	}
	return r.groupReply(r.id(), err)
}

func deleteGroup(r request) (object, error) { return nil, r.directory.DeleteGroup(r.Context(), r.id()) }

// sentGroup reads a whole group. One without an external id keeps any that it has.
func (r request) sentGroup() (in control.DirectoryGroupInput, _ error) {
	var sent object
	if err := r.decode(&sent); err != nil {
		return in, err
	}
	sent, err := groupAttributes.conform(sent)
	name, _ := sent["displayName"].(string)
	in = control.DirectoryGroupInput{Name: &name, Members: map[uuid.UUID]bool{}, Only: true}
	if id, ok := sent["externalId"].(string); ok {
		in.ExternalID = &id
	}
	markEntries(in.Members, sent["members"], true)
	return in, err
}

func addToInput(in *control.DirectoryGroupInput, op operation) error {
	var text string
	if op.verb != "remove" {
		text, _ = op.value.(string)
	}
	switch name := op.path[0].name; {
	case name == "displayName":
		in.Name = &text
	case name == "externalId":
		in.ExternalID = &text
	case op.where != nil && op.verb == "remove":
		return markLeavers(in.Members, *op.where)
	case op.where != nil || len(op.path) > 1:
		return badRequest("invalidPath", "A member can be added or removed, but not changed. Use the path members.")
	default:
		if op.verb == "replace" || op.verb == "remove" && op.value == nil {
			in.Members, in.Only = map[uuid.UUID]bool{}, true
		}
		markEntries(in.Members, op.value, op.verb != "remove")
	}
	return nil
}

func markEntries(members map[uuid.UUID]bool, entries any, joins bool) {
	list, _ := entries.([]any)
	for _, entry := range list {
		value, _ := entry.(object)["value"].(string)
		if id, err := uuid.Parse(value); err == nil {
			members[id] = joins
		}
	}
}

func markLeavers(members map[uuid.UUID]bool, where store.DirectoryFilter) error {
	if where.Operator == "or" {
		if err := markLeavers(members, where.Operands[0]); err != nil {
			return err
		}
		return markLeavers(members, where.Operands[1])
	}
	if where.Attribute != "value" {
		return badRequest("invalidFilter", `Pick a member with members[value eq "ID"].`)
	}
	markEntries(members, []any{object{"value": where.Value}}, false)
	return nil
}

type groupMember struct {
	Value uuid.UUID `json:"value"`
}

func (r request) groupResource(group control.DirectoryGroup) object {
	members := make([]groupMember, len(group.Members))
	for i, id := range group.Members {
		members[i].Value = id
	}
	resource := object{
		"schemas": []string{groupSchema}, "id": group.ID, "displayName": group.Name, "members": members,
		"meta": object{"resourceType": "Group", "created": group.CreatedAt.UTC(), "location": r.directory.URL + "/Groups/" + group.ID.String()},
	}
	if group.ExternalID != nil {
		resource["externalId"] = *group.ExternalID
	}
	return resource
}

// groupReply answers with a group as it now is, unless what was done to it failed.
func (r request) groupReply(id string, err error) (object, error) {
	if err != nil {
		return nil, err
	}
	selected := r.selection()
	group, err := r.directory.Group(r.Context(), id, selected.has("members"))
	return selected.apply(r.groupResource(group)), err
}
