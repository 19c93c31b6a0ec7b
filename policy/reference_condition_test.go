package policy_test

import (
	"cmp"
	"encoding/json"
	"math/big"
	"net/netip"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type refCondition struct {
	Path     string `json:"path"`
	Op       string `json:"op"`
	Value    any    `json:"value"`
	Optional bool   `json:"optional,omitempty"`
}

// unreadable stands where a path cannot be followed in exactly one way. nil stands for missing.
type unreadable struct{}

func refSteps(text string) []string {
	return strings.Split(strings.ReplaceAll(text, "[", ".["), ".")[1:]
}

func walk(value any, steps []string) (ends []any) {
	if value == nil || len(steps) == 0 {
		return []any{value}
	}
	step, rest := steps[0], steps[1:]
	if object, ok := value.(map[string]any); ok && step[0] != '[' {
		for key := range object {
			if key != step && strings.EqualFold(key, step) {
				return []any{unreadable{}}
			}
		}
		return walk(object[step], rest)
	}
	array, ok := value.([]any)
	if !ok || step[0] != '[' {
		return []any{unreadable{}}
	}
	for i, element := range array {
		if step == "[*]" || step == "["+strconv.Itoa(i)+"]" {
			ends = append(ends, walk(element, rest)...)
		}
	}
	if ends == nil {
		return []any{nil}
	}
	return ends
}

func allHold(conditions []refCondition, arguments map[string]any, inRequire bool) bool {
	for _, c := range conditions {
		var outcomes []bool
		for _, value := range walk(arguments, refSteps(c.Path)) {
			holds, sure := c.test(value)
			switch {
			case value == nil && c.Optional:
				holds = inRequire
			case !sure:
				holds = !inRequire
			}
			outcomes = append(outcomes, holds)
		}
		if (inRequire && slices.Contains(outcomes, false)) || !slices.Contains(outcomes, true) {
			return false
		}
	}
	return true
}

func (c refCondition) test(value any) (holds, sure bool) {
	switch {
	case value == unreadable{}:
		return false, false
	case c.Op == "exists":
		return (value != nil) == c.Value, true
	case value == nil:
		return false, !slices.Contains([]string{"lt", "lte", "gt", "gte", "neq", "not_in"}, c.Op)
	}
	if number, ok := value.(json.Number); ok {
		if _, ok := refNumber(number); !ok {
			return false, false
		}
	}
	exactly, sure := c.compare(value, func(a, b json.Number) int {
		x, _ := refNumber(a)
		y, _ := refNumber(b)
		return x.Cmp(y)
	})
	roughly, _ := c.compare(value, func(a, b json.Number) int {
		x, _ := a.Float64()
		y, _ := b.Float64()
		return cmp.Compare(x, y)
	})
	return exactly, sure && exactly == roughly
}

func refNumber(n json.Number) (*big.Rat, bool) {
	digits, exponent, _ := strings.Cut(strings.ToLower(string(n)), "e")
	if power, _ := strconv.Atoi(exponent); power > 400 || power < -400 || len(strings.NewReplacer("-", "", ".", "").Replace(digits)) > 400 {
		return nil, false
	}
	return new(big.Rat).SetString(string(n))
}

func (c refCondition) compare(value any, order func(a, b json.Number) int) (holds, sure bool) {
	sameType := func(other any) bool { return reflect.TypeOf(other) == reflect.TypeOf(value) }
	number, isNumber := value.(json.Number)
	equal := func(other any) bool {
		if isNumber && sameType(other) {
			return order(number, other.(json.Number)) == 0
		}
		return reflect.DeepEqual(value, other)
	}
	switch c.Op {
	case "eq", "neq":
		return equal(c.Value) == (c.Op == "eq"), sameType(c.Value)
	case "in", "not_in":
		return slices.ContainsFunc(c.Value.([]any), equal) == (c.Op == "in"), slices.ContainsFunc(c.Value.([]any), sameType)
	case "lt", "lte", "gt", "gte":
		if !isNumber {
			return false, false
		}
		sign := order(number, c.Value.(json.Number))
		return map[string]bool{"lt": sign < 0, "lte": sign <= 0, "gt": sign > 0, "gte": sign >= 0}[c.Op], true
	}
	if array, ok := value.([]any); ok && c.Op == "contains" {
		found := slices.Contains(array, c.Value)
		otherType := func(element any) bool { return element != nil && reflect.TypeOf(element) != reflect.TypeOf(c.Value) }
		return found, found || !slices.ContainsFunc(array, otherType)
	}
	text, ok := value.(string)
	if !ok {
		return false, false
	}
	switch c.Op {
	case "contains":
		return strings.Contains(text, c.Value.(string)), true
	case "starts_with":
		return strings.HasPrefix(text, c.Value.(string)), true
	case "ends_with":
		return strings.HasSuffix(text, c.Value.(string)), true
	case "regex":
		return regexp.MustCompile(c.Value.(string)).MatchString(text), true
	case "within":
		inside := func(dir string) bool {
			return strings.HasPrefix(path.Clean(text)+"/", strings.TrimSuffix(dir, "/")+"/")
		}
		return slices.ContainsFunc(c.Value.([]string), inside), path.IsAbs(text) && !refDoubtfulPath.MatchString(text)
	}
	host, sure := refHost(text)
	return slices.ContainsFunc(c.Value.([]string), func(listed string) bool { return refGlob(listed, host) }), sure
}

var (
	refDoubtfulPath = regexp.MustCompile(`(?i)\\|\x00|%2e|%2f`)
	refURL          = regexp.MustCompile(`^https?://(?:[^/?#]*@)?([a-z0-9.-]+?)\.?(?::\d*)?(?:[/?#].*)?$`)
	refNumericHost  = regexp.MustCompile(`(^|\.)(\d+|0x[0-9a-f]*)$`)
)

func refHost(url string) (host string, sure bool) {
	match := refURL.FindStringSubmatch(strings.ToLower(url))
	if match == nil || strings.ContainsAny(url, "\\ \t\n") {
		return "", false
	}
	_, err := netip.ParseAddr(match[1])
	return match[1], err == nil || !refNumericHost.MatchString(match[1])
}
