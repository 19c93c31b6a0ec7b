package policy

// Category is the kind of harm that a tool can do.
type Category string

// The categories.
const (
	CategoryRead        Category = "read"
	CategoryWrite       Category = "write"
	CategoryExecute     Category = "execute"
	CategoryDestructive Category = "destructive"
	CategoryFinancial   Category = "financial"
	CategoryOther       Category = "other"
)

var categoryWords = []string{"read", "write", "execute", "destructive", "financial", "other"}

func (c Category) risky() bool {
	return c == CategoryExecute || c == CategoryDestructive || c == CategoryFinancial
}

// Review says whether a tool's calls must wait until a person has accepted its definition.
type Review int

// The values of [Review].
const (
	// ReviewNone leaves the call to the policy.
	ReviewNone Review = iota
	// ReviewUnlessNamed refuses the call unless the policy has a rule under the tool's exact name.
	ReviewUnlessNamed
	// ReviewRequired refuses the call.
	ReviewRequired
)

// Tool is what a catalogue knows of a tool. The zero value knows nothing.
type Tool struct {
	Name string
	// Category is empty for a tool that has not been accepted.
	Category Category
	// Schema is nil where there is no catalogue. Arguments are then not validated.
	Schema *Schema
	Review Review
}
