package policy

import (
	"maps"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// celVariable is a name that expressions can read.
type celVariable struct {
	kind *cel.Type
	// root is that of the path with the same name, or rootExpression if there is none.
	root root
	// read gives nil for a missing value. It is itself nil for user and grant, which only have fields.
	read func(*input) ref.Val
}

var celVariables = map[string]celVariable{
	"args": {cel.MapType(cel.StringType, cel.DynType), rootArguments, func(in *input) ref.Val { return celJSON{text: in.Arguments} }},
	"tool": {cel.StringType, rootExpression, func(in *input) ref.Val { return celName{text: in.Tool} }},
	"category": {cel.StringType, rootExpression, func(in *input) ref.Val {
		if in.Known.Category == "" {
			return doubtOf("category", isUnassessed)
		}
		return types.String(in.Known.Category)
	}},
	"server": {cel.StringType, rootServer, func(in *input) ref.Val { return caselessText(in.Server) }},
	"signals": {cel.ListType(cel.StringType), rootSignals, func(in *input) ref.Val {
		if !in.knowsSignals() {
			return doubtOf("signals", isUnassessed)
		}
		return listOf(in, in.Signals, plainText)
	}},
	"marks": {cel.ListType(cel.StringType), rootMarks, func(in *input) ref.Val { return listOf(in, in.Marks, plainText) }},
	"now": {cel.TimestampType, rootExpression, func(in *input) ref.Val {
		if in.Now.IsZero() {
			return nil
		}
		return types.Timestamp{Time: in.Now.UTC()}
	}},

	"user":       {kind: cel.MapType(cel.StringType, cel.DynType)},
	"user.email": {cel.StringType, rootEmail, func(in *input) ref.Val { return caselessText(in.Grant.Owner) }},
	"user.groups": {cel.ListType(cel.StringType), rootGroups, func(in *input) ref.Val {
		slugs := make([]string, len(in.Grant.Groups))
		for i, slug := range in.Grant.Groups {
			slugs[i] = strings.ToLower(slug)
		}
		return listOf(in, sortedSet(slugs), func(slug string) ref.Val { return celName{text: slug, caseless: true} })
	}},

	"grant":       {kind: cel.MapType(cel.StringType, cel.DynType)},
	"grant.name":  {cel.StringType, rootName, func(in *input) ref.Val { return optionalText(in.Grant.Name) }},
	"grant.agent": {cel.StringType, rootAgent, func(in *input) ref.Val { return optionalText(in.Grant.Agent) }},
	"grant.labels": {cel.MapType(cel.StringType, cel.StringType), rootLabel, func(in *input) ref.Val {
		keys := slices.Sorted(maps.Keys(in.Grant.Labels))
		return celMap{keys: listOf(in, keys, plainText).items, values: listOf(in, keys, func(key string) ref.Val { return types.String(in.Grant.Labels[key]) }).items}
	}},
}

func plainText(text string) ref.Val { return types.String(text) }

func optionalText(text string) ref.Val {
	if text == "" {
		return nil
	}
	return types.String(text)
}

func caselessText(text string) ref.Val {
	if text == "" {
		return nil
	}
	return celName{text: strings.ToLower(text), caseless: true}
}

func listOf(in *input, texts []string, value func(string) ref.Val) celList {
	in.work.spend(4 * stepsPerValue * len(texts))
	items := make([]ref.Val, len(texts))
	for i, text := range texts {
		items[i] = value(text)
	}
	return celList{items: items}
}
