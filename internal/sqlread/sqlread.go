// Package sqlread decides whether SQL text is one statement that only reads.
//
// It recognises a subset of each dialect's grammar, in one pass and with no tree. Whatever lies
// outside that subset is not taken for a read, so the subset errs towards being small.
package sqlread

import "fmt"

// Verdict is what a text was found to be.
type Verdict int

const (
	// Unclear is text outside the grammar, or text that servers could split into tokens in two ways.
	Unclear Verdict = iota
	// ReadOnly is one statement that only reads, locks nothing, and calls only harmless functions.
	ReadOnly
	// NotReadOnly is text that was understood far enough to see that it is something else.
	NotReadOnly
)

// Check judges a text, in time proportional to its length. Unless the verdict is ReadOnly, the
// reason completes a sentence whose subject is the text.
func Check(dialect *Dialect, text string) (verdict Verdict, reason string) {
	p := parser{lexer: lexer{Dialect: dialect, text: text, verdict: ReadOnly}}
	p.start()
	p.statement()
	if p.accept(";") && p.token.kind != end {
		p.stop(NotReadOnly, "has more than one statement")
	}
	if p.token.kind != end {
		p.unexpected()
	}
	p.checkFields()
	return p.verdict, p.reason
}

// maxDepth bounds the stack.
const maxDepth = 200

// parser needs no error returns: after the first fault, every token is the end of the text.
type parser struct {
	lexer
	depth int
	// See checkFields.
	fields          []field
	functionColumns map[string]map[string]bool
}

// is reports whether the token is this keyword or symbol.
func (t *token) is(text string) bool { return t.kind <= symbol && t.text == text }

func (p *parser) at(texts ...string) bool {
	for _, text := range texts {
		if p.token.is(text) {
			return true
		}
	}
	return false
}

// accept takes the token if it is any of these.
func (p *parser) accept(texts ...string) bool {
	found := p.at(texts...)
	if found {
		p.advance()
	}
	return found
}

// acceptPair takes two tokens, or neither.
func (p *parser) acceptPair(first, second string) bool {
	found := p.token.is(first) && p.next.is(second)
	if found {
		p.advance()
		p.advance()
	}
	return found
}

func (p *parser) acceptKind(k kind) bool {
	found := p.token.kind == k
	if found {
		p.advance()
	}
	return found
}

func (p *parser) acceptIn(set words) bool {
	return p.token.kind <= symbol && set[p.token.text] && p.acceptKind(p.token.kind)
}

func (p *parser) require(found bool) {
	if !found {
		p.unexpected()
	}
}

func (p *parser) expect(texts ...string) { p.require(p.accept(texts...)) }

func (p *parser) unexpected() {
	switch {
	case p.verdict != ReadOnly:
	case p.at("into"):
		p.stop(NotReadOnly, "stores its result with INTO")
	case p.at("for", "lock"):
		p.stop(NotReadOnly, "has a FOR or LOCK clause")
	case p.token.kind == end:
		p.stop(Unclear, "ends before its statement does")
	default:
		p.stop(Unclear, fmt.Sprintf("cannot be parsed as a query at byte %d", p.token.offset+1))
	}
}

// descend must be paired with ascend by every rule that can come to call itself.
func (p *parser) descend() {
	if p.depth++; p.depth > maxDepth {
		p.stop(Unclear, "is nested too deeply")
	}
}

func (p *parser) ascend() { p.depth-- }

// list reads items with commas between them.
func (p *parser) list(item func()) {
	for item(); p.accept(","); {
		item()
	}
}

func (p *parser) parenthesised(item func()) {
	p.expect("(")
	p.list(item)
	p.expect(")")
}

func (p *parser) atName() bool {
	return p.token.kind == quotedName || p.token.kind == word && !p.reserved[p.token.text]
}

func (p *parser) name() string {
	text := p.token.text
	p.require(p.atName())
	p.advance()
	return text
}

// label reads a name where even a reserved word is one.
func (p *parser) label() { p.require(p.acceptKind(word) || p.acceptKind(quotedName)) }

func (p *parser) qualifiedName() {
	for p.name(); p.accept("."); {
		p.label()
	}
}

func (p *parser) names() (names []string) {
	p.parenthesised(func() { names = append(names, p.name()) })
	return names
}
