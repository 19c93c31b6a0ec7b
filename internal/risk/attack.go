package risk

import (
	_ "embed"
	"slices"
	"sync"

	"github.com/goccy/go-yaml"

	"github.com/toolgate/toolgate/policy"
)

// AttackPattern is a way in which tools are misused, and what a policy can do about it.
type AttackPattern struct {
	ID      string `json:"id"`
	Title   string `json:"title"`
	Summary string `json:"summary"`
	How     string `json:"how"`
	Defence string `json:"defence"`
	Beyond  string `json:"beyond" doc:"What a gateway cannot stop"`
	// A tool with any of these categories or signals is open to the pattern.
	Categories []policy.Category `json:"categories,omitempty"`
	Signals    []string          `json:"signals,omitempty"`
	Policy     string            `json:"policy" doc:"A policy against the pattern, as JSON text"`
	Examples   []AttackExample   `json:"examples" doc:"Calls made in this order, and how the policy decides them"`
}

// AttackExample is a call and its decision.
type AttackExample struct {
	Tool      string      `json:"tool"`
	Arguments string      `json:"arguments" doc:"JSON text"`
	Times     int         `json:"times,omitempty" doc:"How often the call is made, if more than once"`
	Code      policy.Code `json:"code"`
}

//go:embed attacks.yaml
var attacksSource []byte

// AttackPatterns returns every pattern. Callers must not change them.
var AttackPatterns = sync.OnceValue(func() (patterns []AttackPattern) {
	if err := yaml.UnmarshalWithOptions(attacksSource, &patterns, yaml.Strict()); err != nil {
		panic(err)
	}
	return patterns
})

// FindAttack returns the pattern with this id.
func FindAttack(id string) (AttackPattern, bool) {
	for _, pattern := range AttackPatterns() {
		if pattern.ID == id {
			return pattern, true
		}
	}
	return AttackPattern{}, false
}

// AttacksFor returns the attack patterns that use this kind of access.
func AttacksFor(category policy.Category, signals []Signal) (attacks []Attack) {
	for _, pattern := range AttackPatterns() {
		if slices.Contains(pattern.Categories, category) || slices.ContainsFunc(signals, func(s Signal) bool { return slices.Contains(pattern.Signals, s.ID) }) {
			attacks = append(attacks, Attack{ID: pattern.ID, Title: pattern.Title})
		}
	}
	return attacks
}
