package scim

import (
	"net/url"
	"strings"
)

func describeService(r request) (object, error) {
	no := object{"supported": false}
	return object{
		"schemas": []string{coreSchemas + "ServiceProviderConfig"},
		"patch":   object{"supported": true},
		"filter":  object{"supported": true, "maxResults": maxCount},
		"bulk":    object{"supported": false, "maxOperations": 0, "maxPayloadSize": 0},
		"sort":    no, "etag": no, "changePassword": no,
		"authenticationSchemes": []object{{"type": "oauthbearertoken", "name": "Bearer token", "description": "The organisation's SCIM token", "primary": true}},
		"meta":                  object{"resourceType": "ServiceProviderConfig", "location": r.directory.URL + "/ServiceProviderConfig"},
	}, nil
}

// discover serves a fixed list, or the item of it that the path names.
func discover(describe func(request) []object) handler {
	return func(r request) (object, error) {
		all := describe(r)
		if r.id() == "" {
			return listResponse(all, len(all), 0), nil
		}
		id, _ := url.PathUnescape(r.id())
		for _, item := range all {
			if strings.EqualFold(item["id"].(string), id) {
				return item, nil
			}
		}
		return nil, errNoEndpoint
	}
}

func (r request) description(kind, id, name string) object {
	return object{"schemas": []string{coreSchemas + kind}, "id": id, "name": name, "meta": object{"resourceType": kind, "location": r.directory.URL + "/" + kind + "s/" + id}}
}

func describeTypes(r request) []object {
	user, group := r.description("ResourceType", "User", "User"), r.description("ResourceType", "Group", "Group")
	user["endpoint"], user["schema"], user["schemaExtensions"] = "/Users", userSchema, []object{{"schema": enterpriseSchema, "required": false}}
	group["endpoint"], group["schema"] = "/Groups", groupSchema
	return []object{user, group}
}

func describeSchemas(r request) []object {
	schema := func(id, name string, all attributes, required string) object {
		described := r.description("Schema", id, name)
		described["attributes"] = all.describe(required)
		return described
	}
	return []object{
		schema(userSchema, "User", coreUserAttributes, "userName"),
		schema(groupSchema, "Group", groupAttributes, "displayName"),
		schema(enterpriseSchema, "EnterpriseUser", enterpriseAttributes, ""),
	}
}

func (all attributes) describe(required string) (described []object) {
	for _, a := range all {
		one := object{
			"name": a.name, "type": a.kind(), "multiValued": a.many, "required": a.name == required, "caseExact": a.name == "externalId",
			"mutability": "readWrite", "returned": "default", "uniqueness": "none",
		}
		if a.name == "userName" {
			one["uniqueness"] = "server"
		}
		if a.parts != nil {
			one["subAttributes"] = a.parts.describe("")
		}
		described = append(described, one)
	}
	return described
}
