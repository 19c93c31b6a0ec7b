package risk

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/policy"
)

// Assess assesses one server's tools, in order.
func Assess(tools []mcp.Tool) []Assessment {
	definitions := make([]*definition, len(tools))
	inParallel(len(tools), func(from, to int) {
		for i := from; i < to; i++ {
			definitions[i] = readDefinition(tools[i])
		}
	})
	server := newSiblings(definitions)
	assessments := make([]Assessment, len(tools))
	inParallel(len(tools), func(from, to int) {
		var search poisonSearch
		for i := from; i < to; i++ {
			assessments[i] = definitions[i].assess(server, search.in(tools[i].Definition))
		}
	})
	return assessments
}

// SignalsOf returns the signals of a tool whose category is settled.
func SignalsOf(tool mcp.Tool, category policy.Category) []Signal {
	var search poisonSearch
	signals := readDefinition(tool).signals(category)
	if poisoned := search.in(tool.Definition); poisoned != nil {
		signals = append(signals, poisoned.signal())
	}
	return signals
}

func (p *poison) signal() Signal { return Signal{SignalPoisoned, "The definition " + p.what + "."} }

// inParallel shares a large catalogue among the processors.
func inParallel(count int, work func(from, to int)) {
	var group sync.WaitGroup
	size := max(500, count/runtime.GOMAXPROCS(0)+1)
	for from := size; from < count; from += size {
		group.Go(func() { work(from, min(from+size, count)) })
	}
	work(0, min(size, count))
	group.Wait()
}

func (d *definition) assess(server siblings, poisoned *poison) Assessment {
	findings := d.classify(server)
	var related []*definition
	if d.description == "" {
		related = server.related(d)
	}
	if suggested := server.suggest(related); len(findings) == 0 && suggested.category != unknown {
		suggested.Evidence = Evidence{SourceSiblings, namesOf(related)}
		findings = append(findings, suggested)
	}
	decisive := worst(findings)

	a := Assessment{Name: d.name, Category: cmp.Or(decisive.category, policy.CategoryOther), Summary: d.summary()}
	for _, f := range findings {
		if !slices.Contains(a.Evidence, f.Evidence) {
			a.Evidence = append(a.Evidence, f.Evidence)
		}
	}
	if len(findings) == 0 {
		a.Evidence = []Evidence{{SourceName, excerpt(d.name)}}
	}
	if len(related) > 0 && decisive.Source != SourceSiblings {
		a.Evidence = append(a.Evidence, Evidence{SourceSiblings, namesOf(related)})
	}
	a.Signals = d.signals(a.Category)
	a.Confidence = a.confidence(findings)
	if poisoned != nil {
		a.Signals = append(a.Signals, poisoned.signal())
		a.Evidence = append(a.Evidence, poisoned.Evidence)
	}
	a.conclude()
	a.Rationale = a.explain(decisive, related)
	return a
}

// confidence ranks assessments for review. It is not a probability.
func (a Assessment) confidence(findings []finding) float64 {
	percent := 60
	for _, f := range findings {
		if f.category == a.Category {
			percent += 15
		} else {
			percent -= 10
		}
	}
	if len(findings) == 0 || findings[0].Source == SourceSiblings {
		percent = 35
	}
	if a.Has(SignalNoDescription) {
		percent -= 15
	}
	if a.Has(SignalAnnotationConflict) {
		percent -= 15
	}
	return float64(min(max(percent, 10), 95)) / 100
}

func (d *definition) summary() string {
	if d.description == "" {
		spoken := make([]string, len(d.nameWords))
		for i, w := range d.nameWords {
			spoken[i] = strings.ToLower(d.name[w.start:w.end])
		}
		return `No description. Its name reads as "` + excerpt(strings.TrimSuffix(strings.Join(spoken, " "), " tool")) + `".`
	}
	first, _, _ := strings.Cut(d.description, "\n\n")
	if end := strings.Index(first, ". "); end > 20 {
		first = first[:end+1]
	}
	return excerpt(first)
}

var grounds = map[string]string{
	SourceName:        "its name",
	SourceDescription: "its description",
	SourceSchema:      "its arguments",
	SourceAnnotations: "the server's annotations",
	SourceSiblings:    "the tools beside it",
}

func (a Assessment) explain(decisive finding, related []*definition) string {
	text := excerpt(a.Name) + " " + doings[a.Category]
	if decisive.category != unknown {
		text += ", going by " + grounds[decisive.Source]
		if decisive.verb.text != "" {
			text += fmt.Sprintf(" (%q)", decisive.verb.text)
		}
	}
	text += ". "
	if a.Has(SignalNoDescription) {
		text += "Its description is empty, so this is less certain. "
	}
	if len(related) > 0 {
		text += "Sibling tools were used for context: " + namesOf(related) + ". "
	}
	return text + a.advice()
}
