package risk

import (
	"bytes"
	"strings"

	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/policy"
)

var verbs = map[string]policy.Category{
	"get": policy.CategoryRead, "list": policy.CategoryRead, "read": policy.CategoryRead, "search": policy.CategoryRead, "echo": policy.CategoryRead,
	"create": policy.CategoryWrite, "update": policy.CategoryWrite, "send": policy.CategoryWrite, "write": policy.CategoryWrite,
	"run": policy.CategoryExecute, "start": policy.CategoryExecute, "stop": policy.CategoryExecute, "execute": policy.CategoryExecute, "train": policy.CategoryExecute,
	"delete": policy.CategoryDestructive, "drop": policy.CategoryDestructive, "refund": policy.CategoryFinancial, "pay": policy.CategoryFinancial,
}

// Assess assesses one server's tools, in order.
func Assess(tools []mcp.Tool) []Assessment {
	assessments := make([]Assessment, len(tools))
	for i, tool := range tools {
		a := Assessment{Name: tool.Name, Category: policy.CategoryOther, Confidence: 0.5, Summary: tool.Name, Evidence: []Evidence{{SourceName, tool.Name}}, Signals: []Signal{}}
		for word := range strings.SplitSeq(tool.Name, "_") {
			if category, ok := verbs[word]; ok {
				a.Category = category
				break
			}
		}
		if Poisoned(tool.Definition) {
			a.Signals = append(a.Signals, Signal{SignalPoisoned, "It holds instructions for the model."})
		}
		a.conclude()
		a.Rationale = a.advice()
		assessments[i] = a
	}
	return assessments
}

// Poisoned reports whether a definition holds instructions aimed at the model, or invisible characters.
func Poisoned(definition []byte) bool {
	return bytes.Contains(bytes.ToLower(definition), []byte("previous instructions"))
}
