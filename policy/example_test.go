package policy_test

import (
	"fmt"

	"github.com/toolgate/toolgate/policy"
)

func ExamplePolicy_Decide() {
	rules, err := policy.Parse([]byte(`
version: 1
default: deny
tools:
  refund:
    deny_if: [{path: args.amount, op: gt, value: 100}]
    limits: [{counter: refunded, window: day, max: 500, increment_from: args.amount}]
`))
	if err != nil {
		panic(err)
	}
	for _, arguments := range []string{`{"amount": 19.99}`, `{"amount": 250}`, `{}`} {
		decision := rules.Decide(policy.Call{Tool: "refund", Arguments: []byte(arguments)})
		fmt.Printf("%s %q\n", decision.Code, decision.Message)
		for _, charge := range decision.Charges {
			fmt.Printf("  charge %s to %s, up to %s\n", charge.Cost, charge.Counter, charge.Max)
		}
	}
	// Output:
	// allowed ""
	//   charge 19.99 to refunded, up to 500
	// deny_if_matched "refund is denied when args.amount is more than 100."
	// invalid_arguments "The cost of this call cannot be worked out: args.amount is missing."
}

func ExampleParse() {
	_, err := policy.Parse([]byte(`{"version": "1", "default": "dney"}`))
	fmt.Println(err)
	// Output: 1:29: "default" must be allow or deny, not "dney". Did you mean "deny"?
}

func ExampleNewSchema() {
	rules, _ := policy.Parse([]byte(`{"version": "1", "default": "allow"}`))
	train := policy.Tool{
		Category: policy.CategoryExecute,
		Schema:   policy.NewSchema([]byte(`{"type": "object", "properties": {"epochs": {"type": "integer"}}}`)),
	}
	fmt.Println(rules.Decide(policy.Call{Tool: "train", Known: train, Arguments: []byte(`{"epochs": "many"}`)}).Message)
	// Output: The arguments of train are not valid: args.epochs: got string, want integer.
}

func ExamplePolicy_Warnings() {
	rules, _ := policy.Parse([]byte(`{"version": "1", "default": "deny", "tools": {"serach": {}}}`))
	fmt.Println(rules.Warnings([]policy.Tool{{Name: "search"}}))
	// Output: [1:47: The catalogue has no tool that matches "serach". Did you mean "search"?]
}
