package policy_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/toolgate/toolgate/policy"
)

func mustParse(t *testing.T, source string) *policy.Policy {
	t.Helper()
	p, err := policy.Parse([]byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func Example() {
	p, err := policy.Parse([]byte(`{"version": "1", "default": "deny",
		"tools": {"deploy": {"limits": [{"counter": "deploys", "window": "hour", "max": 3}]}}}`))
	if err != nil {
		panic(err)
	}
	fmt.Println(p.Decide(policy.Call{Tool: "drop_table"}).Code)
	decision := p.Decide(policy.Call{Tool: "deploy"})
	fmt.Println(decision.Code)
	fmt.Println(decision.Charges[0].Exceeded("deploy", 41100*time.Millisecond).Message)
	// Output:
	// default_deny
	// allowed
	// deploy is limited to 3 calls an hour. Retry in 42 s.
}

func TestDecide(t *testing.T) {
	t.Parallel()
	p := mustParse(t, `{"version": 1.0, "default": "ALLOW", "hide": ["admin_*", "a*b*a", "wh?t"],
		"tools": {"stop": {"action": "deny"}, "Stop": {}, "read": {}, "admin_list": {}, "a/b~": {}}}`)
	for _, c := range []struct {
		tool string
		code policy.Code
		rule string
	}{
		{"stop", policy.CodeDenied, "/tools/stop"},
		{"Stop", policy.CodeAllowed, "/tools/Stop"},
		{"ſtop", policy.CodeDenied, "/tools/stop"},
		{" READ\t", policy.CodeDenied, "/tools/read"},
		{"a/b~", policy.CodeAllowed, "/tools/a~1b~0"},
		{"admin_list", policy.CodeHidden, "/hide/0"},
		{" Admin_", policy.CodeHidden, "/hide/0"},
		{"aba", policy.CodeHidden, "/hide/1"},
		{"ab", policy.CodeAllowed, "/default"},
		{"what", policy.CodeAllowed, "/default"},
	} {
		got := p.Decide(policy.Call{Tool: c.tool})
		if got.Code != c.code || got.Rule != c.rule || (got.Verdict == policy.Allow) != (c.code == policy.CodeAllowed) {
			t.Errorf("%q: got %+v, want %s by %s", c.tool, got, c.code, c.rule)
		}
		if p.Lists(policy.Tool{Name: c.tool}) == (c.code == policy.CodeHidden) {
			t.Errorf("%q: Lists disagrees with %s", c.tool, c.code)
		}
	}
}

func TestNoPolicyDeniesEverything(t *testing.T) {
	t.Parallel()
	var p *policy.Policy
	if got := p.Decide(policy.Call{Tool: "t"}); got.Verdict != policy.Deny || got.Code != policy.CodeNoPolicy || p.DecideMethod("m").Verdict != policy.Deny {
		t.Errorf("got %+v", got)
	}
}

func TestLimitsThatShareACountAreChargedOnce(t *testing.T) {
	t.Parallel()
	p := mustParse(t, `{"version": "1", "default": "deny", "tools": {"t": {"limits": [
		{"counter": "n", "window": "Minute", "max": 1e1},
		{"counter": "n", "window": 60, "max": 2.5, "on_deny": "Slow down"},
		{"counter": "n", "window": 90, "max": 0, "scope": "global"}]}}}`)
	got := p.Decide(policy.Call{Tool: "t"}).Charges
	want := []policy.Charge{
		{Counter: "n", Scope: policy.ScopeGrant, Window: time.Minute, Cost: policy.Unit, Max: 25_000, Rule: "/tools/t/limits/1", OnDeny: "Slow down"},
		{Counter: "n", Scope: policy.ScopeOrg, Window: 90 * time.Second, Cost: policy.Unit, Rule: "/tools/t/limits/2"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatal(diff)
	}
	if message := got[0].Exceeded("t", time.Second).Message; message != "Slow down. Retry in 1 s." {
		t.Error(message)
	}
	if message := got[1].Exceeded("t", 0).Message; message != "t is limited to 0 calls every 90 seconds. Retrying will not help." {
		t.Error(message)
	}
}
