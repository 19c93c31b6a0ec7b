package api_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/toolgate/toolgate/internal/testenv/stack"
)

// groupOf makes a group with these people in it.
func groupOf(team stack.Team, name string, people ...stack.Team) stack.Resource {
	group, _ := team.Create("/groups", stack.Fields{"name": name})
	for _, person := range people {
		group.Expect(204, "PUT /members/"+person.UserID, "")
	}
	return group
}

// ownAgent connects a person's agent to a server that is open to them.
func ownAgent(person stack.Team, server stack.Server, like stack.Agent) stack.Agent {
	made := person.Expect(201, "POST /agents/connect", fmt.Sprintf(`{"name":"Laptop","servers":[{"server":%q}]}`, server.ID))
	like.AgentID, like.Token = made.Text("agent.id"), made.Text("grants.0.token")
	return like
}

func TestApprovalsGoToGroupsAndOutliveWhoAsked(t *testing.T) {
	t.Parallel()
	const document = `{"version":"1","default":"deny","all_tools":{"approval":{"wait":0,"groups":[%q]},"approve_if":[{"path":"args.sum","op":"gt","value":100}]},
		"tools":{"pay":{"action":"require_approval","approval":{"groups":["finance","audit"]}},"ping":{"action":"require_approval"}}}`
	team := stack.Start(t).SignUp()
	ann, fay, lee, bob := team.Member("member"), team.Member("approver"), team.Member("approver"), team.Member("approver")
	groupOf(team, "Finance", fay, lee)
	groupOf(team, "Legal", lee)
	server := team.Register(stack.NewUpstream(t, "pay", "ping").URL, stack.Fields{"name": "Payments"})
	rules, key := server.Policy(fmt.Sprintf(document, "legal")), team.Key("admin", stack.Fields{"can_approve": true})
	server.Expect(200, "PUT /opening", stack.Fields{"policy_id": rules.ID})
	shared := server.Grant(rules)
	agent := ownAgent(ann, server, shared)
	small, large := agent.Call("pay", `{"sum":1}`).Text(approvalID), agent.Call("pay", `{"sum":101}`).Text(approvalID)
	own, anyones := agent.Call("ping", `{"sum":1}`).Text(approvalID), shared.Call("ping", `{"sum":1}`).Text(approvalID)
	team.Get("/approvals/"+large).Has("approver_groups", `[["audit","finance"],["legal"]]`)

	for name, c := range map[string]struct {
		who  stack.Team
		want []string
	}{
		"admin": {team, []string{anyones, own}}, "key": {key, []string{anyones, own}}, "outsider": {bob, []string{anyones, own}}, "owner": {ann, []string{own}},
		"one group": {fay, []string{anyones, own, small}}, "both": {lee, []string{anyones, own, large, small}}, "viewer": {team.Member("viewer"), nil},
	} {
		var queue []string
		for cursor, more := "", true; more; more = cursor != "" {
			page := c.who.Get("/approvals?mine=true&limit=1&cursor=" + cursor)
			if cursor = page.Text("next_cursor"); page.Text("items.#") != "0" || cursor != "" {
				queue = append(queue, page.Text("items.0.id"))
			}
		}
		if !slices.Equal(queue, c.want) {
			t.Errorf("%s: the queue is %v, want %v", name, queue, c.want)
		}
		for _, id := range []string{small, large, own} {
			mine := slices.Contains(c.want, id)
			if c.who.Get("/approvals/"+id).Has("can_approve", fmt.Sprint(mine)); !mine {
				c.who.Expect(403, "POST /approvals/"+id+"/approve", "{}")
			}
		}
	}
	bob.Expect(403, "POST /approvals/"+small+"/reject", "{}").Says("audit or finance")
	fay.Expect(200, "POST /approvals/"+small+"/approve", "{}")
	agent.Call("pay", `{"sum":1}`).Decided("allowed")

	lee.Expect(200, "POST /approvals/"+large+"/approve", "{}")
	rules.Save(fmt.Sprintf(document, "board"))
	again := agent.Call("pay", `{"sum":101}`).Decided("approval_pending").Omits(large).Text(approvalID)
	ann.Expect(200, "POST /approvals/"+again+"/reject", "{}")

	ann.Get("/approvals?user_id="+bob.UserID).Has("items.#", "0")
	for _, step := range []func(){
		func() { team.Expect(200, "PATCH /agents/"+agent.AgentID, `{"name":"Renamed"}`) },
		func() { server.Patch(stack.Fields{"name": "Other"}) },
		func() { team.Expect(204, "DELETE /members/"+ann.UserID, "") },
		func() { team.Expect(204, "DELETE /members/"+fay.UserID, "") },
		func() { team.Expect(204, "DELETE /agents/"+agent.AgentID, "") },
		func() { server.Expect(204, "DELETE ", "") },
	} {
		step()
		team.Get("/approvals?user_id="+ann.UserID).Has("items.#", "4", "items.3.status", "spent", "items.3.user_email", ann.Email, "items.3.agent", "Laptop",
			"items.3.grant_name", "Laptop", "items.3.server_name", "Payments", "items.3.decided_by", fay.Email, "items.3.arguments.sum", "1")
	}
	bob.Expect(409, "POST /approvals/"+anyones+"/approve", "{}").Says("expired")
	bob.Get("/approvals?mine=true").Has("items.#", "0")
}

func TestPoliciesAskWho(t *testing.T) {
	t.Parallel()
	const document = `{"version":"1","default":"deny","tools":{"pay":{"deny_if":[{"path":"grant.agent","op":"eq","value":"bot"}],"require":[
		{"path":"user.groups","op":"contains","value":"staff"},{"path":"user.email","op":"ends_with","value":"@EXAMPLE.com"},{"path":"server","op":"eq","value":"payments"}]}}}`
	s := stack.Start(t)
	team := s.SignUp()
	ann, server := team.Member("member"), team.Register(stack.NewUpstream(t, "pay").URL, stack.Fields{"name": "Payments"})
	rules := server.Policy(document)
	shared := server.Grant(rules)
	rules.Save(document).Says("No group has the slug", "unverified").Omits("can choose")
	staff := groupOf(team, "Staff", ann)
	server.Expect(200, "PUT /opening", stack.Fields{"policy_id": rules.ID})
	rules.Save(document).Says("can choose grant.agent").Omits("No group")

	agent := ownAgent(ann, server, shared)
	agent.Call("pay", "").Decided("allowed")
	shared.Call("pay", "").Decided("require_failed")
	grant := team.Decisions("agent_id="+agent.AgentID, 1)[0].Get("grant_id").String()
	draft := stack.Fields{"document": json.RawMessage(document), "grant_id": grant}
	rules.Expect(200, "POST /evaluate", stack.Fields{"tool": "pay", "grant_id": grant}).Has("code", "allowed")
	server.Expect(200, "POST /policies/replay", draft).Has("unchanged", "1")

	staff.Expect(204, "DELETE /members/"+ann.UserID, "")
	agent.Call("pay", "").Decided("require_failed")
	server.Expect(200, "POST /policies/replay", draft).Has("denied", "1")

	s.SQL(`UPDATE outdated_nodes SET seen_at = now()`)
	rules.Expect(409, "PUT ", stack.Fields{"document": json.RawMessage(document)}).Says("earlier release")
	readOnly := `{"version":"1","default":"deny","all_tools":{"require":[{"path":"args.q","op":"sql_read_only","value":"mysql"}]}}`
	rules.Expect(409, "PUT ", stack.Fields{"document": json.RawMessage(readOnly)}).Says("sql_read_only")
	rules.Expect(409, "PUT ", stack.Fields{"document": `{"version":"1","default":"allow","all_tools":{"require":[{"expr":"true"}]}}`}).Says("an expression", "earlier release")
	rules.Save(stack.AllowAll)
}
