package policy_test

import (
	"encoding/json"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"
)

// This is the language restated as plainly as possible, sharing no code with the engine.

type refPolicy struct {
	Version    int                `json:"version"`
	Default    string             `json:"default"`
	Hide       []string           `json:"hide,omitempty"`
	Tools      map[string]refRule `json:"tools,omitempty"`
	Categories map[string]refRule `json:"categories,omitempty"`
	AllTools   refRule            `json:"all_tools"`
}

type refRule struct {
	Action    string      `json:"action,omitempty"`
	Require   []refClause `json:"require,omitempty"`
	DenyIf    []refClause `json:"deny_if,omitempty"`
	ApproveIf []refClause `json:"approve_if,omitempty"`
	Limits    []refLimit  `json:"limits,omitempty"`
}

type refClause struct {
	Conditions []refCondition `json:"conditions"`
}

type refLimit struct {
	Counter string         `json:"counter"`
	Window  string         `json:"window"`
	Max     int64          `json:"max"`
	From    string         `json:"increment_from,omitempty"`
	When    []refCondition `json:"when,omitempty"`
}

// refCharge is in ten-thousandths. A cost over the maximum counts as one more than it.
type refCharge struct{ Cost, Max int64 }

func refGlob(pattern, name string) bool {
	return regexp.MustCompile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$").MatchString(name)
}

func loosely(pattern, name string) bool {
	return refGlob(strings.ToLower(strings.TrimSpace(pattern)), strings.ToLower(strings.TrimSpace(name)))
}

// rules returns the rules that govern a tool, or the code that refuses it outright.
func (p refPolicy) rules(tool, category string) (rules []refRule, refusal string) {
	if slices.ContainsFunc(p.Hide, func(pattern string) bool { return loosely(pattern, tool) }) {
		return nil, "hidden"
	}
	exact, named := p.Tools[tool]
	if named {
		rules = []refRule{exact}
	} else {
		for key, rule := range p.Tools {
			if refGlob(key, tool) {
				rules = append(rules, rule)
			} else if loosely(key, tool) {
				return nil, "denied"
			}
		}
		if rule, ok := p.Categories[category]; ok {
			rules = append(rules, rule)
		}
	}
	switch {
	case slices.ContainsFunc(rules, func(r refRule) bool { return r.Action == "deny" }):
		return nil, "denied"
	case !named && category == "" && len(p.Categories) > 0:
		return nil, "unreviewed"
	case len(rules) == 0 && p.Default == "deny":
		return nil, "default_deny"
	}
	return append(rules, p.AllTools), ""
}

func (p refPolicy) decide(tool, category string, arguments map[string]any) (code string, charges map[string]refCharge) {
	rules, refusal := p.rules(tool, category)
	if refusal != "" {
		return refusal, nil
	}
	found, charges := map[string]bool{}, map[string]refCharge{}
	triggered := func(clause refClause) bool { return allHold(clause.Conditions, arguments, false) }
	for _, rule := range rules {
		for _, clause := range rule.Require {
			found["require_failed"] = found["require_failed"] || !allHold(clause.Conditions, arguments, true)
		}
		found["deny_if_matched"] = found["deny_if_matched"] || slices.ContainsFunc(rule.DenyIf, triggered)
		found["approval_pending"] = found["approval_pending"] || rule.Action == "require_approval" || slices.ContainsFunc(rule.ApproveIf, triggered)
		for _, limit := range rule.Limits {
			if !allHold(limit.When, arguments, false) {
				continue
			}
			cost, ok := limit.cost(arguments)
			found["invalid_arguments"] = found["invalid_arguments"] || !ok
			charge := refCharge{cost, limit.Max * 10_000}
			if earlier, shared := charges[limit.Counter]; shared {
				charge = refCharge{max(charge.Cost, earlier.Cost), min(charge.Max, earlier.Max)}
			}
			charges[limit.Counter] = refCharge{min(charge.Cost, 1e15), charge.Max}
		}
	}
	for _, code := range []string{"invalid_arguments", "require_failed", "deny_if_matched", "approval_pending"} {
		if found[code] {
			return code, nil
		}
	}
	for counter, charge := range maps.Clone(charges) {
		charges[counter] = refCharge{min(charge.Cost, charge.Max+1), charge.Max}
	}
	return "allowed", charges
}

func (l refLimit) cost(arguments map[string]any) (int64, bool) {
	if l.From == "" {
		return 10_000, true
	}
	switch value := walk(arguments, refSteps(l.From))[0].(type) {
	case []any:
		return int64(len(value)) * 10_000, true
	case json.Number:
		exact, ok := refNumber(value)
		if !ok || exact.Sign() < 0 {
			return 0, false
		}
		if exact.Cmp(big.NewRat(1e11, 1)) > 0 {
			return 1e15, true
		}
		exact.Mul(exact, big.NewRat(10_000, 1))
		whole := new(big.Int).Quo(exact.Num(), exact.Denom()).Int64()
		if !exact.IsInt() {
			whole++
		}
		return whole, true
	}
	return 0, false
}
