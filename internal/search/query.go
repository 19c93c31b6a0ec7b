package search

import "slices"

const (
	maxQueryBytes = 2000
	// A long request keeps its first words, and only the first of those get alternatives.
	maxQueryWords, maxAlternatives = 20, 160

	pairWeight, prefixWeight = 0.4, 0.5
	// idiomWeight is for a word inside a known phrase, where it may not mean itself.
	idiomWeight = 0.7
	vagueWeight = 0.5
)

// vagueWords say little about which tool is wanted.
var vagueWords = stemsOf(`up down out off back now today currently right thing stuff one way many give tell show see look go take make
	get put use kind new old far inside there every everything someone people try help still already just like know`)

// A concept is one thing that a request says, with the terms that can stand for it. A tool scores by the best of them.
type concept struct {
	weight float32
	// own is the request's own term, or 0 for a phrase of the vocabulary.
	own          uint64
	alternatives []alternative
}

func concepts(words []word) []concept {
	var found []concept
	budget, seen := maxAlternatives, map[string]bool{}
	add := func(key string, c concept) {
		if seen[key] {
			return
		}
		c.alternatives = c.alternatives[:min(len(c.alternatives), budget)]
		seen[key], budget, found = true, budget-len(c.alternatives), append(found, c)
	}
	previous, idiomEnd, kept := "", 0, 0
	for i, w := range words {
		for n := min(maxPhraseWords, len(words)-i); n > 1 && i+n > idiomEnd; n-- {
			if key := phraseKey(words[i : i+n]); vocabulary()[key] != nil {
				add(key, concept{weight: 1.2, alternatives: vocabulary()[key]})
				idiomEnd = i + n
			}
		}
		alternatives := vocabulary()[w.stem]
		if w.stop {
			if alternatives != nil && i >= idiomEnd {
				add(w.stem, concept{weight: vagueWeight, alternatives: alternatives})
			}
			continue
		}
		c := concept{1, hash(w.stem), alternatives}
		if term, ok := prefix(w.stem); ok {
			c.alternatives = append(slices.Clip(alternatives), alternative{hash(term), prefixWeight})
		}
		if vagueWords[w.stem] {
			c.weight *= vagueWeight
		}
		if i < idiomEnd {
			c.weight *= idiomWeight
		}
		add(w.stem, c)
		if previous != "" {
			add(pair(previous, w.stem), concept{weight: pairWeight, own: hash(pair(previous, w.stem))})
		}
		if previous, kept = w.stem, kept+1; kept == maxQueryWords {
			break
		}
	}
	return found
}
