package api_test

import (
	"net/http"
	"testing"

	"github.com/toolgate/toolgate/internal/testenv"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

const askToDelete = `{"version":"1","default":"allow","tools":{"delete_repository":{"action":"require_approval","approval":{"wait":0}}}}`

// connectOwn gives a person an agent of their own on a server that is open to them.
func connectOwn(person stack.Team, server stack.Server, name string) stack.Agent {
	theirs := server
	theirs.Token = person.Token
	return theirs.Grant(stack.Policy{}, stack.Fields{"name": name})
}

func TestTheLogSaysWhoForGood(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	team := s.SignUp()
	server := team.Register(stack.NewUpstream(t, "read", "delete_repository").URL)
	server.Expect(http.StatusOK, "PUT /opening", stack.Fields{"policy_id": server.Policy(askToDelete).ID})
	ann, bob := team.Member("member"), team.Member("member")
	laptop := connectOwn(ann, server, "Laptop")
	connectOwn(bob, server, "Desk").Call("read", "").Decided("allowed")
	server.Agent(stack.AllowAll).Call("read", "").Decided("allowed")
	request := laptop.Call("delete_repository", "").Decided("approval_pending").Text(`result._meta.dev\.toolgate/decision.approval_id`)
	team.Expect(http.StatusOK, "POST /approvals/"+request+"/approve", "{}")
	laptop.Call("delete_repository", "").Decided("allowed")
	team.Decisions("", 4)

	hers := "?user_id=" + ann.UserID
	testenv.Eventually(t, "the feed", func() bool { return team.Get("/decisions/feed"+hers).Text("items.#") == "2" })
	for _, path := range []string{"/decisions", "/decisions/feed", "/decisions/export", "/usage"} {
		team.Get(path + hers).Says(ann.Email).Omits(bob.Email)
		ann.Get(path).Says(ann.Email).Omits(bob.Email)
		bob.Get(path + hers).Omits(ann.Email).Omits(bob.Email)
	}
	team.Get("/decisions?tool=read").Has("items.0.user_id", "", "items.0.user_email", "", "items.1.user_id", bob.UserID)
	team.Expect(http.StatusUnprocessableEntity, "GET /decisions?user_id=ann", nil)

	// One row as the release writes it, and one as it left it before the migration.
	s.SQL(`SELECT record_decisions(ARRAY[org_id], ARRAY[at - interval '1 s'], ARRAY[gen_random_uuid()], ARRAY[server_id], ARRAY[agent_id],
		ARRAY[grant_id], NULL, NULL, ARRAY[method], '{during}', NULL, '{allow}', '{allowed}', '{""}', '{""}', NULL, '{""}', '{""}', '{""}', '{ok}',
		'{1}', '{1}', NULL, NULL, NULL, NULL) FROM decisions WHERE code = 'approval_pending'`)
	s.SQL(`UPDATE decisions SET user_id = NULL, user_email = NULL, agent_name = NULL WHERE code = 'approval_pending'`)

	unchanged := func() {
		t.Helper()
		for _, row := range team.Decisions("user_id="+ann.UserID, 3) {
			if got := row.Get("[user_id,user_email,agent_name,grant_name]").Raw; got != stack.JSON(t, []string{ann.UserID, ann.Email, "Laptop", "Laptop"}) {
				t.Errorf("a call to %s is by %s", row.Get("tool"), got)
			}
		}
		team.Get("/decisions?held=true").Has("items.0.approved_by", team.Email, "items.1.approved_by", team.Email)
		team.Get("/usage"+hers).Has("total.allowed", "2", "total.held", "1", "grants.0.user_email", ann.Email)
		team.Get("/decisions/export" + hers + "&format=csv").Says(ann.UserID + "," + ann.Email)
	}
	unchanged()
	team.Expect(http.StatusOK, "PATCH /agents/"+laptop.AgentID, stack.Fields{"name": "Renamed"})
	server.Expect(http.StatusOK, "PATCH /grants/"+laptop.Grant.ID, stack.Fields{"name": "Renamed"})
	unchanged()
	team.Expect(http.StatusNoContent, "DELETE /members/"+ann.UserID, nil)
	unchanged()
	team.Expect(http.StatusNoContent, "DELETE /agents/"+laptop.AgentID, nil)

	// Upkeep forgets a deleted agent only once the log has none of its calls.
	unused, _ := team.Create("/agents", stack.Fields{"name": "Unused"})
	unused.Expect(http.StatusNoContent, "DELETE ", nil)
	s.SQL(`SELECT expire_logged_people(30); UPDATE logged_names SET gone_at = gone_at - interval '2 days'; SELECT expire_logged_people(30);
		DO $$ BEGIN ASSERT NOT EXISTS (SELECT FROM logged_names WHERE name = 'Unused'); END $$`)
	unchanged()
	team.Browse(http.MethodGet, s.URL+"/orgs/"+team.Slug+"/decisions"+hers, "").Want(http.StatusOK).Says(ann.Email + " (has left)").Omits("/decisions?user_id=" + bob.UserID)
}
