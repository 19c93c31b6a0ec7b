package mcp

import "bytes"

// MaxDepth is how deeply a client's message may nest.
const MaxDepth = 128

var errTooDeep = Errorf(CodeInvalidRequest, "Invalid request: the message nests more than %d levels deep.", MaxDepth)

// tooDeep reports whether JSON text nests beyond [MaxDepth]. jsontext's own limit is fixed, at 10,000.
func tooDeep(text []byte) bool {
	if bytes.Count(text, []byte("{"))+bytes.Count(text, []byte("[")) <= MaxDepth {
		return false
	}
	depth, quoted := 0, false
	for i := 0; i < len(text) && depth <= MaxDepth; i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
	}
	return depth > MaxDepth
}
