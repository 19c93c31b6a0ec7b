package stack

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/toolgate/toolgate/internal/testenv"
)

// Password is the password of every account that [Stack.SignUp] makes.
const Password = "correct horse battery"

// AllowAll is a policy that allows everything.
const AllowAll = `{"version": "1", "default": "allow"}`

// Resource is a place in the REST API, as the holder of a token sees it.
type Resource struct {
	ID, URL, Token string

	t testing.TB
}

// Do sends a request to path under the resource. See [JSON] for body and [Open] for header.
func (r Resource) Do(method, path string, body any, header ...string) Reply {
	r.t.Helper()
	header = append([]string{"Authorization", "Bearer " + r.Token, "Content-Type", "application/json"}, header...)
	return Send(r.t, method, r.URL+path, JSON(r.t, body), header...)
}

// Expect sends a request such as "GET /tools", and fails the test unless it gets this status.
func (r Resource) Expect(status int, line string, body any, header ...string) Reply {
	r.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	reply := r.Do(method, path, body, header...)
	if reply.Status != status {
		r.t.Errorf("%s: status %d, want %d: %.600s", line, reply.Status, status, reply.Body)
	} else if kind := reply.Header.Get("Content-Type"); status >= 400 && kind != "application/problem+json" {
		r.t.Errorf("%s: an error came as %s", line, kind)
	}
	return reply
}

// Get reads path under the resource, which must be there.
func (r Resource) Get(path string) Reply {
	r.t.Helper()
	return r.Do(http.MethodGet, path, nil).Want(http.StatusOK)
}

// Patch changes the resource.
func (r Resource) Patch(fields Fields) Reply {
	r.t.Helper()
	return r.Do(http.MethodPatch, "", fields).Want(http.StatusOK)
}

// Create adds to a collection under the resource. Later fields replace earlier ones.
func (r Resource) Create(collection string, fields Fields, more ...Fields) (Resource, Reply) {
	r.t.Helper()
	for _, extra := range more {
		maps.Copy(fields, extra)
	}
	reply := r.Do(http.MethodPost, collection, fields).Want(http.StatusCreated)
	r.ID = reply.Text("id")
	r.URL += collection + "/" + r.ID
	return r, reply
}

// Team is an organisation, as its first admin sees it.
type Team struct {
	Resource
	Email, Slug, UserID string
}

// SignUp makes an account with an organisation of its own.
func (s *Stack) SignUp() Team {
	s.t.Helper()
	return s.signUp(unique("user")+"@example.com", "Acme")
}

// API is the root of the REST API, as the holder of a token sees it.
func (s *Stack) API(token string) Resource {
	return Resource{URL: s.URL + "/api/v1", Token: token, t: s.t}
}

func (s *Stack) signUp(email, organisation string) Team {
	s.t.Helper()
	api := s.API("")
	reply := api.Do(http.MethodPost, "/auth/signup", Fields{"email": email, "password": Password, "organisation": organisation}).Want(http.StatusCreated)
	api.ID, api.Token = reply.Text("organisation.id"), reply.Text("token")
	api.URL += "/orgs/" + api.ID
	return Team{Resource: api, Email: email, Slug: reply.Text("organisation.slug"), UserID: reply.Text("user.id")}
}

// Member invites a new person with a role, and returns the team as they see it.
func (team Team) Member(role string) Team {
	team.t.Helper()
	_, invitation := team.Create("/invitations", Fields{"role": role})
	root, _, _ := strings.Cut(team.URL, "/orgs/")
	team.Email = unique(role) + "@example.com"
	reply := Resource{URL: root, t: team.t}.Do(http.MethodPost, "/invitations/signup",
		Fields{"token": invitation.Text("token"), "email": team.Email, "password": Password}).Want(http.StatusCreated)
	team.Token, team.UserID = reply.Text("token"), reply.Text("user.id")
	return team
}

// Key makes an API key with a role, and returns the team as its holder sees it.
func (team Team) Key(role string, more ...Fields) Team {
	team.t.Helper()
	_, reply := team.Create("/api-keys", Fields{"name": unique("key"), "role": role}, more...)
	team.Token, team.Email, team.UserID = reply.Text("token"), "", ""
	return team
}

func unique(prefix string) string { return prefix + "-" + strings.ToLower(rand.Text()[:8]) }

// Decisions waits until the log's rows that match query stand for want finished calls, and returns
// the rows, newest first.
func (team Team) Decisions(query string, want int) (rows []gjson.Result) {
	team.t.Helper()
	total := 0
	testenv.Eventually(team.t, fmt.Sprintf("%d calls in the log under %q", want, query), func() bool {
		rows, total = nil, 0
		for cursor, more := "", true; more; more = cursor != "" {
			page := team.Get("/decisions?limit=1000&cursor=" + cursor + "&" + query)
			rows, cursor = append(rows, page.Get("items").Array()...), page.Text("next_cursor")
		}
		for _, row := range rows {
			if row.Get("outcome").String() != "running" {
				total += int(row.Get("count").Int())
			}
		}
		return total >= want
	})
	if total != want {
		team.t.Errorf("the log has %d calls under %q, want %d", total, query, want)
	}
	return rows
}

// Server is a registered server.
type Server struct {
	Resource
	Slug, ProxyURL string
}

// Register adds the server at url.
func (team Team) Register(url string, more ...Fields) Server {
	team.t.Helper()
	resource, reply := team.Create("/servers", Fields{"name": unique("server"), "url": url}, more...)
	return Server{Resource: resource, Slug: reply.Text("slug"), ProxyURL: reply.Text("proxy_url")}
}

// Policy is a saved policy.
type Policy struct{ Resource }

// Policy saves a JSON document as a new policy.
func (s Server) Policy(document string) Policy {
	s.t.Helper()
	resource, _ := s.Create("/policies", Fields{"name": unique("policy"), "document": json.RawMessage(document)})
	return Policy{resource}
}

// Save makes document the policy's next version.
func (p Policy) Save(document string) Reply {
	p.t.Helper()
	return p.Do(http.MethodPut, "", Fields{"document": json.RawMessage(document)}).Want(http.StatusOK)
}

// Grant connects a new agent under a policy, or under none if that is the zero value.
func (s Server) Grant(policy Policy, more ...Fields) Agent {
	s.t.Helper()
	fields := Fields{"name": unique("agent")}
	if policy.ID != "" {
		fields["policy_id"] = policy.ID
	}
	resource, reply := s.Create("/grants", fields, more...)
	return Agent{Grant: resource, AgentID: reply.Text("agent_id"), URL: reply.Text("proxy_url"), Token: reply.Text("token"), t: s.t}
}

// Agent connects a new agent under a new policy.
func (s Server) Agent(document string, more ...Fields) Agent {
	s.t.Helper()
	return s.Grant(s.Policy(document), more...)
}
