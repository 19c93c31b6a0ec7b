package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/toolgate/toolgate/policy"
)

// BenchmarkDecide judges an allowed call against five conditions and a limit.
func BenchmarkDecide(b *testing.B) {
	const rule = `{"require": [{"path": "args.currency", "op": "in", "value": ["eur", "usd"]},
		{"path": "args.order", "op": "starts_with", "value": "ord_"}, {"path": "args.amount", "op": "gte", "value": 1}],
		"deny_if": [{"path": "args.amount", "op": "gt", "value": 10000}, {"path": "args.force", "op": "eq", "value": true}],
		"limits": [{"counter": "n", "window": "minute", "max": 10}]}`
	call := policy.Call{Tool: "refund", Arguments: []byte(`{"order":"ord_8842","amount":129.5,"currency":"eur","force":false}`)}
	for _, tools := range []int{5, 5000} {
		var others strings.Builder
		for i := range tools - 1 {
			fmt.Fprintf(&others, `"tool_%d": {"deny_if": [{"path": "args.n", "op": "gt", "value": 1}]}, `, i)
		}
		p, err := policy.Parse([]byte(`{"version": "1", "default": "deny", "tools": {` + others.String() + `"refund": ` + rule + `}}`))
		if err != nil {
			b.Fatal(err)
		}
		b.Run(fmt.Sprint(tools, "_tools"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if decision := p.Decide(call); decision.Verdict != policy.Allow {
					b.Fatal(decision)
				}
			}
		})
	}
}
