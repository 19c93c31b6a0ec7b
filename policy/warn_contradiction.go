package policy

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// contradictions warns of conditions that no value can meet together.
func (w *warner) contradictions(r *rule) {
	var refusals []*condition
	for _, c := range r.denyIf {
		if len(c.conditions) == 1 {
			refusals = append(refusals, c.conditions[0])
		}
	}
	if c := contradiction(required(r), refusals); c != nil {
		w.warn(c.place, "This rule can never pass: no value of %s meets all its conditions.", c.path.text)
	}
	for _, each := range slices.Concat(r.denyIf, r.approveIf) {
		single := slices.DeleteFunc(slices.Clone(each.conditions), func(c *condition) bool { return c.path.spreads() })
		if c := contradiction(single, nil); c != nil {
			w.warn(each.place, "This clause can never apply to a valid call: no value of %s meets all its conditions.", c.path.text)
		}
	}
}

// contradiction returns a condition on whose path no value meets all of wanted and none of refused.
func contradiction(wanted, refused []*condition) *condition {
	wantedOn, refusedOn := byPath(wanted), byPath(refused)
	for _, c := range wanted {
		yes, no := wantedOn[c.path.text], refusedOn[c.path.text]
		if yes[0] != c || len(yes)+len(no) > 50 {
			continue
		}
		trials, exhaustive := trialValues(yes, no)
		if exhaustive && !slices.ContainsFunc(trials, func(trial jsontext.Value) bool { return meets(trial, yes, no) }) {
			return c
		}
	}
	return nil
}

func byPath(conditions []*condition) map[string][]*condition {
	groups := map[string][]*condition{}
	for _, c := range conditions {
		groups[c.path.text] = append(groups[c.path.text], c)
	}
	return groups
}

func meets(trial jsontext.Value, wanted, refused []*condition) bool {
	found := finding{value: trial}
	return !slices.ContainsFunc(wanted, func(c *condition) bool { return !c.judge(found, true).certain() }) &&
		!slices.ContainsFunc(refused, func(c *condition) bool { return c.judge(found, false) != truth{} })
}

// trialValues returns values to try, and whether one of them meets the conditions if any value does.
func trialValues(wanted, refused []*condition) (trials []jsontext.Value, exhaustive bool) {
	trials = []jsontext.Value{nil}
	for _, c := range wanted {
		switch {
		case c.wantsAbsence():
			return trials, true
		case c.op.name == "eq":
			return append(trials, c.operand.appendJSON(nil)), true
		case c.op.name == "in":
			for _, item := range c.operand.items {
				trials = append(trials, item.appendJSON(nil))
			}
			return trials, true
		}
	}
	// Where all are about numbers, a range that is not empty has a bound in it, or a neighbour of one.
	for _, c := range slices.Concat(wanted, refused) {
		bound, isNumber := c.operand.number()
		if !isNumber || c.op.name == "contains" {
			return nil, false
		}
		nudge := max(bound.float, -bound.float, 1) / 1e12
		for _, trial := range []float64{bound.float - nudge, bound.float + nudge} {
			trials = append(trials, jsontext.AppendFloat(nil, max(min(trial, 1e308), -1e308), 64))
		}
		trials = append(trials, jsontext.Value(bound.text))
	}
	return trials, true
}
