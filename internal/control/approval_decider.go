package control

import (
	"slices"
	"strings"

	"github.com/toolgate/toolgate/store"
)

// decider describes the caller as one who answers requests. [Approvals.checkDecider] applies it to one
// request, and the store to a list.
func (a Approvals) decider() store.Decider {
	o := a.org
	d := store.Decider{UserID: o.self(), Groups: o.Rights.Groups, Any: o.Can(Approve)}
	d.Own = d.UserID != nil && (d.Any || o.Can(ConnectAgents) || o.Can(ManagePolicies))
	return d
}

// checkDecider says why the caller may not give this answer to a request, if they may not.
func (a Approvals) checkDecider(d store.Decider, request store.Approval, answer store.ApprovalStatus) error {
	if key := a.org.Who.Key; key != nil && !key.CanApprove {
		return refuse(Forbidden, "Only a signed-in person decides a request, or an API key that was made for that.")
	}
	approves := answer == store.ApprovalApproved
	owns := d.UserID != nil && request.UserID != nil && *request.UserID == *d.UserID
	switch {
	case owns && approves && !request.ByOwner:
		return refuse(Forbidden, "The policy does not let an agent's owner approve its calls. Ask another approver.")
	case !d.Any && (!owns || !d.Own):
		return a.org.authorise(Approve)
	case !approves && (owns || a.org.Can(ManageGrants)):
		return nil // they could stop the call anyway, by ending its grant
	}
	for _, groups := range request.ApproverGroups {
		if !slices.ContainsFunc(groups, func(slug string) bool { return slices.Contains(d.Groups, slug) }) {
			return refuse(Forbidden, "Only a person in the group %s can decide this request.", strings.Join(groups, " or "))
		}
	}
	return nil
}
