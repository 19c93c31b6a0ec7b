package search

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

var (
	toolsFolder  = flag.String("tools", "", "a folder with labelled-tools.jsonl and github-tools.json")
	requestsFile = flag.String("requests", "testdata/requests.tsv", "lines of server/tool[,server/tool]<TAB>request")
)

func readFile(b *testing.B, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		b.Fatal(err)
	}
	return string(data)
}

// BenchmarkAccuracy prints how often a right tool is among the first five, and the misses.
func BenchmarkAccuracy(b *testing.B) {
	if *toolsFolder == "" {
		b.Skip("it needs -tools")
	}
	tools := map[string][]Tool{}
	add := func(server string, tool gjson.Result) {
		tools[server] = append(tools[server], Tool{tool.Get("name").Str, []byte(tool.Raw)})
	}
	for line := range strings.Lines(readFile(b, filepath.Join(*toolsFolder, "labelled-tools.jsonl"))) {
		add(gjson.Get(line, "server").Str, gjson.Parse(line))
	}
	for _, tool := range gjson.Get(readFile(b, filepath.Join(*toolsFolder, "github-tools.json")), "tools").Array() {
		add("github", tool)
	}
	servers, total := slices.Sorted(maps.Keys(tools)), 0
	var indexes []*Index
	for _, server := range servers {
		indexes, total = append(indexes, NewIndex(server, tools[server])), total+len(tools[server])
	}
	var asked, first, found int
	for line := range strings.Lines(readFile(b, *requestsFile)) {
		answers, request, _ := strings.Cut(strings.TrimSpace(line), "\t")
		var names []string
		for i, name := range Rank(request, indexes) {
			names = append(names, servers[i]+"/"+name)
		}
		place := slices.IndexFunc(names, func(name string) bool { return slices.Contains(strings.Split(answers, ","), name) })
		asked++
		if place == 0 {
			first++
		}
		if place >= 0 && place < 5 {
			found++
		} else {
			fmt.Printf("missed %q: %s is at %d, after %v\n", request, answers, place+1, names[:min(len(names), 5)])
		}
	}
	fmt.Printf("%d tools of %d servers, %d requests: %d first, %d in the first five\n", total, len(servers), asked, first, found)
	b.ReportMetric(100*float64(found)/float64(asked), "%top5")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkRank searches 2,000 tools in 50 indexes. They are made of the vocabulary's words, so every alternative has matches.
func BenchmarkRank(b *testing.B) {
	words, random := strings.Fields(vocabularyText), rand.New(rand.NewPCG(1, 2))
	text := func(n int) string {
		picked := make([]string, n)
		for i := range picked {
			picked[i] = words[random.IntN(len(words))]
		}
		return strings.Join(picked, " ")
	}
	indexes := make([]*Index, 50)
	for i := range indexes {
		tools := make([]Tool, 40)
		for j := range tools {
			tools[j] = described(text(3), text(10)+". "+text(60))
		}
		indexes[i] = NewIndex(text(1), tools)
	}
	for name, query := range map[string]string{"plain": "show me who opened this bug and get rid of the old branch", "longest": text(500)[:maxQueryBytes]} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				taken := 0
				for range Rank(query, indexes) {
					if taken++; taken == 5 {
						break
					}
				}
			}
		})
	}
}
