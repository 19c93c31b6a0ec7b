package draft

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/internal/risk"
	"github.com/toolgate/toolgate/internal/textdiff"
	"github.com/toolgate/toolgate/policy"
)

// ErrUnnameable says that no rule can be written for the tool alone.
var ErrUnnameable = errors.New("a policy cannot name this tool exactly: a name cannot be blank, and a * in it stands for any text, which would cover other tools too. Pause the tool, or write its rule by hand")

// ErrNoCommonApprovers says that one rule cannot stand for those that govern the tool.
var ErrNoCommonApprovers = errors.New("the rules that cover this tool name approval groups with none in common, and a rule of its own has room for one list. Write its rule by hand")

// RulePlan is what adding a tool's recommended rule does to a policy.
type RulePlan struct {
	Changed  bool            `json:"changed" doc:"False if the policy already does this, or is stricter"`
	Before   string          `json:"before" doc:"What happens to the tool's calls without the rule"`
	After    string          `json:"after" doc:"What happens to them under the resulting policy"`
	Loosens  []string        `json:"loosens" doc:"Every way in which the policy comes to permit more"`
	Notes    []string        `json:"notes"`
	Diff     string          `json:"diff" doc:"In unified format"`
	Document json.RawMessage `json:"document" doc:"The resulting policy"`

	// Source is the text to save.
	Source []byte `json:"-"`
}

// Subject is a tool that is to get a rule.
type Subject struct {
	// Known is the tool as policies see it now, and Assessed the category that it would be accepted with.
	Known    policy.Tool
	Assessed policy.Category
	// Recommended is the rule alone, and Masks are what it is to mask.
	Recommended json.RawMessage
	Masks       []Mask
	Catalogue   []policy.Tool
}

// PlanRule adds a rule to a saved policy, given as its JSON and, if that was kept, the text that was written.
func PlanRule(saved json.RawMessage, source string, subject Subject) (plan RulePlan, _ error) {
	tool := subject.Known
	if !risk.Nameable(tool.Name) {
		return plan, ErrUnnameable
	}
	before, err := policy.Parse(saved)
	if err != nil {
		return plan, err
	}
	rule, _ := mcp.ParseObject(subject.Recommended)
	// A tool that awaits review must not escape its category's rule by being named first.
	accepted := tool
	accepted.Category = cmp.Or(tool.Category, subject.Assessed)
	document, carried := withRule(before, accepted, withMasks(rule, subject.Masks))
	if string(document.Object(Tools).Object(tool.Name).Object("approval").Get("groups")) == "[]" {
		return plan, ErrNoCommonApprovers
	}
	after, err := policy.Parse(document.Value())
	if err != nil {
		return plan, err
	}

	plan = RulePlan{Before: before.Explain(tool), After: after.Explain(tool), Loosens: []string{}, Notes: []string{}, Document: after.JSON()}
	if plan.Changed = !bytes.Equal(before.JSON(), plan.Document); !plan.Changed {
		return plan, nil
	}
	plan.Diff = textdiff.Unified("before", "after", indented(before), indented(after))
	was, _ := before.Governing(tool)
	if now, _ := after.Governing(tool); was.Verdict == policy.Deny && now.Verdict != policy.Deny {
		loosening := "The policy denies this tool now. With the rule, agents under it can call the tool."
		if now.Verdict == policy.Approval {
			loosening = "The policy denies this tool now. With the rule, a call that a person approves goes through."
		}
		plan.Loosens = append(plan.Loosens, loosening)
		if tool.Review != policy.ReviewNone {
			plan.Loosens = append(plan.Loosens, "Nobody has accepted this tool's definition. Naming it lets its calls through all the same.")
		}
	}
	if len(carried) > 0 {
		plan.Notes = append(plan.Notes, fmt.Sprintf("A rule under a tool's own name governs it alone, so this one copies %s. Later edits there will not reach this tool.", strings.Join(carried, " and ")))
	}
	for _, other := range subject.Catalogue {
		// Governing goes through every glob, and the new rule can reach no other name.
		if folded(other.Name) != folded(tool.Name) {
			continue
		}
		was, _ := before.Governing(other)
		if now, _ := after.Governing(other); other.Name != tool.Name && was.Verdict != now.Verdict {
			plan.Notes = append(plan.Notes, fmt.Sprintf("%q differs from this name only in letter case or spacing, so it will be denied.", other.Name))
		}
	}
	if plan.Source = plan.Document; source != "" {
		if patched, err := patchSource(source, before.JSON(), after.JSON()); err == nil {
			plan.Source = []byte(patched)
		} else {
			plan.Notes = append(plan.Notes, "The policy's text cannot be edited in place, so it will be saved as plain JSON, without its comments. Its history keeps the text as it was written.")
		}
	}
	return plan, nil
}

func folded(name string) string { return strings.ToLower(strings.ToUpper(strings.TrimSpace(name))) }

func indented(p *policy.Policy) string {
	var text bytes.Buffer
	_ = json.Indent(&text, p.JSON(), "", "  ") // a policy's JSON is valid
	return text.String() + "\n"
}
