package draft

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/toolgate/toolgate/internal/mcp"
)

var (
	keywordFields = []string{"op", "window", "scope", "reset"}
	flagWords     = map[string]mcp.Value{"true": mcp.Value("true"), "yes": mcp.Value("true"), "false": mcp.Value("false"), "no": mcp.Value("false")}
	duration      = regexp.MustCompile(`^(\d{0,9}) *(s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?|w|weeks?)$`)
	unitSeconds   = map[byte]int{'s': 1, 'm': 60, 'h': 3600, 'd': 86400, 'w': 7 * 86400}
	listItem      = regexp.MustCompile(`\s*"(?:[^"\\]|\\.)*"\s*|[^,]+`)
	thousands     = regexp.MustCompile(`\d,\d{3}\b`)
	lineEnds      = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	oneLine       = strings.NewReplacer("\r", "", "\n", " ")
)

// show spells an object's fields as they would be typed, each on one line. An expression keeps its
// lines, since a comment ends with one.
func show(kind Kind, object mcp.Object, arguments Arguments) Fields {
	fields := Fields{}
	for _, name := range fieldNames[kind] {
		switch value := object.Get(name); {
		case name == "value":
			fields[name] = arguments.showOperand(fields["path"], fields["op"], value)
		case name == "groups":
			fields[name] = arguments.showOperand("user.groups", "in", value)
		case name == "expr":
			fields[name] = strings.TrimSpace(lineEnds.Replace(bare(value)))
		case name == "optional" && value.Kind() == 'f':
		case slices.Contains(keywordFields, name):
			fields[name] = strings.ToLower(bare(value))
		default:
			fields[name] = strings.TrimSpace(oneLine.Replace(bare(value)))
		}
	}
	return fields
}

func bare(value mcp.Value) string {
	if value.Kind() == '"' {
		return mcp.Text(value)
	}
	return string(value)
}

// literal reads what was typed as JSON if it is, and otherwise as text.
func literal(typed string) mcp.Value {
	if value := mcp.Value(typed); value.Compact() == nil {
		return value
	}
	return mcp.String(typed)
}

func readField(name, typed string, arguments Arguments) (mcp.Value, error) {
	switch name {
	case "path", "increment_from":
		return mcp.String(arguments.fullPath(typed)), nil
	case "groups":
		return readList(typed, "string", "A group")
	case "max":
		return readScalar(typed, "number", "The most allowed")
	case "optional", "by_owner", "validate_arguments":
		return literal(typed), nil
	case "window", "ttl", "wait", "expires":
		return readDuration(strings.ToLower(typed), name == "window"), nil
	}
	return mcp.String(typed), nil
}

// readDuration turns "2 hours" into seconds. A window can also be a unit's name.
func readDuration(typed string, isWindow bool) mcp.Value {
	match := duration.FindStringSubmatch(typed)
	if match == nil || isWindow && match[1] == "" {
		return literal(typed)
	}
	count, err := strconv.Atoi(match[1])
	if err != nil {
		count = 1
	}
	return mcp.Value(strconv.Itoa(count * unitSeconds[match[2][0]]))
}

// readOperand reads a condition's value as the type that its operator, or else its argument, calls for.
func (a Arguments) readOperand(path, op, typed string) (mcp.Value, error) {
	if typed == "" {
		return nil, nil
	}
	kind := a.typeAt(path)
	switch op {
	case "lt", "lte", "gt", "gte":
		return readScalar(typed, "number", "The value")
	case "exists":
		return readScalar(typed, "boolean", "The value")
	case "starts_with", "ends_with", "regex", "sql_read_only":
		kind = "string"
	case "contains":
		if kind == "array" {
			kind = a.typeAt(path + "[*]")
		}
	case "within", "host_in":
		return readList(typed, "string", path)
	case "in", "not_in":
		if path == "user.groups" {
			kind = "string"
		}
		return readList(typed, kind, path)
	}
	return readScalar(typed, kind, path)
}

func readList(typed, kind, subject string) (mcp.Value, error) {
	if list := literal(typed); list.Kind() == '[' && kind != "string" {
		return list, nil
	} else if kind != "string" && thousands.MatchString(typed) {
		return nil, fmt.Errorf("%.80q could be one number or several. Write numbers without commas, and put a space after each comma of the list", typed)
	}
	if inner, ok := strings.CutPrefix(typed, "["); ok && strings.HasSuffix(inner, "]") {
		typed = strings.TrimSuffix(inner, "]")
	}
	var items []mcp.Value
	for _, text := range listItem.FindAllString(typed, -1) {
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		item, err := readScalar(text, kind, subject)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return mcp.Array(items), nil
}

// readScalar reads a value of a JSON Schema type. Double quotes make text wherever text may stand.
func readScalar(typed, kind, subject string) (mcp.Value, error) {
	value := literal(typed)
	switch {
	case kind == "string" && value.Kind() != '"':
		return mcp.String(typed), nil
	case kind == "number" && value.Kind() != '0':
		return nil, fmt.Errorf("%s must be a number, not %.80q. Write it as 1500 or 0.5, with no commas or units", subject, typed)
	case kind == "boolean":
		if value = flagWords[strings.ToLower(typed)]; value == nil {
			return nil, fmt.Errorf("%s must be true or false, not %.80q", subject, typed)
		}
	}
	return value, nil
}

// showOperand spells a value without quotes or brackets, unless it would then be read as another.
func (a Arguments) showOperand(path, op string, value mcp.Value) string {
	plain := bare(value)
	if value.Kind() == '[' {
		var items []string
		for _, item := range elements(value) {
			items = append(items, bare(item))
		}
		plain = strings.Join(items, ", ")
	}
	if again, _ := a.readOperand(path, op, strings.TrimSpace(oneLine.Replace(plain))); string(again) == string(value) {
		return plain
	}
	return string(value)
}
