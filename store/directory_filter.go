package store

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
)

// ErrBadFilter says that a [DirectoryFilter] asks for what cannot be searched.
var ErrBadFilter = errors.New("the filter is not supported")

// DirectoryFilter is a SCIM filter: and, or or not with its operands, or else a comparison.
type DirectoryFilter struct {
	Operator string
	Operands []DirectoryFilter
	// Attribute is in lower case, such as name.givenname.
	Attribute, Value string
}

// filterAttribute says how to compare one attribute. In its templates, ? stands for the value.
type filterAttribute struct {
	// text is the attribute as text. Its case counts only if exact is set.
	text  string
	exact bool
	// equals is for eq, where that can use an index or there is no text.
	equals  string
	isID    bool
	instant string
}

const usersWithEmail = `SELECT id FROM users WHERE email = ? AND owner_org_id IS NULL UNION ALL SELECT id FROM users WHERE email = ? AND owner_org_id = $1`

var userAttributes = map[string]filterAttribute{
	"id": {equals: `m.user_id = ?`, isID: true},
	"username": {text: `coalesce(p.folded_name, u.email)`, equals: `coalesce(p.folded_name, u.email) = ? AND
		m.user_id = ANY (ARRAY(SELECT user_id FROM directory_profiles WHERE org_id = $1 AND folded_name = ? UNION ALL ` + usersWithEmail + `))`},
	"externalid":        {text: `p.external_id`, exact: true, equals: `p.external_id = ?`},
	"emails.value":      {text: `u.email`, equals: `m.user_id = ANY (ARRAY(` + usersWithEmail + `))`},
	"emails.type":       {text: `'work'`},
	"emails.primary":    {text: `'true'`},
	"active":            {text: `m.active::text`},
	"displayname":       {text: `p.attributes->>'displayName'`},
	"title":             {text: `p.attributes->>'title'`},
	"name.givenname":    {text: `p.attributes->'name'->>'givenName'`},
	"name.familyname":   {text: `p.attributes->'name'->>'familyName'`},
	"meta.created":      {instant: `m.created_at`},
	"meta.lastmodified": {instant: `coalesce(p.updated_at, m.created_at)`},
}

var groupAttributes = map[string]filterAttribute{
	"id":            {equals: `g.id = ?`, isID: true},
	"displayname":   {text: `g.name`},
	"externalid":    {text: `g.external_id`, exact: true, equals: `g.external_id = ?`},
	"members.value": {equals: `g.id IN (SELECT group_id FROM group_members WHERE org_id = $1 AND user_id = ?)`, isID: true},
	"meta.created":  {instant: `g.created_at`},
}

var (
	orderings = map[string]string{"eq": "% = ?", "ne": "% <> ?", "gt": "% > ?", "ge": "% >= ?", "lt": "% < ?", "le": "% <= ?"}
	searches  = map[string]string{"co": "strpos(%, ?) > 0", "sw": "starts_with(%, ?)", "ew": "right(%, length(?::text)) = ?", "pr": "% <> ''"}
)

// filterSQL turns a filter into a condition. Its values go into args, and never into the text.
type filterSQL struct {
	attributes map[string]filterAttribute
	args       []any
}

func (s *filterSQL) condition(f *DirectoryFilter) (_ string, err error) {
	if f == nil {
		return "true", nil
	}
	parts := make([]string, len(f.Operands))
	for i := range f.Operands {
		if parts[i], err = s.condition(&f.Operands[i]); err != nil {
			return "", err
		}
	}
	switch f.Operator {
	case "and", "or":
		return "(" + strings.Join(parts, " "+f.Operator+" ") + ")", nil
	case "not":
		return "(" + parts[0] + " IS NOT TRUE)", nil
	}
	template, value, err := s.comparison(f)
	if strings.Contains(template, "?") {
		s.args = append(s.args, value)
	}
	return "(" + strings.ReplaceAll(template, "?", "$"+strconv.Itoa(len(s.args))) + ")", err
}

func (s *filterSQL) comparison(f *DirectoryFilter) (template string, value any, _ error) {
	a, known := s.attributes[f.Attribute]
	if !known {
		a = s.attributes[f.Attribute+".value"]
	}
	test := orderings[f.Operator] + searches[f.Operator]
	switch {
	case a.isID && f.Operator == "eq":
		id, _ := uuid.Parse(f.Value) // What is not an id matches nothing.
		return a.equals, id, nil
	case a.equals != "" && f.Operator == "eq" && a.exact:
		return a.equals, f.Value, nil
	case a.equals != "" && f.Operator == "eq":
		return a.equals, strings.ToLower(f.Value), nil
	case a.text != "" && test != "" && a.exact:
		return strings.ReplaceAll(test, "%", a.text), f.Value, nil
	case a.text != "" && test != "":
		return strings.NewReplacer("%", "lower("+a.text+")", "?", "lower(?)").Replace(test), f.Value, nil
	case a.instant != "" && orderings[f.Operator] != "":
		at, err := time.Parse(time.RFC3339, f.Value)
		if err != nil {
			return "", nil, fmt.Errorf("%w: %q is not a time such as 2026-01-31T09:00:00Z", ErrBadFilter, f.Value)
		}
		return strings.ReplaceAll(test, "%", a.instant), at, nil
	}
	return "", nil, fmt.Errorf("%w: %s cannot be searched with %s", ErrBadFilter, f.Attribute, f.Operator)
}
