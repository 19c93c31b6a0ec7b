package draft

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/toolgate/toolgate/internal/mcp"
)

var (
	pathStep   = regexp.MustCompile(`^(?:\.([^.\[\]*"'\s]+)|\[("(?:[^"\\]|\\.)*")\]|\[(0|[1-9][0-9]{0,8}|\*)\])`)
	identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	celWords   = strings.Fields("true false null in as break const continue else for function if import let loop package namespace return var void while")

	// celForms spell the operators, given a value and an operand.
	celForms = map[string]string{
		"eq": "%s == %s", "neq": "%s != %s", "in": "%s in %s", "not_in": "!(%s in %s)", "lt": "%s < %s", "lte": "%s <= %s", "gt": "%s > %s", "gte": "%s >= %s",
		"contains": "%s.contains(%s)", "starts_with": "%s.startsWith(%s)", "ends_with": "%s.endsWith(%s)", "regex": "%s.matches(%s)",
		"within": "within(%s, %s)", "host_in": "hostIn(%s, %s)",
	}
)

// InCEL reports whether [ThisOrThat] takes an operator.
func InCEL(op string) bool { return celForms[op] != "" }

// testInCEL spells a condition, as it was typed, as an expression that must hold.
func (a Arguments) testInCEL(path, op, typed string) (string, error) {
	path = a.fullPath(path)
	operand, err := a.readOperand(path, op, typed)
	form := celForms[op]
	switch {
	case err != nil:
		return "", err
	case form == "":
		return "", fmt.Errorf("%.80q is not a test that can be chosen here", op)
	case op == "contains" && a.typeAt(path) == "array":
		form = "%[2]s in %[1]s"
	case op == "in" && path == "user.groups":
		form = "%s.exists(g, g in %s)"
	case op == "not_in" && path == "user.groups":
		form = "!%s.exists(g, g in %s)"
	}
	return forEach(path, func(value string) string { return fmt.Sprintf(form, value, valueInCEL(operand)) })
}

// forEach spells a test of all that a path leads to. As in require, [*] must meet at least one element.
func forEach(path string, test func(value string) string) (string, error) {
	end := strings.IndexAny(path+".", ".[")
	value, rest, before, after := path[:end], path[end:], "", ""
	for rest != "" {
		match := pathStep.FindStringSubmatch(rest)
		if match == nil {
			return "", fmt.Errorf("%.80q is not an argument's path, such as items[0].id", path)
		}
		switch key := cmp.Or(match[1], mcp.Text(mcp.Value(match[2]))); {
		case match[3] == "*":
			element := "e" + strconv.Itoa(len(after)+1)
			before, after = before+fmt.Sprintf("size(%s) > 0 && %[1]s.all(%s, ", value, element), after+")"
			value = element
		case match[3] != "":
			value += match[0]
		case identifier.MatchString(key) && !slices.Contains(celWords, key):
			value += "." + key
		default:
			value += "[" + strconv.Quote(key) + "]"
		}
		rest = rest[len(match[0]):]
	}
	return before + test(value) + after, nil
}

// valueInCEL spells a JSON value. CEL reads all of Go's escapes, but not all of JSON's.
func valueInCEL(value mcp.Value) string {
	var parts []string
	switch value.Kind() {
	case '"':
		return strconv.Quote(mcp.Text(value))
	case '[':
		for _, element := range elements(value) {
			parts = append(parts, valueInCEL(element))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case '{':
		for _, member := range children(value) {
			parts = append(parts, strconv.Quote(member.Name)+": "+valueInCEL(member.Value))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return string(value)
}
