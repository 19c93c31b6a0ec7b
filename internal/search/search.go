// Package search ranks tools by how well they fit a request. It is pure.
package search

import (
	"cmp"
	"encoding/json"
	"iter"
	"math"
	"slices"
	"strings"
	"unicode"
)

// Tool is a tool's name, and its definition as JSON.
type Tool struct {
	Name       string
	Definition []byte
}

// Index holds one server's tools. It never changes.
type Index struct {
	names    []string
	postings map[string][]int
	bytes    int
}

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// NewIndex indexes the tools of the server with this slug.
func NewIndex(server string, tools []Tool) *Index {
	index := &Index{postings: map[string][]int{}}
	for i, tool := range tools {
		var definition struct{ Description string }
		_ = json.Unmarshal(tool.Definition, &definition) // without one, the name is indexed alone
		index.names = append(index.names, tool.Name)
		for _, word := range slices.Compact(slices.Sorted(slices.Values(words(server + " " + tool.Name + " " + definition.Description)))) {
			index.postings[word], index.bytes = append(index.postings[word], i), index.bytes+len(word)+64
		}
	}
	return index
}

// Bytes is an upper bound on the memory that the index holds.
func (x *Index) Bytes() int { return x.bytes }

// Rank yields the tools that fit a query at all, best first, each with the position of its index.
func Rank(query string, indexes []*Index) iter.Seq2[int, string] {
	type place struct{ index, tool int }
	scores := map[place]float64{}
	for _, word := range words(query) {
		var found []place
		for i, index := range indexes {
			for _, tool := range index.postings[word] {
				found = append(found, place{i, tool})
			}
		}
		for _, at := range found {
			scores[at] += 1 / math.Sqrt(float64(len(found)))
		}
	}
	var ranked []place
	for at := range scores {
		ranked = append(ranked, at)
	}
	slices.SortFunc(ranked, func(a, b place) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a.index-b.index, a.tool-b.tool) })
	return func(yield func(int, string) bool) {
		for _, at := range ranked {
			if !yield(at.index, indexes[at.index].names[at.tool]) {
				return
			}
		}
	}
}
