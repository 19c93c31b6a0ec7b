package api_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/toolgate/toolgate/internal/testenv"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

func TestGrantsFollowTheirOwnerBetweenGroupsOnEveryNode(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	acme, other := s.Tenant("Acme"), s.AddGateway()
	staff, contractors, auditors := acme.Group("Staff"), acme.Group("Contractors"), acme.Group("Auditors")
	loose := acme.Server.Policy(stack.AllowAll)
	strict := acme.Server.Policy(`{"version":"1","default":"deny","tools":{"stop_training":{"action":"deny"}}}`)
	acme.Server.Open(
		stack.Fields{"group_id": contractors.ID, "policy_id": strict.ID},
		stack.Fields{"group_id": staff.ID, "policy_id": loose.ID},
		stack.Fields{"group_id": auditors.ID, "policy_id": acme.Policy.ID},
	).Has("items.#.group_name", `["Contractors","Staff","Auditors"]`)
	acme.Server.Expect(200, "PUT /openings", acme.Server.Get("/openings").Body)
	acme.Server.Expect(404, "GET /opening", nil)
	acme.Member("member").Get("/servers").Has("items.#", "0")

	ann := acme.MemberIn(staff, auditors)
	agent := ann.Connect(acme.Server)
	becomes := func(code string) {
		t.Helper()
		agent.Call("stop_training", "").Decided(code)
		testenv.Eventually(t, code+" on the other node", func() bool { return agent.Via(other.URL).Call("stop_training", "").Code() == code })
	}
	becomes("allowed")
	contractors.Expect(204, "PUT /members/"+ann.UserID, nil)
	becomes("denied")
	staff.Expect(204, "DELETE /members/"+ann.UserID, nil)
	contractors.Expect(204, "DELETE /members/"+ann.UserID, nil)
	becomes("default_deny")
	auditors.Expect(204, "DELETE /members/"+ann.UserID, nil)
	testenv.Eventually(t, "the end on the other node", func() bool { return agent.Via(other.URL).Call("stop_training", "").Status == 401 })
}

func TestAnAdminsChoiceOfPolicyStaysWithThePerson(t *testing.T) {
	t.Parallel()
	acme := stack.Start(t).Tenant("Acme")
	loose, strict, ann := acme.Server.Policy(stack.AllowAll), acme.Server.Policy(denyAll), acme.Member("member")
	acme.Server.Expect(200, "PUT /opening", stack.Fields{"policy_id": acme.Policy.ID})
	first, untouched, admins := ann.Connect(acme.Server), ann.Connect(acme.Server), acme.Connect(acme.Server)
	first.Grant.As(acme.Team).Patch(stack.Fields{"policy_id": strict.ID})
	ann.Expect(204, "DELETE /agents/"+first.AgentID, nil)
	strict.Expect(409, "DELETE ", nil).Says(ann.Email)
	second := ann.Connect(acme.Server)

	acme.Server.Expect(200, "PUT /opening", stack.Fields{"policy_id": loose.ID})
	second.Grant.Get("").Has("policy_id", strict.ID, "policy_chosen", "true")
	untouched.Grant.Get("").Has("policy_id", loose.ID, "policy_chosen", "false")
	admins.Grant.Get("").Has("policy_id", loose.ID)
	ann.Get("/members/"+ann.UserID+"/servers").Has("items.0.policy_id", strict.ID, "items.0.open_to", "everyone")
	acme.Server.Expect(204, "DELETE /policy-choices/"+ann.UserID, nil)
	second.Grant.Get("").Has("policy_id", loose.ID)

	second.Grant.As(acme.Team).Patch(stack.Fields{"policy_id": nil})
	ann.Connect(acme.Server).Call("list_jobs", "").Decided("no_policy")
	acme.Server.Open(stack.Fields{"user_id": acme.UserID, "policy_id": loose.ID})
	second.Call("list_jobs", "").Want(401)
	acme.Server.Expect(200, "PUT /opening", stack.Fields{"policy_id": loose.ID})
	ann.Connect(acme.Server).Call("stop_training", "").Decided("allowed")
	acme.Server.Get("/openings").Has("items.#.user_email", `["`+acme.Email+`"]`, "items.#", "2", "warnings", "[]")

	everyone, hers := stack.Fields{"policy_id": loose.ID}, stack.Fields{"user_id": ann.UserID, "policy_id": strict.ID}
	acme.Server.Open(everyone, hers).Says("never apply")
	ann.Connect(acme.Server).Grant.Get("").Has("policy_id", loose.ID)
	acme.Server.Open(stack.Fields{"policy_id": acme.Server.Policy(`{"version":"1","default":"deny","tools":{"list_jobs":{"require":[{"path":"grant.agent","op":"eq","value":"ci"}]}}}`).ID}).Says("grant.agent")
	for _, items := range []any{nil, []stack.Fields{hers, hers}, []stack.Fields{{"user_id": ann.UserID, "group_id": acme.Group("Staff").ID, "policy_id": loose.ID}}} {
		acme.Server.Expect(422, "PUT /openings", stack.Fields{"items": items})
	}
}

// Whatever else they may see or decide, and however their strict policy came about.
func TestNothingThatAMemberDoesGetsThemALooserPolicy(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	acme := s.Tenant("Acme")
	loose, strict, contractors := acme.Server.Policy(stack.AllowAll), acme.Server.Policy(denyAll), acme.Group("Contractors")
	acme.Server.Open(stack.Fields{"group_id": contractors.ID, "policy_id": strict.ID}, stack.Fields{"policy_id": loose.ID})
	theirs := acme.MemberIn().Connect(acme.Server)
	client := s.OAuthClient(acme.Server)
	for seed, roles := range [][]string{{"member"}, {"member"}, {"member", "viewer"}, {"member", "approver"}} {
		random, ann := rand.New(rand.NewPCG(uint64(seed), 0)), acme.MemberIn()
		acme.Expect(200, "PATCH /members/"+ann.UserID, stack.Fields{"roles": roles})
		first := ann.Connect(acme.Server)
		if seed%2 == 0 {
			contractors.Expect(204, "PUT /members/"+ann.UserID, nil)
		} else {
			first.Grant.As(acme.Team).Patch(stack.Fields{"policy_id": strict.ID})
		}
		grants, agents := []string{first.Grant.ID, theirs.Grant.ID, acme.Agent.Grant.ID}, []string{first.AgentID, theirs.AgentID, acme.Agent.AgentID}
		pick := func(from ...string) string { return from[random.IntN(len(from))] }
		name := func() string { return pick("One", "Two", "Acme trainer") }
		grant := func() string { return "/servers/acme-jobs/grants/" + pick(grants...) }
		extra := func() string { return pick("", "", `,"policy_id":"`+loose.ID+`"`, `,"policy_id":null`) }
		actions := []func() stack.Reply{
			func() stack.Reply {
				return ann.Do("POST", "/servers/acme-jobs/grants", fmt.Sprintf(`{"name":"Mine","agent":%q%s}`, name(), extra()))
			},
			func() stack.Reply {
				return ann.Do("POST", "/agents/connect", fmt.Sprintf(`{"name":%q,"servers":[{"server":"acme-jobs"%s}]}`, name(), extra()))
			},
			func() stack.Reply { return ann.Do("PATCH", grant(), `{"name":"Renamed"`+extra()+`}`) },
			func() stack.Reply { return ann.Do("POST", grant()+"/rotate", `{}`) },
			func() stack.Reply { return ann.Do("DELETE", grant(), nil) },
			func() stack.Reply { return ann.Do("PATCH", "/agents/"+pick(agents...), stack.Fields{"name": name()}) },
			func() stack.Reply { return ann.Do("POST", "/agents/"+pick(agents...)+"/revoke", nil) },
			func() stack.Reply { return ann.Do("DELETE", "/agents/"+pick(agents...), nil) },
			func() stack.Reply {
				return ann.Do("DELETE", pick("/groups/contractors/members/", "/servers/acme-jobs/policy-choices/")+ann.UserID, nil)
			},
			func() stack.Reply {
				return ann.Browse("POST", client.ConsentURL(), "grant="+pick("new:", "new:"+loose.ID, pick(grants...)))
			},
		}
		made := 0
		for step := range 60 {
			reply, agent := actions[random.IntN(len(actions))](), theirs
			if agent.Token = reply.Get("token").String() + reply.Get("grants.0.token").String(); agent.Token != "" {
				agent.Call("list_jobs", "").Decided("default_deny")
				made++
			}
			for _, held := range acme.Server.Get("/grants?limit=1000").Get(`items.#(owner_id=="` + ann.UserID + `")#`).Array() {
				if held.Get("policy_id").String() != strict.ID {
					t.Fatalf("seed %d, step %d: she holds %s", seed, step, held)
				}
				grants, agents = append(grants, held.Get("id").String()), append(agents, held.Get("agent_id").String())
			}
			grants, agents = append(grants, theirs.Grant.ID, acme.Agent.Grant.ID), append(agents, theirs.AgentID)
		}
		if made == 0 {
			t.Errorf("seed %d got no token at all", seed)
		}
	}
	theirs.Call("stop_training", "").Decided("allowed")
	theirs.Grant.Get("/authorisations").Has("items.#", "0")
	acme.Agent.Grant.Get("/authorisations").Has("items.#", "0")
}

func BenchmarkChangingAnOpeningFor5000PeopleWith3AgentsEach(b *testing.B) {
	s := stack.Start(b)
	acme := s.Tenant("Acme")
	staff, policies := acme.Group("Staff"), []string{acme.Server.Policy(stack.AllowAll).ID, acme.Policy.ID}
	s.SQL(fmt.Sprintf(`
		INSERT INTO users (id, email, password_hash) SELECT gen_random_uuid(), n || '@example.com', 'none' FROM generate_series(1, 5000) n;
		INSERT INTO members (org_id, user_id, role, groups) SELECT '%[1]s', id, 'member', '{staff}' FROM users WHERE password_hash = 'none';
		INSERT INTO group_members SELECT org_id, '%[2]s', user_id FROM members WHERE role = 'member';
		INSERT INTO agents (org_id, id, name, owner_id) SELECT org_id, gen_random_uuid(), n, user_id FROM group_members, generate_series(1, 3) n;
		INSERT INTO grants (org_id, id, server_id, agent_id, name, policy_chosen) SELECT org_id, gen_random_uuid(), '%[3]s', id, name, false FROM agents WHERE owner_id IS NOT NULL`,
		acme.ID, staff.ID, acme.Server.ID))
	turn := 0
	for ; b.Loop(); turn++ {
		acme.Server.Open(stack.Fields{"group_id": acme.Group(fmt.Sprint("Empty ", turn)).ID, "policy_id": policies[1]}, stack.Fields{"group_id": staff.ID, "policy_id": policies[turn%2]})
	}
	if under := acme.Server.Get("/policies/" + policies[(turn-1)%2]).Get("grant_count").Int(); under < 15000 {
		b.Errorf("%d grants moved", under)
	}
}
