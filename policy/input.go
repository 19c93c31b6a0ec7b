package policy

import (
	"bytes"
	"sync"

	"cel.dev/cel-go/common/types/ref"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/rawjson"
)

// input is a call as conditions read it. Its arguments stay text: no tree is built.
type input struct {
	Call
	// top are the members of the arguments, once open has checked them.
	top []entry
	// groups is user.groups, once a condition has read it.
	groups jsontext.Value
	// locals are the values of an expression's macro variables.
	locals []ref.Val
	work   budget
}

// entry is a member of an object or, with no name, an element of an array.
type entry struct {
	name  []byte
	value jsontext.Value
}

var inputs = sync.Pool{New: func() any { return new(input) }}

func newInput(call Call) *input {
	in := inputs.Get().(*input)
	if in.Call = call; len(call.Arguments) == 0 || string(call.Arguments) == "null" {
		in.Arguments = noArguments
	}
	in.work = newBudget(len(call.Arguments))
	return in
}

var noArguments = []byte("{}")

func (in *input) release() {
	clear(in.top)
	clear(in.locals[:cap(in.locals)])
	in.Call, in.top, in.groups, in.work = Call{}, in.top[:0], nil, budget{}
	inputs.Put(in)
}

// open checks that the arguments are one JSON object that can be read in one way, or says why not.
func (in *input) open() (problem string) {
	arguments := jsontext.Value(in.Arguments)
	if arguments.Kind() != '{' {
		return "they are not a JSON object"
	}
	if !arguments.IsValid() {
		return "they are not valid JSON in UTF-8, or repeat a key"
	}
	for name, value := range rawjson.Entries(arguments) {
		in.top = append(in.top, newEntry(name, value))
	}
	return ""
}

func textList(texts []string) jsontext.Value {
	list := []byte("[")
	for _, text := range texts {
		list = append(appendString(list, text), ',')
	}
	return append(bytes.TrimSuffix(list, []byte(",")), ']')
}

func newEntry(quotedName, value []byte) entry {
	if quotedName == nil {
		return entry{value: value}
	}
	return entry{unquote(quotedName), value}
}

// unquote returns the text of a valid JSON string.
func unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, quoted)
	return text
}

const isUnassessed = "is not known until the tool is accepted into a catalogue"

func (in *input) knowsSignals() bool { return in.Known.Category != "" || in.Signals != nil }

func (in *input) signalList() finding {
	if !in.knowsSignals() {
		return finding{doubt: isUnassessed}
	}
	in.work.spend(4 * stepsPerValue * len(in.Signals))
	return finding{value: textList(in.Signals)}
}
