package policy

import (
	"bytes"
	"errors"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// input is a call as conditions read it. Its arguments stay text: no tree is built.
type input struct {
	Call
	// top are the members of the arguments, once open has checked them.
	top []entry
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
	return in
}

var noArguments = []byte("{}")

func (in *input) release() {
	clear(in.top)
	in.Call, in.top = Call{}, in.top[:0]
	inputs.Put(in)
}

// open checks that the arguments are one JSON object that can be read in one way, or says why not.
func (in *input) open() (problem string) {
	if jsontext.Value(in.Arguments).Kind() != '{' {
		return "they are not a JSON object"
	}
	var err error
	if in.top, err = appendEntries(in.top, in.Arguments); err == nil {
		return ""
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		err = syntax.Err
	}
	return "they are not valid JSON (" + err.Error() + ")"
}

// split returns the entries of an object or array that open has checked.
func split(container jsontext.Value) []entry {
	entries, _ := appendEntries(nil, container)
	return entries
}

type scanner struct {
	source bytes.Buffer
	jsontext.Decoder
}

var (
	scanners    = sync.Pool{New: func() any { return new(scanner) }}
	errTrailing = errors.New("there is more after the object")
)

// appendEntries splits a container. The entries point into its text.
func appendEntries(entries []entry, container []byte) ([]entry, error) {
	s := scanners.Get().(*scanner)
	defer scanners.Put(s)
	s.source = *bytes.NewBuffer(container) // given a bytes.Buffer, the decoder reads in place
	s.Reset(&s.source)

	open, err := s.ReadToken()
	for named := open.Kind() == '{'; err == nil && s.PeekKind() != '}' && s.PeekKind() != ']'; {
		var next entry
		if named {
			if next.name, err = s.value(container); err != nil {
				break
			}
			next.name = unquote(next.name)
		}
		next.value, err = s.value(container)
		entries = append(entries, next)
	}
	if err == nil {
		_, err = s.ReadToken()
	}
	if err == nil && len(bytes.TrimSpace(container[s.InputOffset():])) > 0 {
		err = errTrailing
	}
	return entries, err
}

func (s *scanner) value(text []byte) ([]byte, error) {
	value, err := s.ReadValue()
	end := int(s.InputOffset())
	return text[end-len(value) : end], err
}

// unquote returns the text of a valid JSON string.
func unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, quoted)
	return text
}
