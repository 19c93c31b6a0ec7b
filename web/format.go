package web

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
)

// words turns an ASCII code such as tool_error into "Tool error".
func words(code string) string {
	if code == "" {
		return ""
	}
	return strings.ToUpper(code[:1]) + strings.ReplaceAll(code[1:], "_", " ")
}

// indent lays JSON out for reading, without changing its order or its numbers.
func indent(document []byte) string {
	var out bytes.Buffer
	if json.Indent(&out, document, "", "  ") != nil {
		return string(document)
	}
	return out.String()
}

// count puts a number before the words that agree with it.
func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return strconv.Itoa(n) + " " + many
}
