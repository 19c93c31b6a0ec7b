package api

import (
	"context"
	"time"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
)

const memberPath = orgPath + "/members/{user_id}"

// InMember is the path of a member.
type InMember struct {
	InOrg
	User string `path:"user_id"`
}

// OrgList is the input of a list that belongs to an organisation.
type OrgList struct {
	InOrg
	Paging
}

type memberEdit struct {
	Role   *store.Role   `json:"role,omitempty" enum:"admin,policy_manager,approver,viewer,member" doc:"Short for roles with this one in it"`
	Roles  *[]store.Role `json:"roles,omitempty" doc:"Their own roles, which add up with their groups'"`
	Active *bool         `json:"active,omitempty" doc:"False ends their grants, keys and clients, and shuts them out. Their records stay"`
}

type memberList struct {
	InMember
	Paging
}

func memberRoutes(rs routes) {
	handle(rs, get(orgPath+"/members", "List members"), func(ctx context.Context, in *struct {
		OrgList
		Search string `query:"search" doc:"Part of an address"`
	}) (store.List[store.Member], error) {
		return org(ctx).Members.List(ctx, store.MemberFilter{Search: in.Search}, in.page())
	})
	handle(rs, get(memberPath, "Get a member"), func(ctx context.Context, in *InMember) (store.Member, error) {
		return org(ctx).Members.Get(ctx, in.User)
	})
	handle(rs, get(memberPath+"/groups", "List groups of a member"), func(ctx context.Context, in *memberList) (store.List[store.Group], error) {
		return org(ctx).Members.Groups(ctx, in.User, in.page())
	})
	handle(rs, get(memberPath+"/servers", "List servers open to a member"), func(ctx context.Context, in *memberList) (store.List[store.OpenServer], error) {
		return org(ctx).Members.Servers(ctx, in.User, in.page())
	})
	handle(rs, patch(memberPath, "Change the role of a member"), func(ctx context.Context, in *struct {
		InMember
		Body memberEdit
	}) (store.Member, error) {
		return org(ctx).Members.Update(ctx, in.User, control.MemberInput(in.Body))
	})
	handleDelete(rs, memberPath, "Remove a member", func(ctx context.Context, in *InMember) error {
		return org(ctx).Members.Remove(ctx, in.User)
	})
}

type newInvitation struct {
	Role      store.Role `json:"role" enum:"admin,policy_manager,approver,viewer,member"`
	Email     string     `json:"email,omitempty" doc:"Confines the invitation to this address"`
	ExpiresAt *time.Time `json:"expires_at,omitempty" doc:"In 7 days by default, and 30 at most"`
}

type acceptance struct {
	Token string `json:"token" doc:"The invitation's token"`
}

type invitedSignUp struct {
	Token    string `json:"token" doc:"The invitation's token"`
	Email    string `json:"email"`
	Password string `json:"password"`
}

func invitationRoutes(public, signedIn, rs routes) {
	handle(rs, get(orgPath+"/invitations", "List invitations"), func(ctx context.Context, in *OrgList) (store.List[store.Invitation], error) {
		return org(ctx).Invitations.List(ctx, in.page())
	})
	handle(rs, create(orgPath+"/invitations", "Create an invitation"), func(ctx context.Context, in *struct {
		InOrg
		Body newInvitation
	}) (control.IssuedInvitation, error) {
		return org(ctx).Invitations.Create(ctx, control.InvitationInput(in.Body))
	})
	handleDelete(rs, orgPath+"/invitations/{invitation_id}", "Withdraw an invitation", func(ctx context.Context, in *struct {
		InOrg
		Invitation string `path:"invitation_id"`
	}) error {
		return org(ctx).Invitations.Withdraw(ctx, in.Invitation)
	})
	handle(signedIn, post("/invitations/accept", "Accept an invitation"), func(ctx context.Context, in *struct{ Body acceptance }) (store.Membership, error) {
		return rs.service.Accounts.Join(ctx, identity(ctx), in.Body.Token)
	})
	handle(public, create("/invitations/signup", "Sign up by invitation"), func(ctx context.Context, in *struct{ Body invitedSignUp }) (control.NewAccount, error) {
		return rs.service.Accounts.SignUpInvited(ctx, in.Body.Token, in.Body.Email, in.Body.Password)
	})
}
