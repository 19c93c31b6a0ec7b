package api_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/toolgate/toolgate/internal/testenv/mockissuer"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

const jwtBearer = "urn:ietf:params:oauth:grant-type:jwt-bearer"

func TestTokensThatDoNotLast(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	s.SQL(`UPDATE outdated_nodes SET seen_at = now() + interval '1 h'`)
	s.SignUp().Expect(409, "PATCH ", stack.Fields{"max_token_days": 30}).Says("earlier release")
	s.SQL(`UPDATE outdated_nodes SET seen_at = '-infinity'`)
	for name, test := range map[string]func(*testing.T, *stack.Stack){
		"a workload trades its token":    workloadTradesItsToken,
		"a trust is held to its rules":   trustRules,
		"an ID-JAG needs no consent":     idJAGNeedsNoConsent,
		"an organisation bounds the age": tokenAge,
	} {
		t.Run(name, func(t *testing.T) { t.Parallel(); test(t, s.In(t)) })
	}
}

func trade(client stack.OAuthClient, assertion string, changes ...string) stack.Reply {
	return client.Post("token", append([]string{"grant_type", jwtBearer, "assertion", assertion}, changes...)...)
}

func holding(agent stack.Agent, tokens stack.Reply) stack.Agent {
	agent.Token = tokens.Want(http.StatusOK).Omits("refresh_token").Text("access_token")
	return agent
}

func workloadTradesItsToken(t *testing.T, s *stack.Stack) {
	acme, rival, ci := s.Tenant("Builder"), s.Tenant("Neighbour"), mockissuer.Start(t)
	job := s.OAuthClient(acme.Server)
	job.ID = ""
	trust, _ := acme.Create("/trusts", stack.Fields{"name": "CI", "issuer": ci.URL, "audience": "private-audience", "agent_id": acme.Agent.AgentID,
		"claims": stack.Fields{"sub": "repo:acme/*:ref:*/main", "kubernetes.io.pod.name": "web-*", "groups": "ops", "protected": "true", "project_id": "12345678"}})
	good := stack.Fields{"aud": []string{"private-audience"}, "sub": "repo:acme/shop:ref:refs/heads/main", "groups": []string{"dev", "ops"},
		"kubernetes.io": stack.Fields{"pod": stack.Fields{"name": "web-1"}}, "protected": true, "project_id": 12345678}
	token := ci.Sign("JWT", good)

	for cause, changed := range map[string]stack.Fields{
		"issuer": {"iss": "https://ci.example.com"}, "audience": {"aud": "other"}, "expired": {"exp": 1000},
		"claim sub": {"sub": "repo:acme-fork/shop:ref:refs/heads/main"}, "no claim groups": {"groups": nil}, "claim protected": {"protected": false},
	} {
		trade(job, ci.Sign("JWT", good, changed)).Want(400).Has("error", "invalid_grant").Omits("private-audience").Omits("repo:")
		trust.Get("").Says(cause)
	}
	acme.Browse("GET", s.URL+"/orgs/"+acme.Slug+"/trusts/"+trust.ID, "").Says("A token was refused")
	trade(job, token, "resource", rival.Server.ProxyURL).Want(400).Has("error", "invalid_grant")
	trade(job, token, "resource", "").Want(400).Has("error", "invalid_request")
	second := acme.Register(acme.Upstream.URL, stack.Fields{"name": "Second"})
	trade(job, token, "resource", second.ProxyURL).Want(400).Has("error", "invalid_target")

	agent := holding(acme.Agent, trade(job, token).Has("expires_in", "900"))
	acme.Agent.Grant.Expect(200, "POST /rotate", stack.Fields{"overlap_seconds": 0}).Has("overlap_ends_at", "")
	trust.Patch(stack.Fields{"name": "Renamed"})
	agent.Call("list_jobs", "").Decided("allowed")
	agent.Call("stop_training", "").Decided("default_deny")
	trust.Patch(stack.Fields{"claims": stack.Fields{"sub": "repo:acme/*"}})
	agent.Call("list_jobs", "").Want(401)

	agent = holding(acme.Agent, trade(job, token))
	agent.Call("list_jobs", "").Decided("allowed")
	elsewhere := agent.Via(s.AddGateway().URL)
	elsewhere.Call("list_jobs", "").Decided("allowed")
	trust.Expect(204, "DELETE ", nil)
	agent.Call("list_jobs", "").Want(401)
	for deadline := time.Now().Add(5 * time.Second); elsewhere.Call("list_jobs", "").Status != 401; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("another node still takes the token of a deleted trust")
		}
	}
	trade(job, token).Want(400)
	acme.Get("/changes").Says("trust.create", "trust.update", "trust.delete")
}

func trustRules(t *testing.T, s *stack.Stack) {
	acme := s.Tenant("Ruled")
	post := func(by stack.Team, status int, name, field string, value any) stack.Reply {
		t.Helper()
		body := stack.Fields{"name": name, "issuer": "https://ci.example.com", "audience": "a", "agent_id": acme.Agent.AgentID, "claims": stack.Fields{"sub": "a"}}
		body[field] = value
		return by.Expect(status, "POST /trusts", body)
	}
	for claim, status := range map[string]int{
		"sub=repo:acme/*": 201, "sub=project_path:acme/*": 201, "sub=system:serviceaccount:ci:*": 201, "repository_owner=acme": 201,
		"repository=acme/*": 201, "namespace_id=7": 201, "kubernetes.io.namespace=ci": 201,
		"sub=*": 422, "sub=repo:*": 422, "sub=repo:acme*": 422, "sub=repo:*/shop:*": 422, "sub=system:serviceaccount:*": 422,
		"repository_owner=acme*": 422, "repository=*/shop": 422, "ref=refs/heads/main": 422, "sub=": 422,
	} {
		name, glob, _ := strings.Cut(claim, "=")
		post(acme.Team, status, claim, "claims", stack.Fields{name: glob})
	}
	post(acme.Team, 409, "namespace_id=7", "audience", "b")
	post(acme.Team, 422, "Plain", "issuer", "http://ci.example.com").Says("https")
	acme.Server.Open(stack.Fields{"policy_id": acme.Policy.ID})
	post(acme.Team, 422, "Borrowed", "agent_id", acme.Member("member").Connect(acme.Server).AgentID).Says("person's agent")
	post(acme.Team, 404, "Foreign", "agent_id", s.Tenant("Foreign").Agent.AgentID)

	key := acme.Key("admin", stack.Fields{"expires_at": time.Now().Add(time.Hour)})
	post(key, 403, "Lasting", "expires_at", time.Now().Add(2*time.Hour)).Says("outlasts")
	endsIn(t, post(key, 201, "Brief", "audience", "b"), "expires_at", time.Hour)
}

func endsIn(t *testing.T, reply stack.Reply, field string, want time.Duration) {
	t.Helper()
	if left := time.Until(reply.Get(field).Time()); left > want+time.Minute || left < want-5*time.Minute {
		t.Errorf("%s is %q, want it %s from now", field, reply.Text(field), want)
	}
}

func idJAGNeedsNoConsent(t *testing.T, s *stack.Stack) {
	const typ = "oauth-id-jag+jwt"
	acme, provider := s.Tenant("Managed"), mockissuer.Start(t)
	acme.Expect(200, "PUT /sso", stack.Fields{"issuer": provider.URL, "client_id": "toolgate", "client_secret": "secret", "join": "anyone"})
	client := s.OAuthClient(acme.Server)
	client.ID = s.RegisterClient(stack.Fields{"client_name": "Editor", "grant_types": []string{jwtBearer}, "token_endpoint_auth_method": "none"}).Want(201).Text("client_id")
	good := stack.Fields{"aud": s.URL, "client_id": client.ID, "resource": acme.Server.ProxyURL, "email": "grace@example.com"}

	trade(client, provider.Sign(typ, good)).Want(400).Says("not open to grace@example.com")
	acme.Server.Open(stack.Fields{"policy_id": acme.Policy.ID})
	for cause, changed := range map[string]stack.Fields{
		"audience": {"aud": "toolgate"}, "client_id is not": {"client_id": "another"}, "resource": {"resource": acme.Server.ProxyURL + "-2"},
		"no jti": {"jti": nil}, "over an hour": {"exp": time.Now().Add(2 * time.Hour).Unix()},
	} {
		trade(client, provider.Sign(typ, good, changed)).Want(400).Has("error", "invalid_grant")
		acme.Get("/sso").Says(cause)
	}
	trade(client, provider.Sign("JWT", good)).Want(400)
	acme.Get("/sso").Says("typ is")
	trade(client, provider.Sign(typ, good), "client_id", "").Want(401)
	trade(client, provider.Sign(typ, good, stack.Fields{"email": acme.Email, "sub": "other"})).Want(400)

	once := provider.Sign(typ, good)
	first := holding(acme.Agent, trade(client, once, "resource", ""))
	trade(client, once).Want(400).Says("used before")
	first.Call("list_jobs", "").Decided("allowed")
	first.Call("stop_training", "").Decided("default_deny")

	grant := acme.Server.Get("/grants").Has("items.#", "2", "items.1.owner", "grace@example.com").Get("items.1")
	path := "/grants/" + grant.Get("id").Str
	acme.Server.Expect(200, "PATCH "+path, stack.Fields{"paused": true})
	again := holding(acme.Agent, trade(client, provider.Sign(typ, good, stack.Fields{"resource": nil, "email": nil})))
	again.Call("list_jobs", "").Says("paused")
	acme.Server.Expect(200, "PATCH "+path, stack.Fields{"paused": false, "policy_id": acme.Server.Policy(stack.AllowAll).ID})
	again.Call("stop_training", "").Decided("allowed")
	acme.Server.Get(path+"/authorisations").Has("items.#", "1")

	acme.Expect(200, "PATCH /members/"+grant.Get("owner_id").Str, stack.Fields{"active": false})
	again.Call("list_jobs", "").Want(401)
	trade(client, provider.Sign(typ, good)).Want(400).Says("deactivated")
}

func tokenAge(t *testing.T, s *stack.Stack) {
	const day = 24 * time.Hour
	acme := s.Tenant("Ageing")
	acme.Expect(422, "PATCH ", stack.Fields{"max_token_days": 0})
	acme.Patch(stack.Fields{"max_token_days": 2}).Has("name", "Ageing")
	acme.Patch(stack.Fields{"name": "Aged"})
	acme.Get("").Has("max_token_days", "2")
	acme.Agent.Grant.Get("").Has("token_expires_at", "")

	endsIn(t, acme.Expect(201, "POST /api-keys", stack.Fields{"name": "Idle", "role": "viewer"}), "expires_at", 2*day)
	endsIn(t, acme.Expect(201, "POST /api-keys", stack.Fields{"name": "Long", "role": "viewer", "expires_at": time.Now().Add(9 * day)}), "expires_at", 2*day)
	endsIn(t, acme.Server.Expect(201, "POST /grants", stack.Fields{"name": "New"}).Has("overlap_ends_at", ""), "expires_at", 2*day)
	rotated := acme.Agent.Grant.Expect(200, "POST /rotate", stack.Fields{"overlap_seconds": 3600})
	endsIn(t, rotated, "token_expires_at", 2*day)
	endsIn(t, rotated, "overlap_ends_at", time.Hour)
	client := s.OAuthClient(acme.Server)
	tokens := client.Refresh(client.Redeem(acme.Consent(client.ConsentURL(), "grant="+acme.Agent.Grant.ID).Get("code")).Want(200)).Want(200)
	endsIn(t, acme.Agent.Grant.Get("/authorisations"), "items.0.expires_at", 2*day)

	s.SQL(`UPDATE api_keys SET created_at = now() - interval '40 days' WHERE org_id = '` + acme.ID + `'`)
	s.SQL(`UPDATE api_keys SET last_used_at = now() WHERE name = 'Long' AND org_id = '` + acme.ID + `'`)
	acme.Get("/tokens?older_than_days=30").Has("items.#", "2")
	acme.Get("/tokens?unused_days=30").Has("items.#", "1", "items.0.name", "Idle")
	acme.Get("/tokens?cursor="+acme.Get("/tokens?limit=3").Text("next_cursor")).Has("items.#", "3", "items.2.kind", "client")
	if acme.Key("admin").Get("/api-keys").Text("items.2.last_used_at") == "" {
		t.Error("a key's use was not noted")
	}

	s.SQL(`UPDATE tokens SET expires_at = expires_at - interval '2 days' WHERE org_id = '` + acme.ID + `'`)
	s.SQL(`UPDATE authorisations SET expires_at = expires_at - interval '2 days' WHERE org_id = '` + acme.ID + `'`)
	acme.Patch(stack.Fields{"max_token_days": nil}).Has("max_token_days", "")
	acme.Agent.Token = rotated.Text("token")
	acme.Agent.Call("list_jobs", "").Want(401)
	client.Refresh(tokens).Want(400)
	acme.Agent.Token = acme.Agent.Grant.Expect(200, "POST /rotate", stack.Fields{}).Has("token_expires_at", "").Text("token")
	acme.Agent.Call("list_jobs", "").Decided("allowed")
}
