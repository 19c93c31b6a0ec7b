package scim

import (
	"maps"
	"slices"
	"strings"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
)

func listUsers(r request) (object, error) {
	query, err := r.query()
	if err != nil {
		return nil, err
	}
	users, total, err := r.directory.Users(r.Context(), query)
	resources, selected := make([]object, len(users)), r.selection()
	for i, user := range users {
		resources[i] = selected.apply(r.userResource(user))
	}
	return listResponse(resources, total, query.Offset), err
}

func getUser(r request) (object, error) { return r.userReply(r.directory.User(r.Context(), r.id())) }

func createUser(r request) (object, error) {
	in, err := r.sentUser()
	if err != nil {
		return nil, err
	}
	return r.userReply(r.directory.CreateUser(r.Context(), in))
}

func replaceUser(r request) (object, error) {
	in, err := r.sentUser()
	if err != nil {
		return nil, err
	}
	return r.userReply(r.directory.UpdateUser(r.Context(), r.id(), func(store.DirectoryUser) (control.DirectoryUserInput, error) { return in, nil }))
}

func patchUser(r request) (object, error) {
	operations, err := r.operations(userAttributes, maxUserOperations)
	if err != nil {
		return nil, err
	}
	return r.userReply(r.directory.UpdateUser(r.Context(), r.id(), func(user store.DirectoryUser) (in control.DirectoryUserInput, _ error) {
		// Conforming makes a deep copy, so the user stays as they were.
		document, err := userAttributes.conform(userDocument(user))
		addressBefore := address(document)
		for i := 0; err == nil && i < len(operations); i++ {
			err = operations[i].apply(document)
		}
		if err != nil {
			return in, err
		}
		if in, err = userInput(document); in.Email == addressBefore {
			in.Email = "" // A sign-on may have brought a newer one.
		}
		return in, err
	}))
}

func deleteUser(r request) (object, error) { return nil, r.directory.DeleteUser(r.Context(), r.id()) }

func (r request) sentUser() (none control.DirectoryUserInput, _ error) {
	var sent object
	if err := r.decode(&sent); err != nil {
		return none, err
	}
	return userInput(sent)
}

func userInput(sent object) (in control.DirectoryUserInput, err error) {
	if in.Attributes, err = userAttributes.conform(sent); err != nil {
		return in, err
	}
	in.Email = address(in.Attributes)
	in.UserName, _ = in.Attributes["userName"].(string)
	in.ExternalID, _ = in.Attributes["externalId"].(string)
	if active, ok := in.Attributes["active"].(bool); ok {
		in.Active = &active
	}
	maps.DeleteFunc(in.Attributes, func(name string, _ any) bool { return name == "userName" || name == "externalId" || name == "active" })
	return in, nil
}

// address picks the primary address, or else the one for work, the first, or a userName that looks like one.
func address(document object) string {
	emails, _ := document["emails"].([]any)
	forWork := func(entry any) bool { return entry.(object)["type"] == "work" }
	for _, i := range []int{slices.IndexFunc(emails, isPrimary), slices.IndexFunc(emails, forWork), min(0, len(emails)-1)} {
		if i < 0 {
			continue
		}
		if value, ok := emails[i].(object)["value"].(string); ok {
			return value
		}
	}
	if name, _ := document["userName"].(string); strings.Contains(name, "@") {
		return name
	}
	return ""
}

func onlyEmail(email string) []any {
	return []any{object{"value": email, "type": "work", "primary": true}}
}

// userDocument is what the directory last wrote, or the account's address if it has written nothing.
func userDocument(user store.DirectoryUser) object {
	document := object{"userName": user.UserName, "active": user.Active}
	if maps.Copy(document, user.Attributes); user.Attributes == nil {
		document["emails"] = onlyEmail(user.Email)
	}
	if user.ExternalID != "" {
		document["externalId"] = user.ExternalID
	}
	return document
}

func (r request) userResource(user store.DirectoryUser) object {
	resource := userDocument(user)
	// The address that is shown is always the one that counts.
	if resource["emails"] == nil || !strings.EqualFold(strings.TrimSpace(address(resource)), user.Email) {
		resource["emails"] = onlyEmail(user.Email)
	}
	schemas := []string{userSchema}
	if resource[enterpriseSchema] != nil {
		schemas = append(schemas, enterpriseSchema)
	}
	resource["schemas"], resource["id"] = schemas, user.ID
	resource["meta"] = object{
		"resourceType": "User", "created": user.CreatedAt.UTC(), "lastModified": user.UpdatedAt.UTC(), "location": r.directory.URL + "/Users/" + user.ID.String(),
	}
	return resource
}

func (r request) userReply(user store.DirectoryUser, err error) (object, error) {
	return r.selection().apply(r.userResource(user)), err
}
