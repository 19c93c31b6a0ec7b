package policy

import _ "embed" // for the schema

//go:embed schema.json
var jsonSchema string

// JSONSchema returns a draft 7 JSON Schema of a policy document, for editors. It accepts all that
// [Parse] does. Parse also refuses what a schema cannot see, such as a repeated key or a broken regex.
func JSONSchema() []byte { return []byte(jsonSchema) }
