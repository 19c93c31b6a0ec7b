package policy

import (
	"errors"
	"math"
	"reflect"
	"strconv"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/rawjson"
)

// ownValue lets a value of this package stand among CEL's. None is ever handed to CEL's functions.
type ownValue struct{}

func (ownValue) ConvertToNative(reflect.Type) (any, error) { return nil, errors.ErrUnsupported }
func (ownValue) ConvertToType(ref.Type) ref.Val            { return types.NoSuchOverloadErr() }
func (ownValue) Equal(ref.Val) ref.Val                     { return types.NoSuchOverloadErr() }
func (ownValue) Type() ref.Type                            { return types.ErrType }
func (ownValue) Value() any                                { return nil }

type (
	// celDoubt is the value of whatever is undecidable. It never quotes an argument, which may be a secret.
	celDoubt struct {
		ownValue
		why string
		// present is set for a value that is certainly there, whatever it is.
		present bool
	}
	// celJSON is an object or array of the arguments.
	celJSON struct {
		ownValue
		text jsontext.Value
	}
	celList struct {
		ownValue
		items []ref.Val
	}
	celMap struct {
		ownValue
		keys, values []ref.Val
	}
	// celName is text whose letter case may not matter. It certainly does not in an address or a slug,
	// which is caseless and in lower case. In a key or a tool's name, it depends on the server.
	celName struct {
		ownValue
		text     string
		caseless bool
	}
	// celLongNumber is a number of the arguments that neither an int nor a double can hold.
	celLongNumber struct {
		ownValue
		number
	}
)

const (
	stepsPerTerm = stepsPerValue
	// Text that is made costs more than its copying, which bounds the memory of a decision.
	stepsPerMadeByte = 8

	someValue = "a value"
)

var overrun ref.Val = doubtOf("it", isTooCostly)

func doubtOf(subject, predicate string) ref.Val { return celDoubt{why: subject + " " + predicate} }

func isDoubt(value ref.Val) bool {
	_, is := value.(celDoubt)
	return is
}

func mistyped(subject string, value ref.Val, want string) ref.Val {
	if isDoubt(value) {
		return value
	}
	return doubtOf(subject, "is "+sortOf(value)+", not "+want)
}

// sortOf names the values that can be compared with this one.
func sortOf(value ref.Val) string {
	switch typeOf(value) {
	case types.IntType, types.UintType, types.DoubleType:
		return kindNames[kindNumber]
	case types.StringType:
		return kindNames[kindString]
	case types.BoolType:
		return kindNames[kindBool]
	case types.ListType:
		return kindNames[kindArray]
	case types.MapType:
		return kindNames[kindObject]
	case types.NullType:
		return kindNames[kindNull]
	case types.TimestampType:
		return "a timestamp"
	case types.DurationType:
		return "a duration"
	case types.BytesType:
		return "bytes"
	}
	return "a type"
}

func typeOf(value ref.Val) ref.Type {
	switch value := value.(type) {
	case celJSON:
		if value.text.Kind() == '[' {
			return types.ListType
		}
		return types.MapType
	case celList:
		return types.ListType
	case celMap:
		return types.MapType
	case celName:
		return types.StringType
	case celLongNumber:
		return types.DoubleType
	}
	return value.Type()
}

func asBool(value ref.Val, subject string) ref.Val {
	if _, ok := value.(types.Bool); ok {
		return value
	}
	return mistyped(subject, value, kindNames[kindBool])
}

func textOf(value ref.Val) (string, bool) {
	if name, ok := value.(celName); ok {
		return name.text, true
	}
	text, ok := value.(types.String)
	return string(text), ok
}

// fromFinding gives nil for a missing value.
func fromFinding(found finding, subject string, work *budget) ref.Val {
	switch {
	case found.doubt != "":
		work.spend(10 * stepsPerValue)
		return doubtOf(subject, found.doubt)
	case found.value == nil:
		return nil
	}
	return fromArgument(found.value, subject, work)
}

func fromArgument(value jsontext.Value, subject string, work *budget) ref.Val {
	switch kindOf(value) {
	case kindNull:
		return types.NullValue
	case kindBool:
		return types.Bool(value.Kind() == 't')
	case kindNumber:
		return fromNumber(value, subject, work)
	case kindString:
		text, afforded := work.spendOnText(value)
		if !afforded || !work.spend(stepsPerValue+len(text)) {
			return overrun
		}
		return types.String(text)
	}
	return celJSON{text: value}
}

// exactInts is the bound within which a float64 holds every whole number.
const exactInts = 1 << 53

func fromNumber(value jsontext.Value, subject string, work *budget) ref.Val {
	if !work.spend(2 * floatSteps(value)) {
		return overrun
	}
	n, ok := parseNumber(string(value))
	if !ok {
		return celDoubt{why: subject + " " + isExtreme, present: true}
	}
	// A float64 keeps any fifteen digits.
	if size := math.Abs(n.float); len(n.text) <= 15 && size < exactInts && size > 1e-300 || n.text == "0" {
		if n.float == math.Trunc(n.float) {
			return types.Int(n.float)
		}
		return types.Double(n.float)
	}
	if !work.spend(3 * exactSteps(n.text)) {
		return overrun
	}
	exact := n.exact()
	if exact.IsInt() && exact.Num().IsInt64() {
		return types.Int(exact.Num().Int64())
	}
	if !math.IsInf(n.float, 0) && exact.Cmp(shortest(n.float).exact()) == 0 {
		return types.Double(n.float)
	}
	return celLongNumber{number: n}
}

// shortest takes a double for the shortest decimal that gives it, as 0.1 is meant.
func shortest(float float64) number { return number{strconv.FormatFloat(float, 'g', -1, 64), float} }

// membersOf returns a list's elements or, with keys, a map's entries. It gives nothing once the budget is spent.
func membersOf(container ref.Val, subject string, work *budget) (keys, values []ref.Val) {
	switch container := container.(type) {
	case celList:
		return nil, container.items
	case celMap:
		return container.keys, container.values
	case celJSON:
		entries, _ := work.spendOnEntries(container.text)
		for _, each := range entries {
			if !work.spend(2*stepsPerValue + len(each.name)) {
				return nil, nil
			}
			if container.text.Kind() == '{' {
				keys = append(keys, celName{text: string(each.name)})
			}
			values = append(values, fromArgument(each.value, subject, work))
		}
	}
	return keys, values
}

// memberOf gives what a list or map has under an index or key, or nil for nothing or null.
func memberOf(container, key ref.Val, subject string, work *budget) (member ref.Val) {
	index, isIndex := key.(types.Int)
	name, isName := textOf(key)
	switch container := container.(type) {
	case celJSON:
		next := step{key: name, index: byKey}
		if isIndex && index >= 0 && index <= math.MaxInt32 {
			next.index = int(index)
		} else if !isName {
			return doubtOf(subject, "has "+sortOf(key)+" that is neither a key nor an index")
		}
		walk(finding{value: container.text}, []step{next}, work, func(found finding) bool {
			member = fromFinding(found, subject, work)
			return false
		})
	case celList:
		if !isIndex {
			return mistyped("an index", key, "a whole number")
		}
		if index >= 0 && index < types.Int(len(container.items)) {
			member = container.items[index]
		}
	case celMap:
		for i, each := range container.keys {
			same := equalValues(key, each, "a key", work)
			if same == types.True {
				member = container.values[i]
				break
			} else if isDoubt(same) {
				member = same
			}
		}
	default:
		return doubtOf(subject, "runs into "+sortOf(container)+" where an object or a list should be")
	}
	if member == types.NullValue {
		return nil
	}
	return member
}

// appendTexts adds every string inside a value, keys included.
func appendTexts(texts []ref.Val, value ref.Val, work *budget) []ref.Val {
	if !work.spend(stepsPerValue) {
		return nil
	}
	if text, ok := textOf(value); ok && work.spend(4*stepsPerValue) {
		return append(texts, types.String(text))
	}
	if container, ok := value.(celJSON); ok {
		text := container.text
		work.spend(stepsPerScannedByte * len(text))
		for start, end := rawjson.Next(text, 0); start < len(text) && work.spend(stepsPerValue/4); start, end = rawjson.Next(text, end) {
			if text[start] == '"' && work.spend(2*stepsPerValue) {
				texts = append(texts, fromArgument(text[start:end], someValue, work))
			}
		}
		return texts
	}
	keys, values := membersOf(value, someValue, work)
	for _, members := range [][]ref.Val{keys, values} {
		for _, member := range members {
			if texts = appendTexts(texts, member, work); work.spent() {
				return nil
			}
		}
	}
	return texts
}

// toCEL makes a value fit for CEL's functions, and charges for their reading it.
func toCEL(value ref.Val, subject string, work *budget) ref.Val {
	if !work.spend(stepsPerValue) {
		return overrun
	}
	size := 0
	switch value := value.(type) {
	case celName:
		return toCEL(types.String(value.text), subject, work)
	case celLongNumber:
		return doubtOf(subject, "is a number too precise or too large to calculate with")
	case types.String:
		size = len(value)
	case types.Bytes:
		size = len(value)
	case celJSON, celList, celMap:
		return containerToCEL(value, subject, work)
	}
	if !work.spend(stepsPerMadeByte * size) {
		return overrun
	}
	return value
}

// stepsPerFormatted allows for a double that is written out in full.
const stepsPerFormatted = 4000

func containerToCEL(container ref.Val, subject string, work *budget) ref.Val {
	keys, values := membersOf(container, subject, work)
	members := make([]ref.Val, 0, len(keys)+len(values))
	for _, group := range [][]ref.Val{keys, values} {
		for _, member := range group {
			if _, isDouble := member.(types.Double); isDouble {
				work.spend(stepsPerFormatted)
			}
			member = toCEL(member, subject, work)
			if isDoubt(member) {
				return member
			}
			members = append(members, member)
		}
	}
	if !work.spend(4 * stepsPerValue * (1 + len(members))) {
		return overrun
	}
	if typeOf(container) == types.ListType {
		return types.NewRefValList(types.DefaultTypeAdapter, members)
	}
	entries := make(map[ref.Val]ref.Val, len(keys))
	for i := range keys {
		entries[members[i]] = members[len(keys)+i]
	}
	return types.NewRefValMap(types.DefaultTypeAdapter, entries)
}
