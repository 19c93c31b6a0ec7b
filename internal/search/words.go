package search

import (
	"strings"
	"unicode"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"
)

const (
	maxWordBytes = 64
	prefixBytes  = 5
)

// A word is a stem, and whether it is too common to search for.
type word struct {
	stem string
	stop bool
}

var stopWords = setOf(`a about after again all also am an and another any anything are as at be been being but by can could d did do does doing don
	e each else for from g had has have he her here him his how i if in into is isn it its just let ll m may me might much must my need no not of on onto or
	our ours over please re s shall she should so some something t than that the their them then there these they this those to too us ve via want was
	we were what when where whether which while who whom whose why will with would yet you your`)

func setOf(list string) map[string]bool {
	set := map[string]bool{}
	for item := range strings.FieldsSeq(list) {
		set[item] = true
	}
	return set
}

// unspaced reports whether r's script puts no spaces around its words, or joins particles to them.
func unspaced(r rune) bool {
	return r >= 0xe00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

// split cuts the first maxBytes of a text into words, at punctuation and changes of case. In an
// unspaced script each character is a word.
func split(text string, maxBytes int) []word {
	var words []word
	runes := []rune(norm.NFKC.String(text[:min(len(text), maxBytes)]))
	runes = runes[:min(len(runes), maxBytes)] // normalising can lengthen it
	start := 0
	cut := func(end, next int) {
		if end > start {
			words = append(words, newWord(string(runes[start:end])))
		}
		start = next
	}
	for i, r := range runes {
		switch {
		case !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r):
			cut(i, i+1)
		case unspaced(r):
			cut(i, i)
			cut(i+1, i+1)
		case i > start && startsHump(runes, i):
			cut(i, i)
		}
	}
	cut(len(runes), 0)
	return words
}

// startsHump finds the U of getUser and the S of HTTPServer, but not the L of URLs.
func startsHump(runes []rune, i int) bool {
	return unicode.IsUpper(runes[i]) &&
		(unicode.IsLower(runes[i-1]) || i+2 < len(runes) && unicode.IsLower(runes[i+1]) && unicode.IsLower(runes[i+2]))
}

func newWord(text string) word {
	text = strings.ToLower(text)
	if len(text) > maxWordBytes {
		return word{stem: text[:maxWordBytes]}
	}
	if stopWords[text] {
		return word{text, true}
	}
	env := snowballstem.NewEnv(text)
	english.Stem(env)
	return word{stem: env.Current()}
}

// pair is the term for two neighbours. It is also their compound's, so "web hook" finds "webhook".
func pair(first, second string) string { return first + second }

// prefix is the term shared by words that begin alike, for the relatives that a stemmer leaves apart.
func prefix(stem string) (string, bool) {
	if len(stem) < prefixBytes {
		return "", false
	}
	return stem[:prefixBytes] + "*", true
}
