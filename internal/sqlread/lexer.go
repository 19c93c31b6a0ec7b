package sqlread

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type kind int

const (
	word kind = iota
	symbol
	quotedName
	text
	number
	parameter
	end
)

type token struct {
	kind kind
	// text is in lower case for a word, and has no quotes for a quoted name.
	text   string
	offset int
	// spaced is set if white space or a comment comes before the token.
	spaced bool
}

type lexer struct {
	*Dialect
	text        string
	offset      int
	token, next token
	verdict     Verdict
	reason      string
}

// Postgres cuts longer names short, so two that differ here could be one there.
const maxPostgresName = 63

func (l *lexer) start() {
	if strings.IndexByte(l.text, 0) >= 0 || !utf8.ValidString(l.text) {
		l.stop(Unclear, "has a NUL or a byte that is not UTF-8")
	}
	l.advance()
	l.advance()
}

// stop records the first fault, and ends the text.
func (l *lexer) stop(verdict Verdict, reason string) {
	if l.verdict == ReadOnly {
		l.verdict, l.reason = verdict, reason
	}
	l.token, l.next = token{kind: end}, token{kind: end}
}

func (l *lexer) advance() {
	if l.verdict != ReadOnly {
		return
	}
	before := l.offset
	doubt := l.skipSpace()
	next := token{kind: end, offset: l.offset, spaced: l.offset > before}
	if rest := l.text[l.offset:]; doubt == "" && rest != "" {
		var length int
		next.kind, length, doubt = l.scan(rest)
		next.text = rest[:length]
		l.offset += length
	}
	switch {
	case doubt != "":
	case next.kind == word:
		next.text = lowerASCII(next.text)
	case next.kind == quotedName:
		next.text = next.text[1 : len(next.text)-1]
	}
	if l.postgres && (next.kind == word || next.kind == quotedName) && len(next.text) > maxPostgresName {
		doubt = "has a name so long that the server would shorten it"
	}
	if l.token, l.next = l.next, next; doubt != "" {
		l.stop(Unclear, doubt)
	}
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\n' || c == '\r' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func (l *lexer) skipSpace() (doubt string) {
	for l.offset < len(l.text) {
		switch rest := l.text[l.offset:]; {
		case isSpace(rest[0]):
			l.offset++
		case strings.HasPrefix(rest, "--") || !l.postgres && rest[0] == '#':
			if !l.postgres && rest[0] == '-' && len(rest) > 2 && !isSpace(rest[2]) {
				return "has -- with no space after it, which may or may not start a comment"
			}
			line, _, _ := strings.Cut(rest, "\n")
			if strings.Contains(strings.TrimSuffix(line, "\r"), "\r") {
				return "has a carriage return that may or may not end a comment"
			}
			l.offset += len(line)
		case strings.HasPrefix(rest, "/*"):
			body, _, closed := strings.Cut(rest[2:], "*/")
			switch {
			case !closed:
				return "has a comment that is not closed"
			case strings.Contains(body, "/*") || strings.HasSuffix(body, "/"):
				return "has a comment inside a comment"
			case strings.HasPrefix(body, "+") || strings.Contains(body[:min(2, len(body))], "!"): // MariaDB has /*M!
				return "has a comment that a server may execute or take as a hint"
			}
			l.offset += len(body) + len("/**/")
		default:
			return ""
		}
	}
	return ""
}

// scan measures the token with which rest starts.
func (l *lexer) scan(rest string) (k kind, length int, doubt string) {
	switch c := rest[0]; {
	case c == '(' || c == ')' || c == ',' || c == ';':
		return symbol, 1, ""
	case isDigit(c) || c == '.' && len(rest) > 1 && isDigit(rest[1]):
		return scanNumber(number, rest, 0)
	case c == '\'' || c == '"' && !l.postgres:
		// Under ANSI_QUOTES the second is a name, which the grammar never takes for a function's.
		return scanQuoted(text, rest)
	case c == '"' || c == '`' && !l.postgres:
		return scanQuoted(quotedName, rest)
	case c == '$' && l.postgres:
		return scanDollar(rest)
	case c == '?' && !l.postgres:
		return parameter, 1, ""
	case strings.HasPrefix(rest, "@@") && !l.postgres && wordLength(rest[2:]) > 0:
		return word, 2 + wordLength(rest[2:]), ""
	case (c == 'u' || c == 'U') && (strings.HasPrefix(rest[1:], "&'") || strings.HasPrefix(rest[1:], `&"`)):
		return end, 0, "has Unicode escapes"
	case c != '$' && wordLength(rest[:min(len(rest), utf8.UTFMax)]) > 0:
		return word, wordLength(rest), ""
	}
	if length = l.symbolLength(rest); length == 0 {
		doubt = "has a character or an operator that is not known"
	}
	return symbol, length, doubt
}

func wordLength(rest string) int {
	for i, r := range rest {
		if r != '_' && r != '$' && !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return i
		}
	}
	return len(rest)
}

// lowerASCII leaves other letters alone, as servers do: the Kelvin sign is no k.
func lowerASCII(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, name)
}

func skipDigits(rest string, i int) int {
	for i < len(rest) && isDigit(rest[i]) {
		i++
	}
	return i
}

func scanNumber(k kind, rest string, from int) (_ kind, length int, doubt string) {
	i := skipDigits(rest, from)
	if i < len(rest) && rest[i] == '.' {
		i = skipDigits(rest, i+1)
	}
	if i+1 < len(rest) && (rest[i] == 'e' || rest[i] == 'E') {
		digits := i + 1
		if rest[digits] == '+' || rest[digits] == '-' {
			digits++
		}
		if after := skipDigits(rest, digits); after > digits {
			i = after
		}
	}
	if wordLength(rest[i:]) > 0 || strings.HasPrefix(rest[i:], ".") {
		doubt = "has a number that runs into a name"
	}
	return k, i, doubt
}

// scanQuoted accepts only what ends at the same place whether or not a backslash escapes. That depends
// on standard_conforming_strings or NO_BACKSLASH_ESCAPES, and in some encodings on the byte before it.
func scanQuoted(k kind, rest string) (_ kind, length int, doubt string) {
	quote := rest[0]
	for i := 1; i < len(rest); i++ {
		beforeQuote := i+1 < len(rest) && rest[i+1] == quote
		switch {
		case rest[i] == '\\' && (beforeQuote || rest[i-1] >= utf8.RuneSelf):
			return end, 0, "has a backslash whose meaning depends on the server's settings"
		case rest[i] == '\\' || rest[i] == quote && beforeQuote:
			i++
		case rest[i] == quote:
			return k, i + 1, ""
		}
	}
	return end, 0, "has a quote that is not closed"
}

func scanDollar(rest string) (_ kind, length int, doubt string) {
	if len(rest) > 1 && isDigit(rest[1]) {
		return scanNumber(parameter, rest, 1)
	}
	if tag, body, opened := strings.Cut(rest[1:], "$"); opened && len(tag) <= maxPostgresName && wordLength(tag) == len(tag) {
		delimiter := rest[:len(tag)+2]
		if inside := strings.Index(body, delimiter); inside >= 0 {
			return text, inside + 2*len(delimiter), ""
		}
	}
	return end, 0, "has a dollar quote that is not closed"
}

// symbolLength returns 0 for what is not built in. In Postgres that could be a user's operator, which calls a function.
func (l *lexer) symbolLength(rest string) int {
	switch {
	case rest[0] == '.':
		return 1
	case !l.postgres:
		for length := min(3, len(rest)); length > 0; length-- {
			if l.operators[rest[:length]] || rest[:length] == "!" || rest[:length] == "~" {
				return length
			}
		}
		return 0
	case strings.HasPrefix(rest, "::"):
		return 2
	case rest[0] == '[' || rest[0] == ']' || rest[0] == ':':
		return 1
	}
	// Postgres takes the longest run up to a comment, less any final signs if it has only standard characters.
	const standard, others, longest = "+-*/<>=", "~!@#%^&|`?", 6
	length := 0
	for length < len(rest) && strings.IndexByte(standard+others, rest[length]) >= 0 && !strings.HasPrefix(rest[length:], "--") && !strings.HasPrefix(rest[length:], "/*") {
		if length++; length > longest {
			return 0
		}
	}
	for length > 1 && (rest[length-1] == '+' || rest[length-1] == '-') && !strings.ContainsAny(rest[:length], others) {
		length--
	}
	if !l.operators[rest[:length]] {
		return 0
	}
	return length
}
