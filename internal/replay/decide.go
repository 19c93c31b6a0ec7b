package replay

import (
	"slices"

	"github.com/toolgate/toolgate/internal/judge"
	"github.com/toolgate/toolgate/internal/mcp"
	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
)

const (
	methodPrompt    = "prompts/get"
	methodRead      = "resources/read"
	methodSubscribe = "resources/subscribe"
)

// decide judges a call as it is stored, short of its limits. With a doubt, the verdict is not to be reported.
func (r *Replay) decide(seen *inspection, caller *judge.Caller, call *store.PastCall) (judge.Verdict, Doubt) {
	if call.Method != mcp.MethodCallTool {
		return r.decideOther(seen, caller, call)
	}
	if doubt := nameDoubt(call.Tool); doubt != "" {
		return judge.Verdict{}, doubt
	}
	arguments, lost := call.Arguments, lostArguments(call.Arguments)
	if lost != "" {
		arguments = nil
	}
	verdict := caller.Decide(judge.Call{Subject: mcp.SubjectTool, Name: call.Tool, Arguments: arguments, Session: call.Session, At: call.At}, pastState{r.state, call})
	switch {
	case lost != "" && seen.needsArguments(call):
		return verdict, lost
	case masked(arguments) && seen.dependsOnMask(call, verdict):
		return verdict, DoubtMasked
	case caller.GrantName == "" && (seen.of(call.Tool).readsGrant || slices.ContainsFunc(r.guardrails, func(g *judge.Guardrail) bool { return len(g.GroupIDs) > 0 })):
		return verdict, DoubtDeleted
	}
	return verdict, ""
}

func (r *Replay) decideOther(seen *inspection, caller *judge.Caller, call *store.PastCall) (verdict judge.Verdict, doubt Doubt) {
	as := func(subject mcp.Subject) judge.Verdict {
		return caller.Decide(judge.Call{Subject: subject, Method: call.Method, Name: call.Tool}, pastState{r.state, call})
	}
	byName := seen.listsResources
	switch call.Method {
	case methodPrompt:
		verdict, byName = as(mcp.SubjectPrompt), seen.listsPrompts
	case methodRead, methodSubscribe:
		verdict = as(mcp.SubjectResource)
	case mcp.MethodListen: // the log has only the first resource that was denied
		if verdict = as(mcp.SubjectResource); byName && verdict.Allowed() {
			return verdict, DoubtPartial
		}
	case mcp.MethodComplete: // the log does not say whether the name is a prompt's or a template's
		verdict, byName = as(mcp.SubjectPrompt), byName || seen.listsPrompts
		if verdict.Verdict != as(mcp.SubjectTemplate).Verdict {
			return verdict, DoubtPartial
		}
	case mcp.MethodUpdateTask:
		return as(mcp.SubjectProtocol), ""
	default:
		return as(mcp.SubjectUnknown), ""
	}
	if byName {
		doubt = nameDoubt(call.Tool)
	}
	return verdict, doubt
}

// loggedVerdict is what the policy of the day made of a call, whatever a person then said.
func loggedVerdict(call *store.PastCall) policy.Verdict {
	switch code := policy.Code(call.Code); {
	case code == policy.CodeAllowed && call.AskedApproval, code == policy.CodeApprovalRejected, code == policy.CodeApprovalSpent:
		return policy.Approval
	case code == policy.CodeRateLimited && call.Rule == "": // it asked for approval too often
		return policy.Approval
	}
	return policy.Verdict(call.Decision)
}

func forwarded(call *store.PastCall) bool { return call.Decision == string(policy.Allow) }
