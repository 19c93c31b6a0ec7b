package risk

import "github.com/toolgate/toolgate/policy"

// AttacksFor returns the attack patterns that use this kind of access.
func AttacksFor(category policy.Category, _ []Signal) []Attack {
	if category == policy.CategoryRead {
		return nil
	}
	return []Attack{{ID: "runaway-loop", Title: "Runaway loop"}}
}
