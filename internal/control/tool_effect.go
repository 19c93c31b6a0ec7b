package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/catalogue"
	"github.com/toolgate/toolgate/internal/judge"
	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
)

// PolicyEffect is what a policy in use does with a tool's calls, before their arguments are looked at.
type PolicyEffect struct {
	PolicyID    uuid.UUID      `json:"policy_id"`
	PolicyName  string         `json:"policy_name"`
	Decision    policy.Verdict `json:"decision" enum:"allow,deny,approval"`
	Code        policy.Code    `json:"code"`
	Rule        string         `json:"rule" doc:"JSON pointer into the guardrail or, with none, the policy"`
	GuardrailID *uuid.UUID     `json:"guardrail_id,omitempty" doc:"Set if a guardrail is stricter than the policy"`
	Explanation string         `json:"explanation" doc:"In words, with any limits and conditions"`
	Warning     string         `json:"warning,omitempty" doc:"Set if the rule allows the tool by name, and is unchanged since the tool became more dangerous"`
}

// FillEffects sets each tool's Policies.
func (t Tools) FillEffects(ctx context.Context, serverRef string, tools []Tool) error {
	toReview, err := computeIn(ctx, t.org, View, serverRef, func(tx *store.Tx, server store.Server) (computation[[]raisedRule], error) {
		inUse, err := tx.PoliciesInUse(ctx, server.ID)
		if err != nil {
			return nil, err
		}
		rows, err := tx.GuardrailsWithDocuments(ctx)
		return func() ([]raisedRule, error) {
			guardrails, err := judge.ParseGuardrails(slices.DeleteFunc(rows, func(g store.Guardrail) bool { return !g.CoversServer(server.ID) }))
			if err != nil {
				return nil, err
			}
			return fillEffects(server, inUse, guardrails, tools)
		}, err
	})
	for i := 0; i < len(toReview) && err == nil; i++ {
		rule := toReview[i]
		rule.tool.Policies[rule.effect].Warning, err = t.outdatedRuleWarning(ctx, rule)
	}
	return err
}

// raisedRule is a rule that allows, by name, a tool that has become more dangerous.
type raisedRule struct {
	tool    *Tool
	effect  int // in the tool's Policies
	policy  store.Policy
	pointer string
}

// FillEffectsOnceAccepted is [Tools.FillEffects] as it would be if the tools' latest definitions were accepted.
func (t Tools) FillEffectsOnceAccepted(ctx context.Context, serverRef string, tools []Tool) error {
	for i := range tools {
		catalogue.Accept(&tools[i].entry)
	}
	return t.FillEffects(ctx, serverRef, tools)
}

// WithRulesToReview returns the tools of which a policy's effect has a warning.
func (t Tools) WithRulesToReview(ctx context.Context, server store.Server) ([]Tool, error) {
	if server.RaisedCount == 0 {
		return nil, t.org.authorise(View)
	}
	tools, err := computeIn(ctx, t.org, View, server.Slug, func(tx *store.Tx, server store.Server) (computation[[]Tool], error) {
		entries, err := tx.RaisedTools(ctx, server.ID)
		return func() ([]Tool, error) { return mapSlice(entries, toolOf), nil }, err
	})
	if err != nil {
		return nil, err
	}
	err = t.FillEffects(ctx, server.Slug, tools)
	return slices.DeleteFunc(tools, func(tool Tool) bool {
		return !slices.ContainsFunc(tool.Policies, func(effect PolicyEffect) bool { return effect.Warning != "" })
	}), err
}

func fillEffects(server store.Server, inUse []store.Policy, guardrails judge.Guardrails, tools []Tool) (toReview []raisedRule, _ error) {
	if len(inUse) == 0 {
		return nil, nil
	}
	snapshot := catalogue.NewSnapshot(server, mapSlice(tools, func(tool Tool) store.Tool { return tool.entry }))
	for _, saved := range inUse {
		parsed, err := policy.Parse(saved.Document)
		if err != nil {
			return nil, err
		}
		for i, tool := range tools {
			known := snapshot.Tool(tool.Name)
			known.Schema = nil // compiling one for each tool of a list is too slow
			decision, rules := parsed.Governing(known)
			effect := PolicyEffect{
				PolicyID: saved.ID, PolicyName: saved.Name, Decision: decision.Verdict, Code: decision.Code, Rule: decision.Rule, Explanation: parsed.Explain(known),
			}
			byName := slices.IndexFunc(rules, func(pointer string) bool { return strings.HasPrefix(pointer, "/tools/") })
			if decision.Verdict == policy.Allow && tool.entry.RaisedAt != nil && byName >= 0 {
				toReview = append(toReview, raisedRule{&tools[i], len(tool.Policies), saved, rules[byName]})
			}
			effect.tighten(guardrails, snapshot, known)
			if server.Paused || tool.Paused {
				effect.Decision, effect.Code, effect.Rule = policy.Deny, policy.CodePaused, ""
				effect.Explanation = "Every call is denied while the tool or its server is paused."
			}
			tools[i].Policies = append(tools[i].Policies, effect)
		}
	}
	return toReview, nil
}

// tighten adds what guardrails decide by the tool alone. One that covers only some groups is just mentioned.
func (e *PolicyEffect) tighten(guardrails judge.Guardrails, snapshot *catalogue.Snapshot, tool policy.Tool) {
	for _, g := range guardrails {
		views, count := g.Layer().Views(snapshot, tool)
		for _, view := range views[:count] {
			decision, _ := g.Policy.Governing(view)
			if e.Decision == policy.Deny || decision.Verdict == policy.Allow || decision.Verdict == e.Decision {
				continue
			}
			does := map[policy.Verdict]string{policy.Deny: "denies", policy.Approval: "asks for approval of"}[decision.Verdict]
			if len(g.Groups) > 0 {
				e.Explanation += fmt.Sprintf(" For %s, the guardrail %q %s every call.", strings.Join(g.Groups, ", "), g.Name, does)
				continue
			}
			e.Explanation += fmt.Sprintf(" But the guardrail %q %s every call.", g.Name, does)
			e.Decision, e.Code, e.Rule, e.GuardrailID = decision.Verdict, decision.Code, decision.Rule, &g.ID
		}
	}
}

// outdatedRuleWarning looks at the rule itself, so that an edit elsewhere in the policy does not end the warning.
func (t Tools) outdatedRuleWarning(ctx context.Context, rule raisedRule) (string, error) {
	entry := rule.tool.entry
	warning, err := compute(ctx, t.org, View, func(tx *store.Tx) (computation[string], error) {
		then, err := tx.PolicyDocumentAt(ctx, rule.policy.ID, *entry.RaisedAt)
		return func() (string, error) {
			var was, now struct{ Tools map[string]any }
			if err := errors.Join(json.Unmarshal(then, &was), json.Unmarshal(rule.policy.Document, &now)); err != nil {
				return "", err
			}
			if key := jsontext.Pointer(rule.pointer).LastToken(); !reflect.DeepEqual(was.Tools[key], now.Tools[key]) {
				return "", nil
			}
			return fmt.Sprintf("%s has changed from %s to %s, and the policy %q still allows it by name. Review the rule %s.",
				entry.Name, entry.RaisedFrom, entry.Category, rule.policy.Name, rule.pointer), nil
		}, err
	})
	if errors.Is(err, errNotFound) {
		return "", nil // the policy is younger than the change
	}
	return warning, err
}
