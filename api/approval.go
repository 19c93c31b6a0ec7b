package api

import (
	"context"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
)

const approvalPath = orgPath + "/approvals/{approval_id}"

// InApproval is the path of a request for approval.
type InApproval struct {
	InOrg
	Approval string `path:"approval_id"`
}

type approverNote struct {
	Note string `json:"note,omitempty" doc:"Told to the agent with a rejection"`
}

type approvalAnswer struct {
	InApproval
	Body *approverNote
}

func (a *approvalAnswer) note() string {
	if a.Body == nil {
		return ""
	}
	return a.Body.Note
}

func approvalRoutes(rs routes) {
	handle(rs, get(orgPath+"/approvals", "List approvals"), func(ctx context.Context, in *struct {
		InOrg
		Paging
		Status store.ApprovalStatus `query:"status" enum:"pending,approved,rejected,spent,expired"`
		UserID uuid.UUID            `query:"user_id" doc:"The person whose agents asked"`
		Mine   bool                 `query:"mine" doc:"Only pending requests that the caller may approve"`
	}) (store.List[control.Approval], error) {
		return org(ctx).Approvals.List(ctx, control.ApprovalQuery{Status: in.Status, UserID: in.UserID, Mine: in.Mine}, in.page())
	})
	handle(rs, get(approvalPath, "Get an approval"), func(ctx context.Context, in *InApproval) (control.Approval, error) {
		return org(ctx).Approvals.Get(ctx, in.Approval)
	})
	handle(rs, post(approvalPath+"/approve", "Approve a call"), func(ctx context.Context, in *approvalAnswer) (control.Approval, error) {
		return org(ctx).Approvals.Approve(ctx, in.Approval, in.note())
	})
	handle(rs, post(approvalPath+"/reject", "Reject a call"), func(ctx context.Context, in *approvalAnswer) (control.Approval, error) {
		return org(ctx).Approvals.Reject(ctx, in.Approval, in.note())
	})
}
