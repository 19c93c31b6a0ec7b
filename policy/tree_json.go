package policy

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
)

// brackets matches strings and comments too, so that the brackets inside them are passed over.
var brackets = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"?|//[^\n]*|/\*.*?(?:\*/|$)|[\[\]{}]`)

func readJSON(text []byte) (*node, *Problem) {
	// hujson recurses without a bound, so depth is checked before it runs.
	depth := 0
	for _, match := range brackets.FindAllIndex(text, -1) {
		switch text[match[0]] {
		case '[', '{':
			if depth++; depth > maxDepth {
				return nil, tooDeep(newCursor(text).at(match[0]))
			}
		case ']', '}':
			depth--
		}
	}
	// The newline closes a comment on the last line.
	text = append(text, '\n')
	value, err := hujson.Parse(text)
	if err != nil {
		return nil, syntaxProblem(text, err)
	}
	return fromJSON(value, newCursor(text))
}

// syntaxProblem recovers the position, which hujson gives only in its message and in bytes.
func syntaxProblem(text []byte, err error) *Problem {
	at := position{1, 1}
	if _, scanErr := fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &at.line, &at.column); scanErr == nil {
		line := bytes.Split(text, []byte("\n"))[at.line-1]
		at.column = utf8.RuneCount(line[:min(at.column-1, len(line))]) + 1
		err = errors.Unwrap(err)
	}
	return at.problem("This is not valid JSON: %.200s.", err)
}

func fromJSON(value hujson.Value, c *cursor) (*node, *Problem) {
	n := &node{position: c.at(value.StartOffset)}
	switch v := value.Value.(type) {
	case *hujson.Object:
		n.kind = kindObject
		for _, m := range v.Members {
			name, problem := fromJSON(m.Name, c)
			if problem != nil {
				return nil, problem
			}
			child, problem := fromJSON(m.Value, c)
			if problem != nil {
				return nil, problem
			}
			n.members = append(n.members, member{name.position, name.text, child})
		}
	case *hujson.Array:
		n.kind = kindArray
		for _, element := range v.Elements {
			child, problem := fromJSON(element, c)
			if problem != nil {
				return nil, problem
			}
			n.items = append(n.items, child)
		}
	case hujson.Literal:
		n.text = string(v)
		switch v.Kind() {
		case '"':
			unquoted, err := jsontext.AppendUnquote(nil, v)
			if err != nil {
				return nil, n.problem("The string %.80s holds an escape that is not a Unicode character.", n.text)
			}
			n.kind, n.text = kindString, string(unquoted)
		case '0':
			n.kind = kindNumber
		case 't', 'f':
			n.kind = kindBool
		}
	}
	return n, nil
}
