// Package search ranks tools by how well they fit a request. It is pure.
package search

import (
	"hash/maphash"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Tool is a tool's name, and its definition as JSON.
type Tool struct {
	Name       string
	Definition []byte
}

// Index holds one server's tools. It never changes.
type Index struct {
	tools    []entry
	terms    map[uint64]span
	postings []posting
	bytes    int
}

type entry struct {
	name   string
	intent intent
}

type span struct{ start, end int32 }

// A posting says how strongly a term belongs to a tool, and how much of the tool's name it is.
type posting struct {
	tool                int32
	strength, nameShare float32
}

// A field's usual length is fixed, not averaged, so that scores from different indexes compare.
type field struct {
	weight, usualWords float32
	maxBytes           int
	// phrases has pairs and prefixes indexed too.
	phrases bool
}

var (
	nameField    = field{4, 3, 256, true}
	serverField  = field{3, 2, 128, true}
	titleField   = field{1, 4, 256, true}
	summaryField = field{2.2, 8, 300, true}
	detailField  = field{0.6, 30, 2000, false}
	paramField   = field{0.5, 8, 600, false}
	enumField    = field{0.6, 10, 600, false}
	helpField    = field{0.3, 30, 2000, false}
)

const (
	// BM25's k1 and b.
	saturation, lengthEffect = 1.8, 0.65
	maxSchemaDepth           = 4
	// termBytes allows for a map that has just grown.
	termBytes, postingBytes, entryBytes, indexBytes = 48, 12, 48, 512
)

var seed = maphash.MakeSeed()

func hash(term string) uint64 { return maphash.String(seed, term) }

// NewIndex indexes the tools of the server with this slug.
func NewIndex(server string, tools []Tool) *Index {
	x := &Index{tools: make([]entry, len(tools)), bytes: indexBytes}
	byTerm, total := map[uint64][]posting{}, 0
	for i, tool := range tools {
		definition := gjson.ParseBytes(tool.Definition)
		doc := document{}
		name := doc.add(nameField, tool.Name)
		for _, stem := range name {
			counted := doc[hash(stem)]
			counted.nameShare += 1 / float32(len(name))
			doc[hash(stem)] = counted
		}
		doc.add(serverField, server)
		summary := doc.addDefinition(definition)
		for term, counted := range doc {
			byTerm[term] = append(byTerm[term], posting{int32(i), counted.frequency / (counted.frequency + saturation), counted.nameShare}) //nolint:gosec // catalogues are far smaller
		}
		total += len(doc)
		x.tools[i] = entry{strings.Clone(tool.Name), toolIntent(definition.Get("annotations.readOnlyHint"), name, summary)}
		x.bytes += entryBytes + 2*len(tool.Name)
	}
	x.terms, x.postings = make(map[uint64]span, len(byTerm)), slices.Grow([]posting(nil), total)
	for term, postings := range byTerm {
		x.terms[term] = span{int32(len(x.postings)), int32(len(x.postings) + len(postings))} //nolint:gosec // likewise
		x.postings = append(x.postings, postings...)
	}
	x.bytes += len(x.terms)*termBytes + cap(x.postings)*postingBytes
	return x
}

// Bytes is an upper bound on the memory that the index holds.
func (x *Index) Bytes() int { return x.bytes }

func (x *Index) lookUp(term uint64) []posting {
	at := x.terms[term]
	return x.postings[at.start:at.end]
}

// A document is one tool's terms, with their weighted frequencies.
type document map[uint64]struct{ frequency, nameShare float32 }

// add indexes a text, and returns its stems.
func (d document) add(f field, text string) (stems []string) {
	for _, w := range split(text, f.maxBytes) {
		if !w.stop {
			stems = append(stems, w.stem)
		}
	}
	weight := f.weight / (1 - lengthEffect + lengthEffect*float32(len(stems))/f.usualWords)
	weight = min(weight, 1.2*f.weight)
	count := func(term string) {
		counted := d[hash(term)]
		counted.frequency += weight
		d[hash(term)] = counted
	}
	for i, stem := range stems {
		count(stem)
		if !f.phrases {
			continue
		}
		if i > 0 {
			count(pair(stems[i-1], stem))
		}
		if term, ok := prefix(stem); ok {
			count(term)
		}
	}
	return stems
}

// addDefinition returns the stems of the description's first sentence.
func (d document) addDefinition(definition gjson.Result) []string {
	title := definition.Get("title").Str
	if title == "" {
		title = definition.Get("annotations.title").Str
	}
	d.add(titleField, title)

	description := strings.TrimSpace(definition.Get("description").Str)
	end := min(len(description), summaryField.maxBytes)
	for _, stop := range []string{". ", "\n", "。"} {
		if i := strings.Index(description[:end], stop); i >= 0 {
			end = i
		}
	}
	d.add(detailField, description[end:])

	var schema schemaText
	schema.read(definition.Get("inputSchema"), maxSchemaDepth)
	d.add(paramField, string(schema.names))
	d.add(enumField, string(schema.values))
	d.add(helpField, string(schema.help))
	return d.add(summaryField, description[:end])
}

type schemaText struct{ names, values, help []byte }

func (s *schemaText) read(schema gjson.Result, depth int) {
	if depth == 0 || !schema.IsObject() {
		return
	}
	s.help = extend(s.help, schema.Get("description").Str, helpField)
	schema.Get("enum").ForEach(func(_, value gjson.Result) bool {
		s.values = extend(s.values, value.Str, enumField)
		return len(s.values) < enumField.maxBytes
	})
	for _, keyword := range []string{"properties", "anyOf", "oneOf"} {
		schema.Get(keyword).ForEach(func(name, member gjson.Result) bool {
			s.names = extend(s.names, name.Str, paramField)
			s.read(member, depth-1)
			return len(s.names) < paramField.maxBytes
		})
	}
	s.read(schema.Get("items"), depth-1)
}

func extend(text []byte, more string, f field) []byte {
	if more == "" || len(text) >= f.maxBytes {
		return text
	}
	return append(append(text, more[:min(len(more), f.maxBytes)]...), ' ')
}
