// Package redact masks secrets in JSON and in plain text.
package redact

import (
	"bytes"
	"encoding/json"
	"strings"
)

// Mask stands where a secret was.
const Mask = "[masked]"

// Secrets masks the secrets in valid JSON, and leaves every other token as it is written. If there
// are none, it returns jsonText itself.
func Secrets(jsonText []byte) []byte {
	var m Masker
	return m.JSON(jsonText)
}

// Masker masks secrets and remembers them. Its zero value is ready.
type Masker struct {
	seen []string
}

// Text masks the secrets in plain text.
func (m *Masker) Text(text string) string {
	found := find(text)
	if len(found) == 0 {
		return text
	}
	var out strings.Builder
	done := 0
	for _, secret := range found {
		m.seen = append(m.seen, text[secret.start:secret.end])
		out.WriteString(text[done:secret.start] + Mask)
		done = secret.end
	}
	return out.String() + text[done:]
}

// Quoting masks a text that may quote what has been masked already, in whole or cut short.
func (m *Masker) Quoting(text string) string {
	const recognisable = 8
	for _, secret := range m.seen {
		start := secret[:min(len(secret), recognisable)]
		parts := strings.Split(text, start)
		if len(parts) == 1 || strings.Contains(Mask, start) {
			continue
		}
		for i := 1; i < len(parts); i++ {
			for rest := secret[len(start):]; rest != "" && parts[i] != "" && rest[0] == parts[i][0]; {
				rest, parts[i] = rest[1:], parts[i][1:]
			}
		}
		text = strings.Join(parts, Mask)
	}
	return m.Text(text)
}

// JSON is [Secrets].
func (m *Masker) JSON(text []byte) []byte {
	var out []byte
	done, depth := 0, 0
	secretAt := -1 // the depth of the member whose whole value is being masked
	replace := func(start, end int, with string) {
		quoted, _ := json.Marshal(with) // a string always encodes
		out, done = append(append(out, text[done:start]...), quoted...), end
	}
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']' || c == ',':
			if depth == secretAt {
				secretAt = -1
			}
			if c != ',' {
				depth--
			}
		case c == '"':
			end, value := readString(text, i)
			isKey := bytes.HasPrefix(bytes.TrimLeft(text[end:], " \t\r\n"), []byte(":"))
			if secretAt >= 0 && !isKey && value != "" {
				m.seen = append(m.seen, value)
				replace(i, end, Mask)
			} else if masked := m.Text(value); masked != value {
				replace(i, end, masked)
			}
			if isKey && secretAt < 0 && secretKey(value) {
				secretAt = depth
			}
			i = end - 1
		case secretAt >= 0 && (c == '-' || '0' <= c && c <= '9'):
			end := len(text) - len(bytes.TrimLeft(text[i:], "+-.eE0123456789"))
			m.seen = append(m.seen, string(text[i:end]))
			replace(i, end, Mask)
			i = end - 1
		}
	}
	if out == nil {
		return text
	}
	return append(out, text[done:]...)
}

// readString returns where the JSON string that opens at start ends, and what it says.
func readString(text []byte, start int) (end int, value string) {
	escaped := false
	for end = start + 1; end < len(text) && text[end] != '"'; end++ {
		if text[end] == '\\' {
			escaped = true
			end++
		}
	}
	if end >= len(text) {
		return len(text), string(text[start+1:])
	}
	if !escaped || json.Unmarshal(text[start:end+1], &value) != nil {
		value = string(text[start+1 : end])
	}
	return end + 1, value
}
