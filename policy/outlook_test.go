package policy_test

import (
	"testing"

	"github.com/toolgate/toolgate/policy"
)

func TestOutlookSettlesOnlyWhatIsKnown(t *testing.T) {
	t.Parallel()
	const yes, no, unknown = `{"path":"user.groups","op":"contains","value":"staff"}`, `{"path":"server","op":"eq","value":"x"}`, `{"path":"args.a","op":"exists"}`
	call := policy.Call{Tool: "t", Server: "s", Known: policy.Tool{Category: policy.CategoryRead}, Grant: policy.Grant{Groups: []string{"staff"}}}
	for _, c := range []struct{ field, clauses, want string }{
		{"require", yes, "allowed"},
		{"require", yes + "," + unknown, "conditional"},
		{"require", unknown + "," + no, "denied"},
		{"require", `{"path":"grant.agent","op":"eq","value":"a"}`, "conditional"},
		{"require", `{"path":"marks","op":"contains","value":"m"}`, "conditional"},
		{"require", `{"expr":"tool == 't' && category == 'read' && 'staff' in user.groups"}`, "allowed"},
		{"require", `{"expr":"user.groups.exists(g, g == 'other')"}`, "denied"},
		{"require", `{"expr":"user.groups.exists(g, g == args.team)"}`, "conditional"},
		{"require", `{"expr":"now.getHours('UTC') < 17"}`, "conditional"},
		{"require", `{"expr":"size(texts(args)) > 0"}`, "conditional"},
		{"require", `{"expr":"has(args.a)"}`, "conditional"},
		{"require", `{"expr":"'m' in marks"}`, "conditional"},
		{"deny_if", yes, "denied"},
		{"deny_if", `{"conditions":[` + unknown + "," + no + `]}`, "allowed"},
		{"deny_if", `{"conditions":[` + unknown + "," + yes + `]}`, "conditional"},
		{"approve_if", unknown + "," + yes, "approval"},
		{"limits", `{"counter":"c","max":1,"window":1}`, "conditional"},
		{"limits", `{"counter":"c","max":0,"window":1,"when":[` + yes + `]}`, "denied"},
		{"limits", `{"counter":"c","max":0,"window":1,"when":[` + no + `]}`, "allowed"},
	} {
		if got := mustParse(t, withRule(c.field, c.clauses)).Outlook(call, false); got.Access.String() != c.want {
			t.Errorf("%s %s: got %+v, want %s", c.field, c.clauses, got, c.want)
		}
	}
}
