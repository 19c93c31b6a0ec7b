package search

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func described(name, description string) Tool {
	return Tool{name, fmt.Appendf(nil, `{"description":%q}`, description)}
}

func ranked(query string, indexes ...*Index) (names []string) {
	for i, name := range Rank(query, indexes) {
		names = append(names, fmt.Sprint(i, "/", name))
	}
	return names
}

func TestTheFittingToolComesFirst(t *testing.T) {
	t.Parallel()
	indexes := []*Index{
		NewIndex("tracker", []Tool{
			described("create_issue", "Create an issue."), described("delete_issue", "Delete an issue."), described("get_issue", "Get an issue."),
			described("listPullRequests", ""), described("about", ""), {"malformed", []byte(`{"description":[`)},
			{"export", []byte(`{"inputSchema":{"properties":{"rows":{"items":{"properties":{"format":{"enum":["parquet"]}}}}}}}`)},
		}),
		NewIndex("helpdesk", []Tool{
			described("get_issue", "Get an issue."), described("t1", "查询城市的天气预报"), described("t2", "发送电子邮件"),
			described("t3", "Удалить файл"), described("t4", "Registers a webhook."),
		}),
		NewIndex("empty", nil),
	}
	for query, want := range map[string]string{
		"deleting issues":        "0/delete_issue",
		"get rid of this ticket": "0/delete_issue",
		"who opened this bug":    "0/get_issue",
		"how do I file a bug":    "0/create_issue",
		"open PRs":               "0/listPullRequests",
		"the issue in helpdesk":  "1/get_issue",
		"helpdesk__get_issue":    "1/get_issue",
		"about":                  "0/about",
		"malformed":              "0/malformed",
		"parquet":                "0/export",
		"明天的天气":                  "1/t1",
		"ФАЙЛ":                   "1/t3",
		"web hook":               "1/t4",
	} {
		if got := ranked(query, indexes...); len(got) == 0 || got[0] != want {
			t.Errorf("%q found %v, want %s first", query, got, want)
		}
	}
	for _, query := range []string{"", "zebra", "of the", "\xff?!"} {
		if got := ranked(query, indexes...); got != nil {
			t.Errorf("%q found %v", query, got)
		}
	}
}

func TestAWordBeatsItsSynonymAndTiesKeepTheirOrder(t *testing.T) {
	t.Parallel()
	index := NewIndex("s", []Tool{described("erase_row", ""), described("delete_row", ""), described("ping", "")})
	want := []string{"0/delete_row", "1/delete_row", "0/erase_row", "1/erase_row"}
	if got := ranked("delete", index, index); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestHugeTextsAreCut(t *testing.T) {
	t.Parallel()
	var text strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&text, "%c w%d ", 0x4e00+i%20_000, i)
	}
	definition := fmt.Appendf(nil, `{"title":%[1]q,"description":%[1]q,"inputSchema":{"properties":{%[1]q:{"description":%[1]q,"enum":[%[1]q]}}}}`, text.String())
	if size := NewIndex("s", []Tool{{"huge", definition}}).Bytes(); size > 128<<10 {
		t.Errorf("the index takes %d bytes", size)
	}
	terms := 0
	for _, c := range concepts(split(vocabularyText[400:], maxQueryBytes)) {
		terms += 1 + len(c.alternatives)
	}
	if terms > maxAlternatives+4*maxQueryWords {
		t.Errorf("a long query looks up %d terms", terms)
	}
}

func TestTheVocabularyIsWellFormed(t *testing.T) {
	t.Parallel()
	for line := range strings.Lines(vocabularyText) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		if strings.Count(line, ">") > 1 || len(strings.Fields(line)) == 1 {
			t.Errorf("cannot read %q", line)
		}
		for phrase := range strings.FieldsSeq(line) {
			if len(split(phrase, len(phrase))) > maxPhraseWords {
				t.Errorf("%s is too long to be matched", phrase)
			}
		}
	}
}
