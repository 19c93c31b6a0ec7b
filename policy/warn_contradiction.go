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
	if c := w.contradiction(required(r), refusals); c != nil {
		w.warn(c.place, "This rule can never pass: no value of %s meets all its conditions.", c.path.text)
	}
	for _, each := range slices.Concat(r.denyIf, r.approveIf) {
		single := slices.DeleteFunc(slices.Clone(each.conditions), func(c *condition) bool { return c.path.spreads() })
		if c := w.contradiction(single, nil); c != nil {
			w.warn(each.place, "This clause can never apply to a valid call: no value of %s meets all its conditions.", c.path.text)
		}
	}
}

// contradiction returns a condition on whose path no value meets all of wanted and none of refused.
func (w *warner) contradiction(wanted, refused []*condition) *condition {
	wantedOn, refusedOn := byPath(wanted), byPath(refused)
	for _, c := range wanted {
		yes, no := wantedOn[c.path.text], refusedOn[c.path.text]
		if yes[0] != c || c.path.isGroupList() || len(yes)+len(no) > 50 {
			continue
		}
		candidates, exhaustive := candidateValues(yes, no)
		if exhaustive && !slices.ContainsFunc(candidates, func(candidate jsontext.Value) bool { return meets(candidate, yes, no, &w.work) }) && !w.work.spent() {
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

func meets(candidate jsontext.Value, wanted, refused []*condition, work *budget) bool {
	found := finding{value: candidate}
	return !slices.ContainsFunc(wanted, func(c *condition) bool { return !c.judge(found, true, work).certain() }) &&
		!slices.ContainsFunc(refused, func(c *condition) bool {
			answer := c.judge(found, false, work)
			return answer.holds || answer.doubt != ""
		})
}

// candidateValues returns values to try, and whether one of them meets the conditions if any value does.
func candidateValues(wanted, refused []*condition) (candidates []jsontext.Value, exhaustive bool) {
	candidates = []jsontext.Value{nil}
	for _, c := range wanted {
		switch {
		case c.wantsAbsence():
			return candidates, true
		case c.op.name == "eq":
			return append(candidates, c.operand.appendJSON(nil)), true
		case c.op.name == "in":
			for _, item := range c.operand.items {
				candidates = append(candidates, item.appendJSON(nil))
			}
			return candidates, true
		}
	}
	// Where all are about numbers, a range that is not empty has a bound in it, or a neighbour of one.
	for _, c := range slices.Concat(wanted, refused) {
		bound, isNumber := c.operand.number()
		if !isNumber || c.op.name == "contains" {
			return nil, false
		}
		epsilon := max(bound.float, -bound.float, 1) / 1e12
		for _, candidate := range []float64{bound.float - epsilon, bound.float + epsilon} {
			candidates = append(candidates, jsontext.AppendFloat(nil, max(min(candidate, 1e308), -1e308), 64))
		}
		candidates = append(candidates, jsontext.Value(bound.text))
	}
	return candidates, true
}
