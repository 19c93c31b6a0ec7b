package api_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/toolgate/toolgate/internal/config"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

func TestFollowingNeverUndoesAnAdminsRevocationOrPause(t *testing.T) {
	t.Parallel()
	s := stack.Start(t, func(c *config.Config) { c.MaxGrants = 1 })
	team, url := s.SignUp(), stack.NewUpstream(t, "read").URL
	ann := team.MemberIn()
	open := func(name string) stack.Server {
		server := team.Register(url, stack.Fields{"name": name})
		server.Open(stack.Fields{"policy_id": server.Policy(stack.AllowAll).ID})
		return server
	}
	first := open("first")
	laptop, _ := ann.Create("/agents", stack.Fields{"name": "Laptop", "follows_openings": true})
	agent, asAdmin := ann.AtHub(laptop.ID), laptop.As(team)
	lists := func(want string) { t.Helper(); agent.Request("tools/list", "").Has("result.tools.#.name", want) }
	open("second")
	lists(`["first__read","second__read"]`)

	first.Expect(http.StatusNoContent, "DELETE /grants/"+laptop.Get("/grants").Text("items.0.id"), nil)
	first.Open()
	first.Open(stack.Fields{"policy_id": first.Policy(stack.AllowAll).ID})
	laptop.Patch(stack.Fields{"follows_openings": false})
	laptop.Patch(stack.Fields{"follows_openings": true})
	lists(`["second__read"]`)

	asAdmin.Patch(stack.Fields{"paused": true})
	open("third")
	_, fresh := ann.Create("/agents", stack.Fields{"name": "Another", "follows_openings": true})
	fresh.Has("grant_count", "0")
	agent.Call("second__read", "").Decided("paused")
	asAdmin.Patch(stack.Fields{"paused": false})
	lists(`["second__read","third__read"]`)
	first.Agent(stack.AllowAll) // followed grants have left the quota alone

	asAdmin.Expect(http.StatusOK, "POST /revoke", nil).Has("follows_openings", "false")
	open("fourth")
	agent.Request("ping", "").Want(http.StatusUnauthorized)
	laptop.Get("").Has("grant_count", "0")
	team.Key("admin").Expect(http.StatusUnprocessableEntity, "POST /agents", stack.Fields{"name": "Robot", "follows_openings": true})
}

func TestAnAgentsTokenRotatesAndEndsWithItsOwnersAccess(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	team := s.SignUp()
	server, ann := team.Register(stack.NewUpstream(t, "read").URL), team.MemberIn()
	server.Open(stack.Fields{"policy_id": server.Policy(stack.AllowAll).ID})
	laptop, _ := ann.Create("/agents", stack.Fields{"name": "Laptop", "follows_openings": true})
	laptop.As(team.MemberIn()).Expect(http.StatusNotFound, "POST /token", nil)
	laptop.Expect(http.StatusUnprocessableEntity, "POST /token", stack.Fields{"expires_at": time.Now().Add(-time.Hour)})

	old := ann.AtHub(laptop.ID)
	rotated := old
	rotated.Token = laptop.Expect(http.StatusOK, "POST /token", stack.Fields{"overlap_seconds": 60}).Says("claude mcp add").Text("token")
	old.Call(server.Tool("read"), "").Decided("allowed")

	// An admin's choice counts before a newer grant of the member's own.
	closed := server.Policy(`{"version":"1","default":"deny"}`)
	server.Expect(http.StatusOK, "PATCH /grants/"+laptop.Get("/grants").Text("items.0.id"), stack.Fields{"policy_id": closed.ID})
	server.As(ann).Create("/grants", stack.Fields{"name": "Mine", "agent": "Laptop"})
	rotated.Call(server.Tool("read"), "").Decided("default_deny")

	laptop.Expect(http.StatusNoContent, "DELETE /token", nil)
	old.Request("ping", "").Want(http.StatusUnauthorized)
	rotated.Request("ping", "").Want(http.StatusUnauthorized)
	last := ann.AtHub(laptop.ID)
	team.Expect(http.StatusOK, "PATCH /members/"+ann.UserID, stack.Fields{"active": false})
	last.Request("ping", "").Want(http.StatusUnauthorized)
}
