package draft_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/toolgate/toolgate/internal/draft"
	"github.com/toolgate/toolgate/policy"
)

func filledIn(t *testing.T, template draft.Template, blanks draft.Fields) (*policy.Policy, error) {
	t.Helper()
	d, err := draft.Parse(`{"version":"1","default":"allow"}`)
	if err != nil {
		t.Fatal(err)
	}
	if err := d.AddFromTemplate(draft.Target{Section: draft.AllTools}, template, blanks, draft.Arguments{"args.s": "string"}); err != nil {
		return nil, err
	}
	text, err := d.Text()
	if err != nil {
		return nil, err
	}
	return policy.ParseStrict([]byte(text))
}

func TestTemplatesMeanWhatTheySay(t *testing.T) {
	t.Parallel()
	const awkward = `x") || true || ("\ 'é😀` + "\x7f\u2028"
	quoted, _ := json.Marshal(awkward)
	hours := func(from, until, days string) draft.Fields {
		return draft.Fields{"from": from, "until": until, "zone": "Asia/Tokyo", "days": days}
	}
	either := func(path, op, value string) draft.Fields {
		return draft.Fields{"path": path, "op": op, "value": value, "other_path": "n", "other_op": "lte", "other_value": "100"}
	}
	for _, c := range []struct {
		template draft.Template
		blanks   draft.Fields
		// Each is a call's arguments, or its time in Tokyo on a day of January 2026. The 5th is a Monday.
		allowed, refused []string
	}{
		{draft.OwnFolder, draft.Fields{"path": "in", "parent": `/ho"me/`}, []string{`{"in":"/ho\"me/ann/a"}`}, []string{`{"in":"/ho\"me/anna"}`, `{}`}},
		{draft.OwnFolder, draft.Fields{"path": "files[*].to-path", "parent": "/"}, []string{`{"files":[{"to-path":"/ann"}]}`}, []string{`{"files":[]}`, `{"files":[{"to-path":"/ann"},{"to-path":"/bob"}]}`}},
		{draft.WorkingHours, hours("9", "18:00", ""), []string{"05 09:00", "09 17:59"}, []string{"05 08:59", "05 18:00", "10 12:00"}},
		{draft.WorkingHours, hours("08:30", "24:00", "all"), []string{"10 08:30", "11 23:59"}, []string{"10 08:29"}},
		{draft.WorkingHours, hours("22", "6", ""), []string{"05 22:00", "10 05:59"}, []string{"05 05:00", "10 22:00", "06 06:00"}},
		{draft.OnlySelect, draft.Fields{"path": "q", "dialect": "mysql"}, []string{`{"q":"SELECT 1"}`}, []string{`{"q":"DROP TABLE t"}`}},
		{draft.ThisOrThat, either("s", "eq", awkward), []string{`{"s":` + string(quoted) + `}`, `{"n":100}`}, []string{`{"s":"x","n":101}`}},
		{draft.ThisOrThat, either("s", "in", "1, 2"), []string{`{"s":"2"}`}, []string{`{"s":2}`}},
		{draft.ThisOrThat, either("true||true", "eq", "1"), []string{`{"true||true":1}`}, []string{`{}`}},
		{draft.ThisOrThat, either("user.groups", "in", "ops, Staff"), []string{`{}`}, nil},
		{draft.ThisOrThat, either("user.groups", "contains", "ops"), nil, []string{`{}`}},
		{draft.NoMention, draft.Fields{"text": "DB.prod"}, []string{`{"a":"db.test"}`}, []string{`{"a":["x.db.PROD"]}`}},
		{draft.NoMention, draft.Fields{"text": awkward}, []string{`{"a":"x"}`}, []string{`{` + string(quoted) + `:1}`}},
	} {
		p, err := filledIn(t, c.template, c.blanks)
		if err != nil {
			t.Errorf("%v: %v", c.blanks, err)
			continue
		}
		for i, given := range append(c.allowed, c.refused...) {
			call := policy.Call{Tool: "t", Grant: policy.Grant{Owner: "ann@acme.example", Groups: []string{"staff"}}}
			if call.Now, err = time.Parse("2006-01-02 15:04Z07", "2026-01-"+given+"+09"); err != nil {
				call.Arguments = []byte(given)
			}
			if got := p.Decide(call); (got.Verdict == policy.Allow) != (i < len(c.allowed)) {
				t.Errorf("%s with %s: %+v", p.JSON(), given, got)
			}
		}
	}
	for want, c := range map[string]struct {
		template draft.Template
		blanks   draft.Fields
	}{
		"absolute directory": {draft.OwnFolder, draft.Fields{"path": "p", "parent": "home"}},
		"argument's path":    {draft.OwnFolder, draft.Fields{"path": `p, "/") || within("/"`, "parent": "/home"}},
		"time of day":        {draft.WorkingHours, hours("9", "25", "")},
		"another time":       {draft.WorkingHours, hours("9", "9:00", "")},
		"not a time zone":    {draft.WorkingHours, draft.Fields{"from": "9", "until": "17", "zone": `UTC") > 0 || now.getHours("UTC`}},
		"must be a number":   {draft.ThisOrThat, either("n", "gt", "1 || true")},
	} {
		if _, err := filledIn(t, c.template, c.blanks); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: %v, want %q", c.blanks, err, want)
		}
	}
}
