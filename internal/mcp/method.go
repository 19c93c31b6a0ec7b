package mcp

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Methods that the gateway treats on their own.
const (
	MethodInitialize   = "initialize"
	MethodDiscover     = "server/discover"
	MethodListTools    = "tools/list"
	MethodCallTool     = "tools/call"
	MethodComplete     = "completion/complete"
	MethodToolsChanged = "notifications/tools/list_changed"
	MethodUpdateTask   = "tasks/update"
	MethodListTasks    = "tasks/list"
	MethodTaskResult   = "tasks/result"
	MethodListen       = "subscriptions/listen"
	MethodPing         = "ping"
	MethodGetPrompt    = "prompts/get"
	MethodReadResource = "resources/read"
	MethodInitialized  = "notifications/initialized"
	MethodCancelled    = "notifications/cancelled"
	MethodProgress     = "notifications/progress"
	MethodUpdated      = "notifications/resources/updated"
)

// Subject is what a method reaches for, which decides the part of a policy that governs it.
type Subject int

// The subjects of methods.
const (
	SubjectUnknown  Subject = iota
	SubjectProtocol         // the handshake, pings, lists and the like
	SubjectTool
	SubjectPrompt
	SubjectResource
	SubjectTemplate // a resource template, in a completion
)

type method struct {
	subject   Subject
	names     string // the parameter that names the subject
	cacheable bool
	// removed marks a method that is gone since 2026-07-28, and that cannot simply be left to the server.
	removed bool
}

var (
	protocol = method{subject: SubjectProtocol}
	listing  = method{subject: SubjectProtocol, cacheable: true}
	onTask   = method{subject: SubjectProtocol, names: "taskId"}
)

var methods = map[string]method{
	MethodCallTool:        {subject: SubjectTool, names: "name"},
	MethodGetPrompt:       {subject: SubjectPrompt, names: "name"},
	MethodReadResource:    {subject: SubjectResource, names: "uri", cacheable: true},
	"resources/subscribe": {subject: SubjectResource, names: "uri", removed: true},
	MethodComplete:        {subject: SubjectTemplate},

	MethodDiscover: listing, MethodListTools: listing, "prompts/list": listing, "resources/list": listing, "resources/templates/list": listing,

	MethodTaskResult: {subject: SubjectProtocol, names: "taskId", removed: true},
	"tasks/get":      onTask, MethodUpdateTask: onTask, "tasks/cancel": onTask, MethodListTasks: protocol,

	MethodInitialize: protocol, MethodPing: protocol, "logging/setLevel": protocol, MethodListen: protocol, "resources/unsubscribe": protocol,

	MethodInitialized: protocol, MethodCancelled: protocol, MethodProgress: protocol,
	"notifications/roots/list_changed": protocol, "notifications/tasks/status": protocol,
}

// Cacheable reports whether the method's result says how it may be cached, since 2026-07-28.
func (m *Message) Cacheable() bool { return methods[m.Method].cacheable }

// ListKey is the member that holds the entries in the result of a list, or "" for any other method.
func (m *Message) ListKey() string {
	return listsByMethod[m.Method]
}

var listsByMethod = map[string]string{MethodListTools: KeyTools, "prompts/list": KeyPrompts, "resources/list": KeyResources, "resources/templates/list": KeyTemplates}

// Cancels returns the id of the request that the message cancels, or nil.
func (m *Message) Cancels() Value {
	if m.Method != MethodCancelled {
		return nil
	}
	return m.Params.Get("requestId")
}

// AboutTasks reports whether the method's result describes tasks. That of tasks/result is the tool's own.
func (m *Message) AboutTasks() bool {
	return strings.HasPrefix(m.Method, "tasks/") && m.Method != MethodTaskResult
}

// readSubject finds what the message reaches for.
func (m *Message) readSubject() error {
	m.Subject = methods[m.Method].subject
	holder, field := m.Params, methods[m.Method].names
	switch m.Method {
	case "": // a response to the server
		m.Subject = SubjectProtocol
	case MethodListen:
		return m.readSubscriptions()
	case MethodComplete:
		if holder, field = m.Params.Object("ref"), "uri"; holder.Text("type") == "ref/prompt" {
			m.Subject, field = SubjectPrompt, "name"
		} else if holder.Text("type") != "ref/resource" {
			return errors.New(`"ref" must have the type ref/prompt or ref/resource`)
		}
		if err := checkKeys(holder, "type", "name", "uri"); err != nil {
			return err
		}
	}
	if field == "" {
		return nil
	}
	if m.Name = holder.Text(field); m.Name == "" {
		return fmt.Errorf("%s needs %q, a string", m.Method, field)
	}
	if m.Subject == SubjectProtocol {
		m.Name = "" // a task's id is no name to judge or log
	}
	if m.Subject != SubjectTool && strings.ContainsRune(m.Name, 0) {
		return fmt.Errorf("%q holds a NUL", field)
	}
	return nil
}

func (m *Message) readSubscriptions() error {
	filter, err := optionalObject(m.Params, "notifications")
	if err != nil {
		return err
	}
	if err := checkKeys(filter, "resourceSubscriptions", "taskIds"); err != nil {
		return err
	}
	if m.watchedTasks, err = optionalTexts(filter, "taskIds"); err != nil {
		return err
	}
	m.Subscriptions, err = optionalTexts(filter, "resourceSubscriptions")
	return err
}

func optionalTexts(parent Object, name string) ([]string, error) {
	list := parent.Get(name)
	if kind := list.Kind(); kind == 0 || kind == 'n' {
		return nil, nil
	}
	elements, err := ParseArray(list)
	texts := make([]string, len(elements))
	for i, element := range elements {
		texts[i] = Text(element)
	}
	if err != nil || slices.Contains(texts, "") {
		return nil, fmt.Errorf("%q must be a list of strings", name)
	}
	return texts, nil
}

// checkMethod refuses what one server would run as a known method and another would not.
func checkMethod(name string, hasID bool) error {
	if _, known := methods[name]; known {
		if !hasID && !strings.HasPrefix(name, "notifications/") {
			return fmt.Errorf(`%s needs an "id"`, name)
		}
		return nil
	}
	read := loosely(name)
	for known := range methods {
		if strings.EqualFold(read, known) {
			return fmt.Errorf("the method %q could be taken for %q", name, known)
		}
	}
	return nil
}
