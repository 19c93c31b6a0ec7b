package scim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	filter "github.com/scim2/filter-parser/v2"

	"github.com/toolgate/toolgate/internal/fair"
	"github.com/toolgate/toolgate/store"
)

const (
	defaultCount, maxCount             = 100, 1000
	maxFilterBytes                     = 2000
	maxFilterBrackets, maxPathBrackets = 10, 2
)

var (
	quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	// Entra searches with emails[type eq "work"].value, which the RFC has only as a PATCH path.
	typedEmail = regexp.MustCompile(`(?i)\bemails\[type eq "\w+"\]\.value`)
)

// query reads a list's filter and paging. Numbers that are out of range count as the nearest that is not.
func (r request) query() (q store.DirectoryQuery, err error) {
	values := r.URL.Query()
	start, startErr := strconv.Atoi(cmp.Or(values.Get("startIndex"), "1"))
	count, countErr := strconv.Atoi(cmp.Or(values.Get("count"), strconv.Itoa(defaultCount)))
	if startErr != nil || countErr != nil {
		return q, badRequest("invalidValue", "startIndex and count must be whole numbers.")
	}
	q.Offset, q.Limit = max(start, 1)-1, min(max(count, 0), maxCount)
	text := strings.TrimSpace(values.Get("filter"))
	if text == "" {
		return q, nil
	}
	if err := checkFilterSize("invalidFilter", text, maxFilterBrackets); err != nil {
		return q, err
	}
	var parsed filter.Expression
	fair.CPU.Run(r.directory.OrgID, func() { parsed, err = filter.ParseFilter([]byte(typedEmail.ReplaceAllString(text, "emails.value"))) })
	if err != nil {
		return q, badRequest("invalidFilter", `The filter could not be read. An example is userName eq "ada@example.com".`)
	}
	q.Filter = new(convertFilter(parsed, ""))
	return q, nil
}

// checkFilterSize bounds the work of the parser, which backtracks, and of the query.
func checkFilterSize(kind, text string, brackets int) error {
	if len(text) <= maxFilterBytes {
		if bare := quoted.ReplaceAllString(text, ""); strings.Count(bare, "(")+strings.Count(bare, "[") <= brackets {
			return nil
		}
	}
	return badRequest(kind, "The filter or the path is over %d bytes, or opens more than %d brackets.", maxFilterBytes, brackets)
}

func convertFilter(expression filter.Expression, prefix string) (f store.DirectoryFilter) {
	switch e := expression.(type) {
	case *filter.LogicalExpression:
		f.Operator, f.Operands = string(e.Operator), []store.DirectoryFilter{convertFilter(e.Left, prefix), convertFilter(e.Right, prefix)}
	case *filter.NotExpression:
		f.Operator, f.Operands = "not", []store.DirectoryFilter{convertFilter(e.Expression, prefix)}
	case *filter.ValuePath:
		return convertFilter(e.ValueFilter, e.AttributePath.AttributeName+".")
	case *filter.AttributeExpression:
		f.Operator, f.Attribute, f.Value = string(e.Operator), withoutCoreSchema(strings.ToLower(prefix+e.AttributePath.String())), fmt.Sprint(e.CompareValue)
		_ = json.Unmarshal([]byte(`"`+f.Value+`"`), &f.Value) // The parser checks escapes, but leaves them in.
	}
	return f
}

func withoutCoreSchema(path string) string {
	for _, schema := range []string{userSchema, groupSchema} {
		if rest, ok := cutPrefixFold(path, schema+":"); ok {
			return rest
		}
	}
	return path
}

func cutPrefixFold(text, prefix string) (rest string, found bool) {
	if len(text) < len(prefix) || !strings.EqualFold(text[:len(prefix)], prefix) {
		return text, false
	}
	return text[len(prefix):], true
}

// selection is the attributes and excludedAttributes of a request, in lower case.
type selection struct{ only, without []string }

func (r request) selection() selection {
	values := r.URL.Query()
	names := func(parameter string) []string {
		all := strings.Fields(strings.ToLower(strings.ReplaceAll(values.Get(parameter), ",", " ")))
		all = all[:min(len(all), 100)]
		for i := range all {
			all[i] = withoutCoreSchema(all[i])
		}
		return all
	}
	return selection{names("attributes"), names("excludedAttributes")}
}

// has reports whether a reply is to hold an attribute. Asking for a part of one gives the whole.
func (s selection) has(name string) bool {
	if name = strings.ToLower(name); name == "id" || name == "schemas" || name == "meta" {
		return true
	}
	return !slices.Contains(s.without, name) && (len(s.only) == 0 || slices.ContainsFunc(s.only, func(asked string) bool {
		return asked == name || strings.HasPrefix(asked, name+".") || strings.HasPrefix(asked, name+":")
	}))
}

func (s selection) apply(resource object) object {
	maps.DeleteFunc(resource, func(name string, _ any) bool { return !s.has(name) })
	return resource
}

func listResponse(resources []object, total, offset int) object {
	return object{
		"schemas": []string{messageSchemas + "ListResponse"}, "Resources": append([]object{}, resources...),
		"totalResults": total, "startIndex": offset + 1, "itemsPerPage": len(resources),
	}
}
