package draft

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/mcp"
)

const (
	maxPaths     = 200
	maxPathDepth = 4
)

var (
	bareKey   = regexp.MustCompile(`^[\w-]+$`)
	listIndex = regexp.MustCompile(`\[\d+\]`)
	pathRoot  = regexp.MustCompile(`^(args|marks)($|[.\[])|^grant[.\[]|^(server|user\.email|user\.groups(\[\*\])?)$`)
)

// Arguments maps the paths that input schemas describe to their types. A type is empty where it
// could be more than one.
type Arguments map[string]string

// ArgumentsOf reads the definitions of the tools that a rule covers.
func ArgumentsOf(definitions ...[]byte) Arguments {
	arguments := Arguments{}
	for _, definition := range definitions {
		tool, _ := mcp.ParseObject(definition)
		root := tool.Object("inputSchema")
		arguments.addWithin("args", root, root, maxPathDepth)
	}
	return arguments
}

// Paths lists the paths in order.
func (a Arguments) Paths() []string { return slices.Sorted(maps.Keys(a)) }

func (a Arguments) addWithin(at string, schema, root mcp.Object, depth int) {
	if items := schema.Object("items"); items != nil {
		a.add(at+"[*]", items, root, depth)
	}
	for _, property := range schema.Object("properties") {
		path := at + "." + property.Name
		if !bareKey.MatchString(property.Name) {
			path = at + "[" + string(mcp.String(property.Name)) + "]"
		}
		a.add(path, children(property.Value), root, depth)
	}
}

func (a Arguments) add(path string, schema, root mcp.Object, depth int) {
	held, seen := a[path]
	if depth == 0 || !seen && len(a) >= maxPaths {
		return
	}
	schema = resolve(schema, root)
	if a[path] = typeOf(schema); seen && held != a[path] {
		a[path] = ""
	}
	a.addWithin(path, schema, root, depth-1)
}

// resolve looks through the ways in which generators write an optional or a shared type.
func resolve(schema, root mcp.Object) mcp.Object {
	choices := slices.DeleteFunc(append(elements(schema.Get("anyOf")), elements(schema.Get("oneOf"))...), func(choice mcp.Value) bool {
		return children(choice).Text("type") == "null"
	})
	if len(choices) == 1 {
		schema = children(choices[0])
	}
	if pointer, local := strings.CutPrefix(schema.Text("$ref"), "#"); local {
		schema = root
		for key := range jsontext.Pointer(pointer).Tokens() {
			schema = schema.Object(key)
		}
	}
	return schema
}

func typeOf(schema mcp.Object) string {
	types := []string{schema.Text("type")}
	for _, each := range elements(schema.Get("type")) {
		types = append(types, mcp.Text(each))
	}
	if types = slices.DeleteFunc(types, func(name string) bool { return name == "" || name == "null" }); len(types) == 1 {
		return strings.Replace(types[0], "integer", "number", 1)
	}
	if values := elements(schema.Get("enum")); len(values) > 0 && !slices.ContainsFunc(values, func(v mcp.Value) bool { return v.Kind() != '"' }) {
		return "string"
	}
	return ""
}

func (a Arguments) typeAt(path string) string {
	if path == "marks" || path == "user.groups" {
		return "array"
	} else if !strings.HasPrefix(path, "args") {
		return "string"
	}
	return a[listIndex.ReplaceAllString(path, "[*]")]
}

// fullPath lets an argument be named without "args.".
func (a Arguments) fullPath(typed string) string {
	if typed == "" || pathRoot.MatchString(typed) {
		return typed
	}
	return "args." + typed
}
