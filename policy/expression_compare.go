package policy

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

const dependsOnCase = "differs only in letter case, which some servers ignore"

func isZero(order int) bool { return order == 0 }

// equalValues gives true, false or a doubt. Values of two sorts are never certainly different.
func equalValues(a, b ref.Val, subject string, work *budget) ref.Val {
	switch {
	case !work.spend(stepsPerValue):
		return overrun
	case isDoubt(a):
		return a
	case isDoubt(b):
		return b
	}
	switch sort := sortOf(a); {
	case sort != sortOf(b):
		work.spend(4 * stepsPerValue)
		return mistyped(subject, a, sortOf(b))
	case sort == kindNames[kindNumber]:
		return compareNumbers(a, b, isZero, subject, work)
	case sort == kindNames[kindString]:
		if name, _ := b.(celName); name.caseless {
			a, b = b, a
		}
		return compareTexts(a, b, func(a, b string) bool { return work.spend(min(len(a), len(b))/8) && a == b }, subject, work)
	case sort == kindNames[kindArray], sort == kindNames[kindObject]:
		return equalContainers(a, b, subject, work)
	}
	if bytes, ok := a.(types.Bytes); ok {
		work.spend(len(bytes) / 8)
	}
	return types.Bool(a.Equal(b) == types.True)
}

// equalContainers lets one certain difference outweigh any doubt.
func equalContainers(a, b ref.Val, subject string, work *budget) ref.Val {
	_, mine := membersOf(a, subject, work)
	keys, theirs := membersOf(b, subject, work)
	if len(mine) != len(theirs) {
		return types.False
	}
	var answer ref.Val = types.True
	for i, other := range theirs {
		own := mine[i]
		if keys != nil {
			if own = memberOf(a, keys[i], subject, work); own == nil {
				own = nullUnder(a, keys[i], work)
			}
		}
		if own == nil || work.spent() {
			return types.False
		}
		if same := equalValues(own, other, "a part of the value", work); same == types.False {
			return same
		} else if isDoubt(same) {
			answer = same
		}
	}
	return answer
}

// nullUnder tells a key whose value is null from one that is absent.
func nullUnder(container, key ref.Val, work *budget) ref.Val {
	keys, _ := membersOf(container, someValue, work)
	for _, each := range keys {
		if equalValues(each, key, someValue, work) == types.True {
			return types.NullValue
		}
	}
	return nil
}

// compareTexts applies a test to two texts, minding what letter case means in each.
func compareTexts(a, b ref.Val, holds func(a, b string) bool, subject string, work *budget) ref.Val {
	text, _ := textOf(a)
	other, _ := textOf(b)
	name, isName := a.(celName)
	otherName, isOtherName := b.(celName)
	if name.caseless {
		return types.Bool(work.spend(stepsPerMadeByte*len(other)) && holds(text, strings.Map(lowerLetter, other)))
	}
	answer := holds(text, other)
	if !answer && (isName || isOtherName && !otherName.caseless) && work.spend(stepsPerValue*(4+len(text)+len(other))) && holds(strings.Map(foldRune, text), strings.Map(foldRune, other)) {
		return doubtOf(subject, dependsOnCase)
	}
	return types.Bool(answer)
}

// lowerLetter keeps look-alikes such as the kelvin sign apart from ASCII.
func lowerLetter(r rune) rune {
	if lower := unicode.ToLower(r); r < utf8.RuneSelf || lower >= utf8.RuneSelf {
		return lower
	}
	return r
}

// orderValues answers <, <=, > or >=.
func orderValues(a, b ref.Val, accepts func(order int) bool, subject string, work *budget) ref.Val {
	sort := sortOf(a)
	switch {
	case sort != sortOf(b):
		work.spend(4 * stepsPerValue)
		return mistyped(subject, a, sortOf(b))
	case sort == kindNames[kindNumber]:
		return compareNumbers(a, b, accepts, subject, work)
	}
	a, b = toCEL(a, subject, work), toCEL(b, subject, work)
	if ordered, ok := a.(traits.Comparer); ok && !isDoubt(b) {
		if order, ok := ordered.Compare(b).(types.Int); ok {
			return types.Bool(accepts(int(order)))
		}
	}
	return doubtOf(subject, "is "+sort+", which has no order")
}

func compareNumbers(a, b ref.Val, accepts func(order int) bool, subject string, work *budget) ref.Val {
	x, exactX := floatOf(a)
	y, exactY := floatOf(b)
	switch {
	case math.IsNaN(x) || math.IsNaN(y):
		return doubtOf(subject, "is not a number")
	case x != y || exactX && exactY:
		return types.Bool(accepts(cmp.Compare(x, y)))
	case a == types.Double(math.Inf(1)), a == types.Double(math.Inf(-1)), b == types.Double(math.Inf(1)), b == types.Double(math.Inf(-1)):
		return doubtOf(subject, "is infinite")
	}
	n, m := numberOf(a), numberOf(b)
	if !work.spend(exactSteps(n.text) + exactSteps(m.text)) {
		return overrun
	}
	exactly, asFloat := n.compare(m)
	if accepts(exactly) != accepts(asFloat) {
		return doubtOf(subject, isImprecise)
	}
	return types.Bool(accepts(exactly))
}

// floatOf rounds a number, and says whether it is the only one that is taken to round so.
func floatOf(value ref.Val) (float float64, exact bool) {
	switch value := value.(type) {
	case types.Int:
		float = float64(value)
	case types.Uint:
		float = float64(value)
	case types.Double:
		float = float64(value)
	case celLongNumber:
		return value.float, false
	}
	return float, math.Abs(float) < exactInts
}

func numberOf(value ref.Val) number {
	float, _ := floatOf(value)
	switch value := value.(type) {
	case types.Int:
		return number{strconv.FormatInt(int64(value), 10), float}
	case types.Uint:
		return number{strconv.FormatUint(uint64(value), 10), float}
	case celLongNumber:
		return value.number
	}
	return shortest(float)
}

// isAmong answers in. A list that the policy spells out is read as the operator in reads it, where only
// entries of the value's sort count. Any other is read as contains reads it.
func isAmong(value, container ref.Val, spelt bool, subject string, work *budget) ref.Val {
	switch typeOf(container) {
	case types.MapType:
		return isPresent(memberOf(container, value, subject, work))
	case types.ListType:
	default:
		return mistyped(subject, container, "a list")
	}
	_, items := membersOf(container, subject, work)
	var answer ref.Val = types.False
	compared := len(items) == 0 || !spelt
	if !spelt {
		subject = "an element"
	}
	for _, item := range items {
		if !work.spend(stepsPerValue / 2) {
			return overrun
		}
		if spelt && sortOf(item) != sortOf(value) || item == types.NullValue && value != item {
			continue
		}
		compared = true
		if same := equalValues(item, value, subject, work); same == types.True {
			return same
		} else if isDoubt(same) {
			answer = same
		}
	}
	if !compared {
		return doubtOf(subject, "is "+sortOf(value)+", unlike any listed value")
	}
	return answer
}

func isPresent(member ref.Val) ref.Val {
	if doubt, ok := member.(celDoubt); ok && !doubt.present {
		return member
	}
	return types.Bool(member != nil)
}
