package search

import (
	"container/heap"
	"iter"
	"math"
	"strings"
)

const (
	// serverContext favours the server that accounts for most of the request.
	serverContext = 0.35
	// nameBonus is the gain of a tool whose whole name the request accounts for.
	nameBonus = 0.75
	// secondMatch is what a concept's other terms add to its best.
	secondMatch             = 0.25
	sameIntent, otherIntent = 1.15, 0.7
	exactName               = 1e6
)

// Rank yields the tools that fit a query at all, best first, each with the position of its index.
func Rank(query string, indexes []*Index) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		words := split(query, maxQueryBytes)
		s := newScorer(indexes)
		for _, c := range concepts(words) {
			s.add(c)
		}
		found := s.results(strings.TrimSpace(query), requestIntent(words))
		for heap.Init(&found); len(found) > 0; heap.Pop(&found) {
			if best := found[0]; !yield(best.index, indexes[best.index].tools[best.tool].name) {
				return
			}
		}
	}
}

// A scorer numbers the tools of all indexes in one run.
type scorer struct {
	indexes []*Index
	first   []int
	tallies []tally
	touched []int
	// context is what each server's tools get for the concepts that any of them matches, and top its best for the concept at hand.
	context, top []float32
	// postings are those of the term at hand, by index.
	postings [][]posting
}

type tally struct {
	score, nameShare float32
	// These are for the concept at hand.
	best, second, bestShare float32
}

func newScorer(indexes []*Index) *scorer {
	s := &scorer{indexes: indexes, first: make([]int, len(indexes)), postings: make([][]posting, len(indexes))}
	s.context, s.top = make([]float32, len(indexes)), make([]float32, len(indexes))
	total := 0
	for i, index := range indexes {
		s.first[i] = total
		total += len(index.tools)
	}
	s.tallies = make([]tally, total)
	return s
}

// load finds a term's postings, and returns how many there are.
func (s *scorer) load(term uint64) (tools int) {
	for i, index := range s.indexes {
		s.postings[i] = index.lookUp(term)
		tools += len(s.postings[i])
	}
	return tools
}

// rarity is BM25's inverse document frequency.
func (s *scorer) rarity(tools int) float32 {
	return float32(math.Log(1 + (float64(len(s.tallies)-tools)+0.5)/(float64(tools)+0.5)))
}

func (s *scorer) add(c concept) {
	own := s.load(c.own)
	s.match(s.rarity(own), 1)
	for _, a := range c.alternatives {
		if a.term != c.own {
			// Counting both keeps a rare synonym of a common word from outweighing the word.
			s.match(a.weight*s.rarity(min(s.load(a.term)+own, len(s.tallies))), a.weight)
		}
	}
	for _, at := range s.touched {
		t := &s.tallies[at]
		*t = tally{score: t.score + c.weight*(t.best+secondMatch*t.second), nameShare: t.nameShare + t.bestShare}
	}
	s.touched = s.touched[:0]
	for i, top := range s.top {
		s.context[i], s.top[i] = s.context[i]+c.weight*top, 0
	}
}

// match credits the loaded term to the concept at hand.
func (s *scorer) match(worth, likeness float32) {
	for i, postings := range s.postings {
		for _, p := range postings {
			at := s.first[i] + int(p.tool)
			t, score := &s.tallies[at], worth*p.strength
			if t.best == 0 {
				s.touched = append(s.touched, at)
			}
			if score > t.best {
				t.best, t.second = score, t.best
				if score > s.top[i] {
					s.top[i] = score
				}
			} else if score > t.second {
				t.second = score
			}
			if share := likeness * p.nameShare; share > t.bestShare {
				t.bestShare = share
			}
		}
	}
}

func (s *scorer) results(query string, wanted intent) results {
	found := make(results, 0, len(s.tallies))
	_, unqualified, _ := strings.Cut(query, "__")
	for i, index := range s.indexes {
		for j, tool := range index.tools {
			t := s.tallies[s.first[i]+j]
			score := t.score * (1 + nameBonus*min(t.nameShare, 1))
			if score > 0 {
				score += serverContext * s.context[i]
			}
			switch {
			case strings.EqualFold(tool.name, query) || tool.name == unqualified:
				score = (1 + score) * exactName
			case wanted == unknown || tool.intent == unknown:
			case wanted == tool.intent:
				score *= sameIntent
			default:
				score *= otherIntent
			}
			if score > 0 {
				found = append(found, result{score, i, j})
			}
		}
	}
	return found
}

type result struct {
	score       float32
	index, tool int
}

// results is a heap, since callers seldom read past the first few.
type results []result

func (r results) Len() int      { return len(r) }
func (r results) Swap(i, j int) { r[i], r[j] = r[j], r[i] }

func (r results) Less(i, j int) bool {
	a, b := r[i], r[j]
	if a.score != b.score {
		return a.score > b.score
	}
	return a.index < b.index || a.index == b.index && a.tool < b.tool
}

func (r *results) Push(x any) { *r = append(*r, x.(result)) }

func (r *results) Pop() any {
	*r = (*r)[:len(*r)-1]
	return nil // Rank has read it already
}
