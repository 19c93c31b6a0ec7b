package policy

import (
	"cmp"
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const stepsPerHint, stepsPerCompiledByte = 1000, 12

// catalogue warns of where the policy and the server's tools do not fit together.
func (w *warner) catalogue(tools []Tool) {
	toolsByRule, names := map[*rule][]Tool{}, make([]string, len(tools))
	listed, folded := map[string]bool{}, make([]string, len(tools))
	for i, tool := range tools {
		names[i], folded[i], listed[tool.Name] = tool.Name, fold(tool.Name), true
	}
	for _, tool := range tools {
		if !w.work.spend(w.matchingSteps(tool.Name)) {
			return
		}
		rules, decision := w.applicableRules(tool, nil)
		w.work.spend(stepsPerWarning / 100 * len(rules))
		for _, r := range rules {
			toolsByRule[r] = append(toolsByRule[r], tool)
		}
		if twin := w.lookalikes[fold(tool.Name)]; twin != nil && w.exact[tool.Name] == nil && listed[twin.key] {
			w.warn(twin.place, "The tool %q differs from this name only in case or spacing, so it is denied. Give it a rule of its own.", tool.Name)
		}
		if own, general := w.exact[tool.Name], w.categories[tool.Category]; own != nil && own.action != Deny && general != nil && general.action == Deny {
			w.warn(own.place, "The exact name %q overrides the category %s, which would deny it.", tool.Name, tool.Category)
		}
		if decision.Verdict == Allow && tool.Category.risky() && !slices.ContainsFunc(rules, (*rule).restrains) {
			w.warn(w.allowedAt(rules), "%s (%s) is left open: it has no limit, condition or approval.", tool.Name, tool.Category)
		}
	}
	for _, r := range w.rules {
		if r.glob != nil && !listed[r.key] {
			w.unmatched(r.pattern, r.glob, names, names)
		}
		w.arguments(r, toolsByRule[r])
	}
	for _, hiding := range w.hide {
		w.unmatched(hiding, hiding.folded, names, folded)
	}
}

func (r *rule) restrains() bool { return len(r.limits) > 0 || r.readsArguments }

func (w *warner) allowedAt(rules []*rule) place {
	if len(rules) == 0 || rules[0] == w.allTools {
		return w.defaultAt
	}
	return rules[0].place
}

func (w *warner) unmatched(p pattern, g glob, names, spellings []string) {
	if w.work.spent() || slices.ContainsFunc(spellings, func(name string) bool { return !w.work.spend(10+len(name)) || g.matches(name) }) {
		return
	}
	hint := ""
	if len(w.found) < maxProblems && w.work.spend(stepsPerHint*len(names)) { // looking for a near miss costs a pass over every name
		hint = didYouMean(p.key, names)
	}
	w.warn(p.place, "The catalogue has no tool that matches %q.%s", p.key, hint)
}

// arguments checks a rule's paths against the schemas of the tools that it governs.
func (w *warner) arguments(r *rule, tools []Tool) {
	for _, c := range r.conditions() {
		if c.expression != nil {
			w.expressionArguments(c, tools)
		} else if optional := w.argument(c.place, c.path, tools); optional != "" && !c.optional && c.op.name != opExists {
			effect := "makes the condition false, whatever the server's default"
			if c.op.doubtsMissing {
				effect = `counts against the call; "optional": true lets it pass`
			}
			w.warn(c.place, "%s is optional in the schema of %s. Leaving it out %s.", c.path.text, optional, effect)
		}
	}
	for _, l := range r.limits {
		if l.from == nil {
			continue
		}
		if optional := w.argument(l.place, l.from, tools); optional != "" && len(l.when) == 0 {
			w.warn(l.place, "%s is optional in the schema of %s. A call that leaves it out is refused.", l.from.text, optional)
		}
	}
}

// argument warns if no tool has the argument, and names a tool for which it is optional.
func (w *warner) argument(at place, p *path, tools []Tool) (optionalIn string) {
	if p.root != rootArguments || len(tools) == 0 {
		return ""
	}
	lacking, hint := 0, ""
	for _, tool := range tools {
		if tool.Schema == nil {
			continue
		}
		if !w.work.spend(stepsPerPart * (1 + len(p.steps))) {
			return ""
		}
		if w.validators[tool.Schema] == nil {
			w.validators[tool.Schema] = tool.Schema.validator()
			w.work.spend(stepsPerCompiledByte * w.validators[tool.Schema].bytes)
		}
		switch absent, optional := w.follow(w.validators[tool.Schema].compiled, p.steps); {
		case absent != nil:
			lacking, hint = lacking+1, cmp.Or(hint, *absent)
		case optional:
			optionalIn = cmp.Or(optionalIn, tool.Name)
		}
	}
	if lacking == len(tools) && lacking == 1 {
		w.warn(at, "The schema of %s has no argument %s.%s", tools[0].Name, p.text, hint)
	} else if lacking == len(tools) {
		w.warn(at, "No tool under this rule has the argument %s.%s", p.text, hint)
	}
	return optionalIn
}

// follow takes steps through a schema for as far as it is plain. If a key is not there, absent
// points to a hint.
func (w *warner) follow(schema *jsonschema.Schema, steps []step) (absent *string, optional bool) {
	for _, s := range steps {
		for depth := 0; schema != nil && schema.Ref != nil && depth < maxDepth; depth++ {
			schema = schema.Ref
		}
		if schema == nil || len(schema.AllOf)+len(schema.AnyOf)+len(schema.OneOf)+len(schema.PatternProperties) > 0 {
			break
		}
		if s.index != byKey {
			items, _ := schema.Items.(*jsonschema.Schema)
			schema = cmp.Or(schema.Items2020, items)
			continue
		}
		if _, open := schema.AdditionalProperties.(*jsonschema.Schema); open || schema.Properties == nil {
			break
		}
		if schema.Properties[s.key] == nil {
			w.work.spend(stepsPerHint * len(schema.Properties))
			return new(didYouMean(s.key, slices.Sorted(maps.Keys(schema.Properties)))), false
		}
		w.work.spend(4 * len(schema.Required))
		optional, schema = optional || !slices.Contains(schema.Required, s.key), schema.Properties[s.key]
	}
	return nil, optional
}
