package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/toolgate/toolgate/internal/testenv/stack"
	"github.com/toolgate/toolgate/policy"
)

// owners makes real the people and groups that a case's calls name.
type owners struct {
	stack  *stack.Stack
	team   stack.Team
	server stack.Server

	people map[string]stack.Team
	agents map[string]stack.Agent
	groups map[string]stack.Resource
	calls  int
}

// agentOf returns the agent of a person, who is from now on in just these groups.
func (o *owners) agentOf(email string, groups []string, under stack.Policy) stack.Agent {
	if o.people == nil {
		o.people, o.agents, o.groups = map[string]stack.Team{}, map[string]stack.Agent{}, map[string]stack.Resource{}
		o.server.Open(stack.Fields{"policy_id": under.ID})
	}
	if _, ok := o.people[email]; !ok {
		o.people[email] = o.team.Member("member")
		o.stack.SQL(fmt.Sprintf(`UPDATE users SET email = '%s' WHERE id = '%s'`, email, o.people[email].UserID))
		o.agents[email] = o.people[email].Connect(o.server)
	}
	for _, slug := range groups {
		if _, ok := o.groups[slug]; !ok {
			o.groups[slug] = o.team.Group(slug)
		}
	}
	for slug, group := range o.groups {
		method := http.MethodDelete
		if slices.Contains(groups, slug) {
			method = http.MethodPut
		}
		group.Do(method, "/members/"+o.people[email].UserID, nil)
	}
	return o.agents[email]
}

// replays checks that the policy decides an agent's latest call again as it did.
func (o *owners) replays(t *testing.T, saved stack.Policy, agent stack.Agent, got policy.Code) {
	t.Helper()
	o.calls++
	latest := o.team.Decisions("", o.calls)[0]
	o.server.Expect(http.StatusOK, "POST /policies/replay", stack.Fields{
		"document": saved.Get("").Get("document").Raw, "policy_id": saved.ID, "grant_id": agent.Grant.ID, "since": latest.Get("at").Str,
	}).Has("calls", "1", "unchanged", "1")
	if latest.Get("code").Str != string(got) {
		t.Errorf("the log has %s, not %s", latest.Raw, got)
	}
}
