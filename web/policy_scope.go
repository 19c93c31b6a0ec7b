package web

import (
	"net/url"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
)

// policyScope is whose policies a page is about: a server's or, where the path names none, the
// organisation's guardrails. Both have the same editor, history and replay.
type policyScope struct {
	control.Policies
	guardrails bool
	// noun is "policy" or "guardrail".
	noun     string
	base     string
	editable bool
}

func scopeOf(r *request) policyScope {
	scope := policyScope{Policies: r.org.Policies, noun: "policy", base: r.serverURL("policies")}
	if r.server.ID == uuid.Nil {
		scope = policyScope{Policies: r.org.Guardrails.Documents(), guardrails: true, noun: "guardrail", base: r.orgURL("guardrails")}
	}
	scope.editable = r.can(scope.Permission())
	return scope
}

func (s policyScope) url(segments ...string) string {
	path := s.base
	for _, segment := range segments {
		path += "/" + url.PathEscape(segment)
	}
	return path
}

// policyID is the policy or guardrail that the path names.
func policyID(r *request) string { return r.PathValue("policy") + r.PathValue("guardrail") }
