package web

import (
	"cmp"
	"fmt"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
	"github.com/toolgate/toolgate/web/ui"
)

var verdictOptions = []ui.Option{{Label: "Any"}, {Value: "allow", Label: "Allowed"}, {Value: "deny", Label: "Denied"}, {Value: "approval", Label: "Held for approval"}}

// reasonOptions put each code of the log into words.
var reasonOptions = []ui.Option{
	{Label: "Any"},
	{Value: string(policy.CodeAllowed), Label: "Allowed"},
	{Value: string(policy.CodeDenied), Label: "Denied by a rule"},
	{Value: string(policy.CodeDefaultDeny), Label: "Denied by default"},
	{Value: string(policy.CodeRequireFailed), Label: "Condition not met"},
	{Value: string(policy.CodeDenyIfMatched), Label: "Denied by a condition"},
	{Value: string(policy.CodeRateLimited), Label: "Rate limited"},
	{Value: string(policy.CodeInvalidArguments), Label: "Invalid arguments"},
	{Value: string(policy.CodeCheckDenied), Label: "Denied by an outside check"},
	{Value: string(policy.CodeNotConnected), Label: "Account not connected"},
	{Value: string(policy.CodeHidden), Label: "Hidden tool"},
	{Value: string(policy.CodeUnreviewed), Label: "Tool not reviewed"},
	{Value: string(policy.CodeApprovalPending), Label: "Held for approval"},
	{Value: string(policy.CodeApprovalRejected), Label: "Rejected by a person"},
	{Value: string(policy.CodeApprovalSpent), Label: "Approval already used"},
	{Value: string(policy.CodePaused), Label: "Paused"},
	{Value: string(policy.CodeNoPolicy), Label: "No policy"},
	{Value: string(policy.CodeUnavailable), Label: "Gateway unavailable"},
	{Value: "invalid_request", Label: "Unreadable request"},
}

func (r *request) decisionQuery() (query control.DecisionQuery, err error) {
	filters := r.URL.Query()
	query.Server, query.Tool, query.Decision, query.Code = filters.Get("server"), filters.Get("tool"), filters.Get("decision"), filters.Get("code")
	if agent := filters.Get("agent"); agent != "" {
		if query.AgentID, err = uuid.Parse(agent); err != nil {
			return query, invalid("The agent in this page's address is not an id. Choose one from the list on the Decisions page.")
		}
	}
	if query.UserID, err = r.chosenPerson(); err != nil {
		return query, err
	}
	if query.Held = query.Decision == string(policy.Approval); query.Held {
		query.Decision = ""
	}
	period, err := r.timeRange()
	query.Since, query.Until = period.since, period.until
	return query, err
}

func decisionsPage(r *request) error {
	ctx := r.Context()
	query, err := r.decisionQuery()
	if err != nil {
		return err
	}
	decisions, err := r.org.Decisions.List(ctx, query, r.listPage())
	if err != nil {
		return err
	}
	if !r.can(control.View) {
		return r.render(decisionsView(r, decisions, nil, nil, nil))
	}
	servers, err := store.All(func(page store.Page) (store.List[store.Server], error) { return r.org.Servers.List(ctx, page) })
	if err != nil {
		return err
	}
	agents, err := store.All(func(page store.Page) (store.List[store.Agent], error) { return r.org.Agents.List(ctx, nil, page) })
	if err != nil {
		return err
	}
	people, err := r.personOptions(query.UserID, decisions.Items)
	if err != nil {
		return err
	}
	serverOptions, agentOptions := []ui.Option{{Label: "All servers"}}, []ui.Option{{Label: "All agents"}}
	for _, server := range servers {
		serverOptions = append(serverOptions, ui.Option{Value: server.ID.String(), Label: server.Name})
	}
	for _, agent := range agents {
		agentOptions = append(agentOptions, ui.Option{Value: agent.ID.String(), Label: agentWithOwner(agent)})
	}
	return r.render(decisionsView(r, decisions, serverOptions, agentOptions, people))
}

func agentWithOwner(agent store.Agent) string {
	if agent.OwnerID == nil {
		return agent.Name
	}
	return agent.Name + " (" + agent.Owner + ")"
}

// chosenPerson reads the filter that personOptions are for. It is zero for everyone.
func (r *request) chosenPerson() (id uuid.UUID, err error) {
	if person := r.URL.Query().Get("user_id"); person != "" {
		if id, err = uuid.Parse(person); err != nil {
			return id, invalid("The person in this page's address is not an id. Open the page afresh, and choose one from its list.")
		}
	}
	return id, nil
}

// personOptions are the members and, so that the filter is not lost, a chosen person who has left.
// calls, if there are any, are that person's.
func (r *request) personOptions(chosen uuid.UUID, calls []store.Decision) ([]ui.Option, error) {
	members, err := store.All(func(page store.Page) (store.List[store.Member], error) {
		return r.org.Members.List(r.Context(), store.MemberFilter{}, page)
	})
	options, listed := []ui.Option{{Label: "Everyone"}}, chosen == uuid.Nil
	for _, member := range members {
		options, listed = append(options, ui.Option{Value: member.ID.String(), Label: member.Email}), listed || member.ID == chosen
	}
	if !listed {
		former := ui.Option{Value: chosen.String(), Label: "A former member"}
		if len(calls) > 0 {
			former.Label = calls[0].UserEmail + " (has left)"
		}
		options = append(options, former)
	}
	return options, err
}

// callerLabel names the person behind a call. An agent that was deleted before the log kept names has none.
func callerLabel(agent, email string) string {
	if agent == "" {
		return "Not known"
	}
	return cmp.Or(email, "The organisation")
}

func denialLabel(code string) string {
	for _, reason := range reasonOptions[1:] {
		if reason.Value == code {
			return reason.Label
		}
	}
	return humanise(code)
}

func outcomeLabel(d store.Decision) string {
	switch d.Outcome {
	case store.OutcomeRefused:
		return "Not sent"
	case store.OutcomeOK:
		return fmt.Sprintf("OK in %d ms", d.DurationMS)
	default:
		return humanise(string(d.Outcome))
	}
}
