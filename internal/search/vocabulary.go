package search

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
)

//go:embed vocabulary.txt
var vocabularyText string

const (
	synonymWeight, relatedWeight = 0.75, 0.7
	maxPhraseWords               = 4
)

// An alternative is a term that can stand for a word of the request, and how well.
type alternative struct {
	term   uint64
	weight float32
}

// vocabulary gives the alternatives to a word or phrase, by its stems joined with spaces.
var vocabulary = sync.OnceValue(func() map[string][]alternative {
	all := map[string][]alternative{}
	for line := range strings.Lines(vocabularyText) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		from, to, oneWay := strings.Cut(line, ">")
		weight := float32(relatedWeight)
		if !oneWay {
			to, weight = from, synonymWeight
		}
		var alternatives []alternative
		for target := range strings.FieldsSeq(to) {
			if term, ok := termOf(split(target, len(target))); ok {
				alternatives = append(alternatives, alternative{hash(term), weight})
			}
		}
		for source := range strings.FieldsSeq(from) {
			key := phraseKey(split(source, len(source)))
			all[key] = merge(all[key], alternatives...)
		}
	}
	return all
})

// termOf gives the term under which a word or a pair is indexed. Longer phrases have none.
func termOf(words []word) (string, bool) {
	switch {
	case slices.ContainsFunc(words, func(w word) bool { return w.stop }):
		return "", false
	case len(words) == 1:
		return words[0].stem, true
	case len(words) == 2:
		return pair(words[0].stem, words[1].stem), true
	}
	return "", false
}

func phraseKey(words []word) string {
	stems := make([]string, len(words))
	for i, w := range words {
		stems[i] = w.stem
	}
	return strings.Join(stems, " ")
}

// merge keeps each term once, at its greatest weight.
func merge(into []alternative, more ...alternative) []alternative {
	for _, next := range more {
		if i := slices.IndexFunc(into, func(a alternative) bool { return a.term == next.term }); i >= 0 {
			into[i].weight = max(into[i].weight, next.weight)
		} else {
			into = append(into, next)
		}
	}
	return into
}
