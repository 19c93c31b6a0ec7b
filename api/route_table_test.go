package api_test

// refusals gives the status for each role that may not use a route. The things in a route's path
// are the organisation's, so for a member those that they could own are not there.
type refusals map[string]int

var (
	everyone       = refusals{}
	staff          = refusals{"member": 403}
	seenByOwner    = refusals{"member": 404}
	managers       = refusals{"approver": 403, "viewer": 403, "member": 403}
	approvers      = refusals{"policy_manager": 403, "viewer": 403, "member": 404}
	connectors     = refusals{"policy_manager": 403, "approver": 403, "viewer": 403}
	changedByOwner = refusals{"policy_manager": 403, "approver": 403, "viewer": 403, "member": 404}
	admins         = refusals{"policy_manager": 403, "approver": 403, "viewer": 403, "member": 403}
)

type routeCase struct {
	route, body string
	status      int
	refused     refusals
}

// Each case gives its status for an admin, in this order, which shows that any other is a refusal.
var routeCases = []routeCase{
	{"POST " + serverPath + "/connection", "{}", 422, admins},
	{"DELETE " + serverPath + "/connection", "", 204, admins},
	{"GET " + orgPath + "/export", "", 200, admins},
	{"GET " + orgPath + "/members", "", 200, staff},
	{"GET " + orgPath + "/members/{user_id}", "", 200, staff},
	{"GET " + orgPath + "/members/{user_id}/groups", "", 200, staff},
	{"GET " + orgPath + "/members/{user_id}/servers", "", 200, staff},
	{"GET " + orgPath + "/groups", "", 200, staff},
	{"POST " + orgPath + "/groups", `{"name": "Finance", "roles": ["approver"]}`, 201, admins},
	{"GET " + orgPath + "/groups/{group_id}", "", 200, staff},
	{"PATCH " + orgPath + "/groups/{group_id}", `{"roles": ["viewer"]}`, 200, admins},
	{"PUT " + orgPath + "/groups/{group_id}/members/{user_id}", "", 204, admins},
	{"GET " + orgPath + "/groups/{group_id}/members", "", 200, staff},
	{"DELETE " + orgPath + "/groups/{group_id}/members/{user_id}", "", 204, admins},
	{"DELETE " + orgPath + "/groups/{group_id}", "", 204, admins},
	{"DELETE " + serverPath + "/policy-choices/{user_id}", "", 404, admins},
	{"PATCH " + orgPath + "/members/{user_id}", `{"role": "member"}`, 200, admins},
	{"DELETE " + orgPath + "/members/{user_id}", "", 204, admins},
	{"PUT " + orgPath + "/sso", `{"issuer": "UPSTREAM", "client_id": "toolgate", "client_secret": "secret"}`, 200, admins},
	{"GET " + orgPath + "/sso", "", 200, admins},
	{"DELETE " + orgPath + "/sso", "", 204, admins},
	{"POST " + orgPath + "/scim-token", "", 200, admins},
	{"GET " + orgPath + "/scim-token", "", 200, admins},
	{"DELETE " + orgPath + "/scim-token", "", 204, admins},
	{"GET " + orgPath + "/invitations", "", 200, admins},
	{"POST " + orgPath + "/invitations", `{"role": "viewer"}`, 201, admins},
	{"DELETE " + orgPath + "/invitations/{invitation_id}", "", 204, admins},
	{"GET " + orgPath + "/api-keys", "", 200, admins},
	{"POST " + orgPath + "/api-keys", `{"name": "CI", "role": "viewer"}`, 201, admins},
	{"DELETE " + orgPath + "/api-keys/{key_id}", "", 204, admins},
	{"GET " + orgPath + "/tokens", "", 200, admins},
	{"GET " + orgPath + "/trusts", "", 200, admins},
	{"POST " + orgPath + "/trusts", `{"name": "CI", "issuer": "https://ci.example.com", "audience": "a", "claims": {"sub": "a"}, "agent_id": "AGENT"}`, 201, admins},
	{"GET " + orgPath + "/trusts/{trust_id}", "", 200, admins},
	{"PATCH " + orgPath + "/trusts/{trust_id}", `{"audience": "b"}`, 200, admins},
	{"DELETE " + orgPath + "/trusts/{trust_id}", "", 204, admins},
	{"GET " + orgPath + "/approvals", "", 200, everyone},
	{"GET " + orgPath + "/approvals/{approval_id}", "", 200, seenByOwner},
	{"POST " + orgPath + "/approvals/{approval_id}/approve", `{}`, 200, approvers},
	{"POST " + orgPath + "/approvals/{approval_id}/reject", `{}`, 409, approvers},
	{"GET " + orgPath + "/decisions/feed", "", 200, everyone},
	{"GET " + orgPath + "/decisions/export", "", 200, everyone},
	{"GET " + orgPath + "/decisions/live", "", 200, everyone},
	{"GET " + orgPath + "/usage", "", 200, everyone},
	{"GET " + orgPath + "/changes", "", 200, staff},
	{"GET " + orgPath + "/limits", "", 200, staff},
	{"GET " + orgPath + "/webhooks", "", 200, admins},
	{"POST " + orgPath + "/webhooks", `{"url": "UPSTREAM"}`, 201, admins},
	{"GET " + orgPath + "/webhooks/{webhook_id}", "", 200, admins},
	{"POST " + orgPath + "/webhooks/{webhook_id}/test", "", 202, admins},
	{"GET " + orgPath + "/webhooks/{webhook_id}/deliveries", "", 200, admins},
	{"PATCH " + orgPath + "/webhooks/{webhook_id}", `{"paused": true}`, 200, admins},
	{"POST " + orgPath + "/webhooks/{webhook_id}/rotate", `{}`, 200, admins},
	{"DELETE " + orgPath + "/webhooks/{webhook_id}", "", 204, admins},
	{"GET " + serverPath + "/opening", "", 200, staff},
	{"POST " + orgPath + "/agents/connect", `{"name": "Both", "servers": [{"server": "SERVER"}]}`, 201, connectors},
	{"GET " + serverPath + "/openings", "", 200, staff},
	{"PUT " + serverPath + "/openings", `{"items": [{"policy_id": "POLICY"}]}`, 200, admins},
	{"PUT " + serverPath + "/opening", `{"policy_id": "POLICY"}`, 200, admins},
	{"POST " + serverPath + "/grants/{grant_id}/rotate", `{}`, 200, changedByOwner},
	{"GET " + orgPath, "", 200, everyone},
	{"PATCH " + orgPath, `{"name": "Renamed"}`, 200, admins},
	{"GET " + orgPath + "/servers", "", 200, everyone},
	{"POST " + orgPath + "/servers", `{"name": "Second", "url": "UPSTREAM"}`, 201, admins},
	{"GET " + serverPath, "", 200, everyone},
	{"PATCH " + serverPath, `{"paused": true}`, 200, admins},
	{"POST " + serverPath + "/sync", "", 200, managers},
	{"GET " + serverPath + "/tools", "", 200, staff},
	{"GET " + serverPath + "/tools/{name}", "", 200, staff},
	{"PATCH " + serverPath + "/tools/{name}", `{"paused": true}`, 200, managers},
	{"POST " + serverPath + "/tools/{name}/accept", `{"fingerprint": "FINGERPRINT"}`, 200, managers},
	{"POST " + serverPath + "/accept", `{"tools": [{"name": "list_jobs", "fingerprint": "FINGERPRINT"}]}`, 200, managers},
	{"GET " + serverPath + "/recommended-policy", "", 200, staff},
	{"GET " + serverPath + "/tools/{name}/rule", "", 200, staff},
	{"POST " + serverPath + "/tools/{name}/rule", `{"name": "One tool"}`, 200, managers},
	{"GET " + serverPath + "/policies", "", 200, staff},
	{"POST " + serverPath + "/policies", `{"name": "Open", "document": {"version": 1, "default": "allow"}}`, 201, managers},
	{"GET " + serverPath + "/policies/{policy_id}", "", 200, staff},
	{"POST " + serverPath + "/policies/check", `{"document": {}}`, 200, staff},
	{"POST " + serverPath + "/policies/{policy_id}/evaluate", `{"tool": "list_jobs"}`, 200, staff},
	{"POST " + serverPath + "/policies/learn", `{}`, 200, staff},
	{"POST " + serverPath + "/policies/replay", `{"document": {"version": 1, "default": "allow"}}`, 200, staff},
	{"POST " + serverPath + "/policies/replay/stream", `{"document": {"version": 1, "default": "allow"}}`, 200, staff},
	{"GET " + serverPath + "/policies/{policy_id}/versions", "", 200, staff},
	{"GET " + serverPath + "/policies/{policy_id}/versions/{version}", "", 200, staff},
	{"GET " + serverPath + "/policies/{policy_id}/diff", "", 200, staff},
	{"POST " + serverPath + "/policies/{policy_id}/rollback", `{"version": 1}`, 200, managers},
	{"GET " + serverPath + "/policies/{policy_id}/usage", "", 200, staff},
	{"GET " + serverPath + "/grants/{grant_id}/usage", "", 200, seenByOwner},
	{"POST " + serverPath + "/grants/{grant_id}/usage/reset", `{"counter": "calls"}`, 200, admins},
	{"PUT " + serverPath + "/policies/{policy_id}", `{"document": {"version": 1, "default": "allow"}}`, 200, managers},
	{"GET " + serverPath + "/grants", "", 200, everyone},
	{"POST " + serverPath + "/grants", `{"name": "Second"}`, 201, connectors},
	{"GET " + serverPath + "/grants/{grant_id}", "", 200, seenByOwner},
	{"PATCH " + serverPath + "/grants/{grant_id}", `{"paused": true, "shadow_policy_id": "POLICY"}`, 200, changedByOwner},
	{"GET " + serverPath + "/grants/{grant_id}/shadow", "", 200, staff},
	{"GET " + serverPath + "/grants/{grant_id}/shadow/differences", "", 200, staff},
	{"POST " + serverPath + "/grants/{grant_id}/shadow/promote", `{"policy_id": "POLICY", "policy_version": 3}`, 200, admins},
	{"GET " + orgPath + "/agents/{agent_id}/marks", "", 200, seenByOwner},
	{"DELETE " + orgPath + "/agents/{agent_id}/marks/{name}", "", 404, admins},
	{"DELETE " + orgPath + "/agents/{agent_id}/marks", "", 204, admins},
	{"GET " + orgPath + "/agents", "", 200, everyone},
	{"POST " + orgPath + "/agents", `{"name": "Third"}`, 201, connectors},
	{"GET " + orgPath + "/agents/{agent_id}", "", 200, seenByOwner},
	{"GET " + orgPath + "/agents/{agent_id}/grants", "", 200, seenByOwner},
	{"PATCH " + orgPath + "/agents/{agent_id}", `{"paused": true}`, 200, changedByOwner},
	{"GET " + orgPath + "/decisions", "", 200, everyone},
	{"GET " + orgPath + "/decisions/{decision_id}", "", 200, seenByOwner},
	{"GET " + serverPath + "/grants/{grant_id}/authorisations", "", 200, seenByOwner},
	{"DELETE " + serverPath + "/grants/{grant_id}/authorisations/{authorisation_id}", "", 204, changedByOwner},
	{"DELETE " + serverPath + "/grants/{grant_id}", "", 204, changedByOwner},
	{"POST " + orgPath + "/agents/{agent_id}/revoke", "", 200, changedByOwner},
	{"DELETE " + serverPath + "/opening", "", 204, admins},
	{"DELETE " + serverPath + "/policies/{policy_id}", "", 204, managers},
	{"DELETE " + orgPath + "/agents/{agent_id}", "", 204, changedByOwner},
	{"POST " + serverPath + "/bridge-token", "", 200, admins},
	{"DELETE " + serverPath, "", 204, admins},
	{"DELETE " + orgPath, "", 204, admins},
}

// The routes that belong to no organisation, and whether each needs a token.
var otherRoutes = map[string]bool{
	"POST /auth/signup": false, "POST /auth/login": false, "POST /invitations/signup": false,
	"GET /oauth-client.json": false, "GET /attacks": false, "GET /attacks/{id}": false,
	"GET /auth/me": true, "POST /auth/password": true, "DELETE /auth/session": true, "DELETE /auth/sessions": true,
	"POST /auth/password-reset": false, "POST /auth/password-reset/confirm": false, "POST /auth/verification": true, "POST /auth/verification/confirm": true,
	"GET /orgs": true, "POST /orgs": true, "POST /invitations/accept": true,
}
