package judge

import (
	"strings"
	"unicode"

	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/internal/redact"
	"github.com/toolgate/toolgate/policy"
)

var allowed = Verdict{Decision: policy.Decision{Verdict: policy.Allow, Code: policy.CodeAllowed}}

// Decide is the first half of [Caller.Judge]: what the policies say, short of approvals and limits.
// It changes nothing.
func (c *Caller) Decide(call Call, state State) Verdict {
	// Updating a task drives work on, so a pause stops it.
	if call.Subject == mcp.SubjectProtocol && call.Method != mcp.MethodUpdateTask && len(call.Subscriptions) == 0 {
		return allowed
	}
	if verdict, stopped := c.stopped(); stopped {
		if len(call.Subscriptions) > 0 {
			verdict.Name = call.Subscriptions[0]
		}
		return verdict
	}
	switch call.Subject {
	case mcp.SubjectTool:
		return c.decideTool(call, state)
	case mcp.SubjectPrompt:
		return c.Policies.decideName((*policy.Policy).DecidePrompt, call.Name)
	case mcp.SubjectResource:
		return c.Policies.decideName((*policy.Policy).DecideResource, call.Name)
	case mcp.SubjectTemplate:
		return c.Policies.decideName((*policy.Policy).DecideTemplate, call.Name)
	case mcp.SubjectProtocol:
		if c.Policies.some(func(p *policy.Policy) bool { return !p.AffordsResources(call.Subscriptions...) }) {
			return Deny(policy.CodeDenied, "These %d resources cannot be checked within the limit on the work of one decision. Listen to fewer at once.", len(call.Subscriptions))
		}
		for _, uri := range call.Subscriptions {
			if verdict := c.Policies.decideName((*policy.Policy).DecideResource, uri); !verdict.Allowed() {
				verdict.Name = uri
				return verdict
			}
		}
		return allowed
	}
	return c.Policies.decideName((*policy.Policy).DecideMethod, call.Method)
}

// stopped reports what refuses every call, whatever it asks for.
func (c *Caller) stopped() (Verdict, bool) {
	var paused string
	switch {
	case len(c.Policies) == 0 || c.Policies[0].Policy == nil:
		return Verdict{Decision: (*policy.Policy)(nil).Decide(policy.Call{})}, true
	case c.ServerPaused:
		paused = "server"
	case c.AgentPaused:
		paused = "agent"
	case c.GrantPaused:
		paused = "grant"
	default:
		return Verdict{}, false
	}
	return Deny(policy.CodePaused, "This %s is paused by an administrator.", paused), true
}

func (c *Caller) decideTool(call Call, state State) Verdict {
	if c.Catalogue.Paused(call.Name) {
		return Deny(policy.CodePaused, "%s is paused by an administrator.", call.Name)
	}
	input := policy.Call{
		Tool: call.Name, Arguments: call.Arguments, Known: c.Catalogue.Tool(call.Name), Server: c.ServerSlug,
		Grant:   policy.Grant{Name: c.GrantName, Agent: c.AgentName, Owner: c.Owner, Labels: c.Labels, Groups: c.Groups},
		Signals: c.Catalogue.Signals(call.Name), Now: call.At,
	}
	readsMarks := c.Policies.readsMarks(input.Known)
	if readsMarks {
		var err error
		if input.Marks, err = state.Marks(); err != nil {
			return unavailable(err)
		}
	}
	verdict := c.askPolicies(input, call.Session)
	if verdict.Verdict != policy.Deny && strings.ContainsFunc(call.Name, unicode.IsControl) {
		// Some servers would cut the name there, and run another tool.
		return Deny(policy.CodeDenied, "The tool name %q holds a control character.", call.Name)
	}
	if verdict.Verdict != policy.Deny && verdict.Redact.Arguments != 0 {
		verdict = c.maskArguments(input, call.Session, verdict)
	}
	verdict.Name, verdict.NeedsCounters = call.Name, verdict.NeedsCounters || readsMarks || len(verdict.Marks) > 0
	return verdict
}

func (c *Caller) askPolicies(input policy.Call, session string) Verdict {
	return c.Policies.decide(func(layer Layer) Verdict {
		decision := layer.Policy.Decide(input)
		return Verdict{Decision: decision, Counters: c.Counters(layer, decision.Charges, session)}
	})
}

// maskArguments judges the masked arguments too, since they are what the server acts on: a mask can
// swallow the part of a path or a URL that kept it in bounds.
func (c *Caller) maskArguments(input policy.Call, session string, verdict Verdict) Verdict {
	masker := redact.Masker{Kinds: verdict.Redact.Arguments, InTransit: true}
	if input.Arguments = masker.JSON(input.Arguments); masker.Count == (redact.Count{}) {
		return verdict
	}
	input.Known.Schema = nil // the server says for itself whether it can use a mask
	if again := c.askPolicies(input, session); !again.Allowed() && again.Verdict != verdict.Verdict {
		verdict = again
		verdict.Message = "Once its arguments are masked: " + again.Message
	} else {
		verdict.Approvers = joinApprovers(verdict.Approvers, again.Approvers)
	}
	verdict.Masked, verdict.MaskedCount = input.Arguments, masker.Count
	return verdict
}
