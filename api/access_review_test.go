package api_test

import (
	"encoding/base64"
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolgate/toolgate/internal/testenv/stack"
)

// review follows the access review to its end.
func review(who stack.Team, query string) (rows []gjson.Result) {
	for cursor, more := "", true; more; more = cursor != "" {
		page := who.Get("/access?" + query + "&cursor=" + cursor)
		rows, cursor = append(rows, page.Get("items").Array()...), page.Text("next_cursor")
	}
	return rows
}

func TestTheReviewFollowsPeopleAndGrants(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	team := s.SignUp()
	staff := team.Group("Staff")
	ann, bob := team.MemberIn(staff), team.MemberIn(staff)
	team.Member("member")
	staff.Expect(204, "PUT /members/"+team.Member("viewer").UserID, nil)
	upstream := stack.NewUpstream(t, "get_a", "delete_a", "secret", "=sum")
	server := team.Register(upstream.URL)
	rules := server.Policy(`{"version":"1","default":"allow","hide":["secret"],"tools":{"get_a":{"deny_if":[{"path":"grant.agent","op":"eq","value":"x"}]}}}`)
	server.Open(stack.Fields{"group_id": staff.ID, "policy_id": rules.ID})
	job, laptop := server.Grant(rules, stack.Fields{"name": "job"}), ann.Connect(server)
	careful := team.Guardrail(`{"version":"1","default":"allow","categories":{"destructive":{"action":"require_approval"}}}`, stack.Fields{"group_ids": []string{staff.ID}})
	names := map[string]string{"": "org", ann.UserID: "ann", bob.UserID: "bob"}
	want := func(who stack.Team, query, want string) {
		t.Helper()
		var got []string
		for _, row := range review(who, query+"&limit=2") {
			name := names[row.Get("user_id").String()]
			if row.Get("agent_id").Type == gjson.Null {
				name += "?"
			}
			got = append(got, name+":"+row.Get("access").String())
		}
		if slices.Sort(got); strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, want %s", query, got, want)
		}
	}
	want(team, "tool=get_a", "ann:allowed bob?:conditional org:allowed")
	want(team, "category=destructive&server_id="+server.ID, "ann:approval bob?:approval org:allowed")
	want(team, "tool=secret", "")
	want(ann, "", "ann:allowed ann:allowed ann:approval")
	want(ann, "user_id="+bob.UserID, "")
	want(s.SignUp(), "user_id="+bob.UserID, "")
	team.Get("/access?tool=delete_a&user_id="+ann.UserID).Has("items.#", "1", "next_cursor", "", "items.0.user_email", ann.Email, "items.0.agent_id", laptop.AgentID,
		"items.0.server_id", server.ID, "items.0.category", "destructive", "items.0.rule", "/categories/destructive", "items.0.guardrail_id", careful.ID)
	team.Expect(422, "GET /access?cursor=x", nil)
	rows, err := csv.NewReader(strings.NewReader(team.Get("/access?format=csv").Body)).ReadAll()
	if err != nil || len(rows) != 10 || rows[0][4] != "tool" || rows[1][4] != "'=sum" {
		t.Errorf("the CSV is %q (%v)", rows, err)
	}

	const get = "tool=get_a"
	second := server.Grant(server.Policy(denyAll), stack.Fields{"agent": "job"})
	want(team, get, "ann:allowed bob?:conditional org:allowed")
	if job.Grant.Patch(stack.Fields{"paused": true}); second.AgentID != job.AgentID {
		t.Error("the grants are of two agents")
	}
	want(team, get, "ann:allowed bob?:conditional")
	team.Expect(200, "PATCH /members/"+bob.UserID, `{"active":false}`)
	s.SQL(`UPDATE grants SET expires_at = now() WHERE id = '` + laptop.Grant.ID + `'`)
	want(team, get, "ann?:conditional")
	team.Expect(200, "PATCH /agents/"+laptop.AgentID, `{"paused":true}`)
	want(team, get, "")
	job.Grant.Patch(stack.Fields{"paused": false})
	team.Guardrail(stack.AllowAll, stack.Fields{"check": stack.Fields{"url": upstream.URL}})
	want(team, get, "org:conditional")
	server.Patch(stack.Fields{"paused": true})
	want(team, "", "")
}

// randomPolicy has a rule for some of the tools, from conditions on the caller, the arguments and marks.
func randomPolicy(random *rand.Rand, tools []string, email string) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	condition := func() string {
		return pick(`{"path":"user.groups","op":"contains","value":"staff"}`, `{"path":"user.groups","op":"not_in","value":["temps"]}`,
			`{"path":"user.email","op":"neq","value":"`+email+`"}`, `{"path":"grant.labels.env","op":"eq","value":"ci"}`, `{"path":"grant.agent","op":"starts_with","value":"agent"}`,
			`{"path":"args.n","op":"gt","value":1}`, `{"path":"marks","op":"contains","value":"m"}`, `{"path":"user.groups","op":"gt","value":1}`,
			`{"expr":"'staff' in user.groups || category == 'read'"}`, `{"expr":"args.n == 0 || 'temps' in user.groups"}`)
	}
	rule := func() string {
		both := `[` + condition() + `,` + condition() + `]`
		return pick(`{}`, `{"action":"deny"}`, `{"action":"require_approval"}`, `{"require":`+both+`}`, `{"require":[`+condition()+`]}`, `{"deny_if":[{"conditions":`+both+`}]}`,
			`{"approve_if":`+both+`}`, `{"limits":[{"counter":"c`+pick("0", "1000")+`","max":`+pick("0", "1000")+`,"window":"day","when":[`+condition()+`]}]}`)
	}
	return fmt.Sprintf(`{"version":"1","default":%q,"hide":[%q],"all_tools":{"approval":{"wait":0}},"categories":{%q:%s},"tools":{%q:%s,%q:%s}}`,
		pick("allow", "allow", "allow", "allow", "deny"), pick(append([]string{"a", "b", "c", "d", "e"}, tools...)...), pick("read", "destructive"), rule(),
		pick(tools[:2]...), rule(), pick(tools[2:]...), rule())
}

func TestWhatTheReviewLeavesOutIsRefusedLive(t *testing.T) {
	t.Parallel()
	team, random := stack.Start(t).SignUp(), rand.New(rand.NewPCG(7, 22))
	staff, temps := team.Group("Staff"), team.Group("Temps")
	tools := []string{"get_a", "delete_a", "get_b", "delete_b", "get_new"}
	upstream := stack.NewUpstream(t, tools[:4]...)
	server := team.Register(upstream.URL)
	upstream.SetTools(tools...)
	server.Expect(200, "POST /sync", nil)
	rules := server.Policy(stack.AllowAll)
	server.Open(stack.Fields{"policy_id": rules.ID})
	ann := team.MemberIn(staff)
	agents := []stack.Agent{ann.Connect(server), team.MemberIn(staff, temps).Connect(server), server.Grant(rules, stack.Fields{"labels": stack.Fields{"env": "ci"}})}
	guardrails := []stack.Resource{team.Guardrail(stack.AllowAll), team.Guardrail(stack.AllowAll, stack.Fields{"group_ids": []string{temps.ID}})}
	seen := map[string]int{}
	for round := range 20 {
		rules.Save(randomPolicy(random, tools, ann.Email))
		guardrails[round%2].Expect(200, "PUT ", stack.Fields{"document": randomPolicy(random, tools, ann.Email)})
		server.Expect(200, "PATCH /tools/get_b", stack.Fields{"paused": random.IntN(5) == 0})
		agents[2].Grant.Patch(stack.Fields{"paused": random.IntN(5) == 0})
		listed := map[string]string{}
		for _, row := range review(team, fmt.Sprint("limit=", 1+random.IntN(6))) {
			listed[row.Get("agent_id").String()+row.Get("tool").String()] = row.Get("access").String()
		}
		for _, agent := range agents {
			for _, tool := range tools {
				access := listed[agent.AgentID+tool]
				seen[access]++
				for _, n := range []int{0, 2} {
					arguments := fmt.Sprintf(`{"n":%d,"round":%d}`, n, round)
					reply := agent.Call(tool, arguments)
					if access == "" && reply.Code() == "approval_pending" { // limits are looked at only after approval
						team.Expect(200, "POST /approvals/"+reply.Text(approvalID)+"/approve", "{}")
						reply = agent.Call(tool, arguments)
					}
					if code := reply.Code(); access != "conditional" && (code == "allowed") != (access == "allowed") {
						t.Errorf("round %d, %s %s: the review says %q, and the call got %q", round, tool, arguments, access, code)
					}
				}
			}
		}
	}
	if t.Log(seen); min(seen[""], seen["allowed"], seen["conditional"], seen["approval"]) < 10 {
		t.Error("some answers are hardly tested")
	}
}

// BenchmarkReviewOneTool reads the review of one tool for 5,000 people, of whom half have an agent.
func BenchmarkReviewOneTool(b *testing.B) {
	s := stack.Start(b)
	team := s.SignUp()
	team.Group("Staff")
	var tools []string
	for i := range 50 {
		tools = append(tools, fmt.Sprint("get_", i))
	}
	server := team.Register(stack.NewUpstream(b, tools...).URL)
	rules := server.Policy(`{"version":"1","default":"allow","all_tools":{"require":[{"path":"user.groups","op":"contains","value":"staff"}]}}`)
	server.Open(stack.Fields{"policy_id": rules.ID})
	team.Guardrail(`{"version":"1","default":"allow","categories":{"destructive":{"action":"require_approval"}}}`)
	team.Guardrail(`{"version":"1","default":"allow","all_tools":{"limits":[{"counter":"c","max":100,"window":"hour","scope":"owner"}]}}`)
	s.SQL(strings.NewReplacer("ORG", "'"+team.ID+"'", "SERVER", "'"+server.ID+"'", "RULES", "'"+rules.ID+"'").Replace(`
		INSERT INTO users (id, email, password_hash) SELECT gen_random_uuid(), 'person' || i || '@example.com', '' FROM generate_series(1, 5000) i;
		INSERT INTO members (org_id, user_id, role) SELECT ORG, id, 'member' FROM users WHERE email LIKE 'person%';
		UPDATE members SET groups = '{staff}' WHERE role = 'member';
		INSERT INTO agents (id, org_id, name, owner_id) SELECT gen_random_uuid(), ORG, 'Laptop', user_id FROM members WHERE role = 'member' LIMIT 2500;
		INSERT INTO grants (id, org_id, server_id, agent_id, policy_id, name) SELECT gen_random_uuid(), ORG, SERVER, id, RULES, name FROM agents`))
	for _, statistics := range []string{"stale", "fresh"} {
		b.Run(statistics+"/json", func(b *testing.B) {
			for b.Loop() {
				if rows := review(team, "tool=get_7&limit=1000"); len(rows) != 5000 {
					b.Fatal(len(rows))
				}
			}
		})
		b.Run(statistics+"/csv", func(b *testing.B) {
			for b.Loop() {
				if rows := strings.Count(team.Get("/access?tool=get_7&format=csv").Body, ",conditional,"); rows != 5000 {
					b.Fatal(rows)
				}
			}
		})
		s.SQL(`ANALYZE`)
	}
}

func TestAPageOfTheReviewEndsWithItsWork(t *testing.T) {
	t.Parallel()
	team := stack.Start(t).SignUp()
	// Each name is held against each glob, which is counted as dear, though here it fails at once.
	var tools, hidden []string
	for i := range 100 {
		tools = append(tools, fmt.Sprintf("hidden_%0100d", i))
	}
	for i := range 5000 {
		hidden = append(hidden, fmt.Sprint("x", i, "*"))
	}
	server := team.Register(stack.NewUpstream(t, append(tools, "shown")...).URL)
	rules := server.Policy(stack.JSON(t, stack.Fields{"version": "1", "default": "allow", "hide": append([]string{"hidden_*"}, hidden...)}))
	const agents = 20
	for range agents {
		server.Grant(rules)
	}
	first := team.Get("/access")
	cursor, err := base64.RawURLEncoding.DecodeString(first.Text("next_cursor"))
	if err != nil || len(cursor) == 0 || strings.Contains(string(cursor), "hidden") {
		t.Errorf("the cursor is %q (%v)", cursor, err)
	}
	if rows := review(team, ""); len(rows) != agents {
		t.Errorf("%d rows", len(rows))
	}
}
