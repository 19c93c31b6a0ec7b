package replay

import (
	"bytes"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/toolgate/toolgate/internal/catalogue"
	"github.com/toolgate/toolgate/internal/judge"
	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/internal/redact"
	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
)

// Doubt is why the log cannot tell what a draft would make of a call.
type Doubt string

// The doubts.
const (
	DoubtMasked  Doubt = "masked"
	DoubtCut     Doubt = "cut"
	DoubtHashed  Doubt = "hashed"
	DoubtShared  Doubt = "shared_row"
	DoubtPartial Doubt = "partly_logged"
	DoubtDeleted Doubt = "grant_deleted"
)

var doubtMessages = map[Doubt]string{
	DoubtMasked:  "The log masked a value where the draft looks.",
	DoubtCut:     "The call was too long for the log to keep whole.",
	DoubtHashed:  "The log has only a hash of what the draft looks at.",
	DoubtShared:  "A flood of denials shares one row, which describes only the first.",
	DoubtPartial: "The log does not have all that this request named.",
	DoubtDeleted: "The draft looks at the grant, which has been deleted.",
}

const hashPrefix = "hmac:"

func masked(value []byte) bool { return bytes.Contains(value, []byte(redact.Mask)) }

var maskedKey = regexp.MustCompile(regexp.QuoteMeta(redact.Mask) + `[^"]* \d+"\s*:`)

// namesMaskedKey reports whether a path has a key, such as an e-mail address, that the log could have masked.
func namesMaskedKey(path string) bool {
	masker := redact.Masker{Kinds: policy.Secrets | policy.PII}
	return masker.Text(path) != path
}

// lostArguments says why the log has a string in place of a call's arguments, if it has.
func lostArguments(stored []byte) Doubt {
	switch {
	case bytes.HasPrefix(stored, []byte(`"`+hashPrefix)):
		return DoubtHashed
	case bytes.HasPrefix(stored, []byte(`"`)):
		return DoubtCut
	}
	return ""
}

// nameDoubt says why a logged name may not be the one that was sent.
func nameDoubt(name string) Doubt {
	switch {
	case name == "*":
		return DoubtShared
	case strings.HasPrefix(name, hashPrefix):
		return DoubtHashed
	case strings.Contains(name, redact.Mask), strings.Contains(name, "\uFFFD"):
		return DoubtMasked
	case len(name) >= mcp.MaxToolName && strings.HasSuffix(name, "…"):
		return DoubtCut
	}
	return ""
}

// inspection knows where some policies look in the calls to one server.
type inspection struct {
	listsPrompts, listsResources bool

	policies    []*policy.Policy
	catalogue   *catalogue.Snapshot
	definitions map[string][]byte
	tools       map[string]toolInspection
}

type toolInspection struct {
	readsArguments, readsGrant, validates bool
	// The schema tests more than the type of these arguments or, with testsAll, perhaps of any.
	tested   []string
	testsAll bool
}

var (
	textKeyword  = regexp.MustCompile(`"(pattern|enum|const|minLength|maxLength|uniqueItems|patternProperties|propertyNames|\$ref|\$dynamicRef)"\s*:`)
	refusesEvery = policy.NewSchema([]byte(`{"not":{}}`))
)

func newInspection(policies []*policy.Policy, snapshot *catalogue.Snapshot, tools []store.Tool) *inspection {
	s := &inspection{policies: policies, catalogue: snapshot, definitions: map[string][]byte{}, tools: map[string]toolInspection{}}
	for _, p := range policies {
		document, _ := mcp.ParseObject(p.JSON()) // it has been parsed once
		s.listsPrompts, s.listsResources = s.listsPrompts || document.Get("prompts") != nil, s.listsResources || document.Get("resources") != nil
	}
	for _, tool := range tools {
		if s.definitions[tool.Name] = tool.AcceptedDefinition; tool.AcceptedDefinition == nil {
			s.definitions[tool.Name] = tool.Definition
		}
	}
	return s
}

// inspected is [policy.Policy.Inspected] for all the policies, in each category that a guardrail may take the tool for.
func (s *inspection) inspected(tool string, arguments []byte) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		calls := []policy.Call{{Tool: tool, Arguments: arguments, Known: s.catalogue.Tool(tool)}}
		if assessed, hidden := s.catalogue.AssessedCategory(tool); hidden && len(s.policies) > 1 {
			calls = append(calls, calls[0])
			calls[1].Known.Category = assessed
		}
		for _, p := range s.policies {
			for _, call := range calls {
				for path, value := range p.Inspected(call) {
					if !yield(path, value) {
						return
					}
				}
			}
		}
	}
}

func (s *inspection) of(tool string) toolInspection {
	seen, known := s.tools[tool]
	if known {
		return seen
	}
	probe := policy.Call{Tool: tool, Known: s.catalogue.Tool(tool)}
	for path := range s.inspected(tool, nil) {
		seen.readsArguments = seen.readsArguments || strings.HasPrefix(path, "args")
		seen.readsGrant = seen.readsGrant || strings.HasPrefix(path, "grant") || strings.HasPrefix(path, "user.")
	}
	probe.Known.Schema = refusesEvery
	seen.validates = slices.ContainsFunc(s.policies, func(p *policy.Policy) bool {
		refusal := p.Decide(probe)
		return refusal.Code == policy.CodeInvalidArguments && !strings.Contains(refusal.Rule, "/limits/")
	})

	definition, _ := mcp.ParseObject(s.definitions[tool])
	schema := definition.Object("inputSchema")
	seen.testsAll = textKeyword.Match(schema.With("properties", mcp.Value("{}")).With("$defs", mcp.Value("{}")).Value())
	for _, property := range schema.Object("properties") {
		if textKeyword.Match(property.Value) {
			seen.tested = append(seen.tested, property.Name)
		}
	}
	if s.catalogue.Has(tool) { // callers can make up any number of other names
		s.tools[tool] = seen
	}
	return seen
}

func (s *inspection) needsArguments(call *store.PastCall) bool {
	if call.Method != mcp.MethodCallTool {
		return false
	}
	seen := s.of(call.Tool)
	return seen.readsArguments || seen.validates
}

// dependsOnMask reports whether a condition, a cost or the tool's schema depends on what the log masked.
func (s *inspection) dependsOnMask(call *store.PastCall, verdict judge.Verdict) bool {
	hasMaskedKey, checked := maskedKey.Match(call.Arguments), map[string]bool{}
	for path, value := range s.inspected(call.Tool, call.Arguments) {
		if !strings.HasPrefix(path, "args") {
			continue
		}
		if masked(value) || value == nil && hasMaskedKey && !checked[path] && namesMaskedKey(path) {
			return true
		}
		if value == nil && hasMaskedKey {
			checked[path] = true
		}
	}
	seen := s.of(call.Tool)
	if !seen.validates {
		return false
	}
	// A mask can change a value's type, so a failure on either side proves nothing.
	if seen.testsAll || verdict.Code == policy.CodeInvalidArguments || call.Code == string(policy.CodeInvalidArguments) {
		return true
	}
	arguments, _ := mcp.ParseObject(call.Arguments)
	return slices.ContainsFunc(seen.tested, func(name string) bool { return masked(arguments.Get(name)) })
}
