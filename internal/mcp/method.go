package mcp

import (
	"fmt"
	"strings"
)

// Methods that the gateway treats on their own.
const (
	MethodInitialize = "initialize"
	MethodListTools  = "tools/list"
	MethodCallTool   = "tools/call"
	MethodListen     = "subscriptions/listen"
)

// Subject is what a method reaches for, which decides the part of a policy that governs it.
type Subject int

// The subjects of methods.
const (
	SubjectUnknown  Subject = iota
	SubjectProtocol         // the protocol's own upkeep, and lists
	SubjectTool
	SubjectPrompt
	SubjectResource
	SubjectCompletion
)

type method struct {
	subject Subject
	names   string // the parameter that names the subject
}

var methods = map[string]method{
	MethodCallTool:          {SubjectTool, "name"},
	"prompts/get":           {SubjectPrompt, "name"},
	"resources/read":        {SubjectResource, "uri"},
	"resources/subscribe":   {SubjectResource, "uri"},
	"completion/complete":   {subject: SubjectCompletion},
	"resources/unsubscribe": {subject: SubjectProtocol},

	MethodInitialize:           {subject: SubjectProtocol},
	"server/discover":          {subject: SubjectProtocol},
	"ping":                     {subject: SubjectProtocol},
	"logging/setLevel":         {subject: SubjectProtocol},
	MethodListen:               {subject: SubjectProtocol},
	MethodListTools:            {subject: SubjectProtocol},
	"prompts/list":             {subject: SubjectProtocol},
	"resources/list":           {subject: SubjectProtocol},
	"resources/templates/list": {subject: SubjectProtocol},

	"notifications/initialized":        {subject: SubjectProtocol},
	"notifications/cancelled":          {subject: SubjectProtocol},
	"notifications/progress":           {subject: SubjectProtocol},
	"notifications/roots/list_changed": {subject: SubjectProtocol},
}

// Subject says what the message reaches for. A response to the server is the protocol's own.
func (m *Message) Subject() Subject {
	if m.Method == "" {
		return SubjectProtocol
	}
	return methods[m.Method].subject
}

// checkMethod refuses what one server would run as a known method and another would not.
func checkMethod(name string, hasID bool) error {
	if _, known := methods[name]; known {
		if !hasID && !strings.HasPrefix(name, "notifications/") {
			return fmt.Errorf(`%s needs an "id"`, name)
		}
		return nil
	}
	for known := range methods {
		if resembles(name, known) {
			return fmt.Errorf("the method %q could be taken for %q", name, known)
		}
	}
	return nil
}
