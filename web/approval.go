package web

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
	"github.com/toolgate/toolgate/web/ui"
)

var approvalTones = map[store.ApprovalStatus]ui.Tone{
	store.ApprovalPending: ui.Warning, store.ApprovalApproved: ui.Good,
	store.ApprovalRejected: ui.Bad, store.ApprovalExpired: ui.Neutral,
}

// approvalQueue is what the list of requests shows.
type approvalQueue struct {
	store.List[control.Approval]
	query control.ApprovalQuery
	// mine is how many requests the person may approve.
	mine int
}

func (r *request) approvalTabs(queue approvalQueue) []ui.Link {
	address := func(query url.Values) string {
		if queue.query.UserID != uuid.Nil {
			query.Set("user_id", queue.query.UserID.String())
		}
		return strings.TrimSuffix(r.orgURL("approvals")+"?"+query.Encode(), "?")
	}
	all := queue.query.Status == ""
	return []ui.Link{
		{Label: "Waiting", URL: address(url.Values{}), Current: !all && !queue.query.Mine},
		{Label: fmt.Sprintf("Mine to decide (%d)", queue.mine), URL: address(url.Values{"mine": {"true"}}), Current: queue.query.Mine},
		{Label: "All", URL: address(url.Values{"status": {"all"}}), Current: all && !queue.query.Mine},
	}
}

func approvalsPage(r *request) (err error) {
	asked := r.URL.Query()
	queue := approvalQueue{query: control.ApprovalQuery{Status: store.ApprovalPending, Mine: asked.Get("mine") == "true"}}
	if asked.Get("status") == "all" {
		queue.query.Status = ""
	}
	if person := asked.Get("user_id"); person != "" {
		if queue.query.UserID, err = uuid.Parse(person); err != nil {
			return &control.Error{Kind: control.Invalid, Field: "user_id", Message: "The address does not name a person: user_id must be an id."}
		}
	}
	if queue.List, err = r.org.Approvals.List(r.Context(), queue.query, r.listPage()); err != nil {
		return err
	}
	if queue.mine, err = r.org.Approvals.Count(r.Context(), control.ApprovalQuery{Mine: true, UserID: queue.query.UserID}); err != nil {
		return err
	}
	return r.render(approvalsView(r, queue))
}

// waitingCalls is the overview's line about approvals, if any call waits.
func (r *request) waitingCalls() ([]attentionItem, error) {
	mine, err := r.org.Approvals.Count(r.Context(), control.ApprovalQuery{Mine: true})
	if err != nil {
		return nil, err
	}
	if mine > 0 {
		return []attentionItem{{ui.Warning, pluralise(mine, "call is", "calls are") + " waiting for your approval", r.orgURL("approvals") + "?mine=true"}}, nil
	}
	waiting, err := r.org.Approvals.Count(r.Context(), control.ApprovalQuery{Status: store.ApprovalPending})
	if waiting == 0 {
		return nil, err
	}
	return []attentionItem{{ui.Warning, "Calls are waiting for approval", r.orgURL("approvals")}}, nil
}

// approverGroups completes "The approver must be in …".
func approverGroups(request control.Approval) string {
	lists := make([]string, len(request.ApproverGroups))
	for i, groups := range request.ApproverGroups {
		lists[i] = strings.Join(groups, " or ")
	}
	return strings.Join(lists, ", and also in ")
}

func approvalPage(r *request) error {
	request, err := r.org.Approvals.Get(r.Context(), r.PathValue("approval"))
	if err != nil {
		return err
	}
	return r.render(approvalView(r, request))
}

func decideApproval(r *request) error {
	decide, notice := r.org.Approvals.Reject, "Rejected. The agent is told."
	if r.PostFormValue("answer") == "approve" {
		decide, notice = r.org.Approvals.Approve, "Approved. The call can run once."
	}
	_, err := decide(r.Context(), r.PathValue("approval"), r.PostFormValue("note"))
	return r.redirectOnSuccess(err, r.orgURL("approvals"), notice)
}
