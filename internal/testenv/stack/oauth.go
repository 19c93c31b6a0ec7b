package stack

import (
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"testing"
)

const (
	// Callback is the redirect URI of an [OAuthClient]. Nothing connects to it.
	Callback = "https://client.example.com/callback?from=test"
	verifier = "the-same-verifier-serves-every-test-0123456789"
)

// OAuthClient takes the steps of an OAuth client by hand. Wherever a method takes changes, they
// alternate names and values, and an empty value leaves the parameter out.
type OAuthClient struct {
	ID, Resource string

	base string
	t    testing.TB
}

// OAuthClient registers a public client that wants a server.
func (s *Stack) OAuthClient(server Server) OAuthClient {
	s.t.Helper()
	reply := s.RegisterClient(Fields{"client_name": "Hosted chat", "redirect_uris": []string{Callback}, "token_endpoint_auth_method": "none"})
	return OAuthClient{ID: reply.Want(http.StatusCreated).Text("client_id"), Resource: server.ProxyURL, base: s.URL, t: s.t}
}

// HubClient registers a public client that wants an organisation's URL.
func (s *Stack) HubClient(team Team) OAuthClient {
	s.t.Helper()
	return s.OAuthClient(Server{ProxyURL: s.Control.Config.GatewayURL + "/mcp/" + team.Slug})
}

// Holding returns an agent that calls the client's resource with the access token in a reply.
func (c OAuthClient) Holding(tokens Reply) Agent {
	c.t.Helper()
	return Agent{URL: c.Resource, Token: tokens.Want(http.StatusOK).Text("access_token"), t: c.t}
}

// RegisterClient posts client metadata.
func (s *Stack) RegisterClient(metadata Fields) Reply {
	return Send(s.t, http.MethodPost, s.URL+"/oauth/register", JSON(s.t, metadata), "Content-Type", "application/json")
}

func (c OAuthClient) parameters(usual, changes []string) string {
	values := url.Values{"client_id": {c.ID}, "resource": {c.Resource}}
	pairs := slices.Concat(usual, changes)
	for i := 0; i < len(pairs); i += 2 {
		if values.Set(pairs[i], pairs[i+1]); pairs[i+1] == "" {
			values.Del(pairs[i])
		}
	}
	return values.Encode()
}

// ConsentURL is where the client sends a person.
func (c OAuthClient) ConsentURL(changes ...string) string {
	challenge := sha256.Sum256([]byte(verifier))
	return c.base + "/oauth/authorize?" + c.parameters([]string{
		"response_type", "code", "redirect_uri", Callback, "state", "a b&c",
		"code_challenge", base64.RawURLEncoding.EncodeToString(challenge[:]), "code_challenge_method", "S256",
	}, changes)
}

// Post sends a form to an endpoint under /oauth.
func (c OAuthClient) Post(endpoint string, changes ...string) Reply {
	return Send(c.t, http.MethodPost, c.base+"/oauth/"+endpoint, c.parameters(nil, changes), "Content-Type", "application/x-www-form-urlencoded")
}

// Redeem spends a code.
func (c OAuthClient) Redeem(code string, changes ...string) Reply {
	return c.Post("token", append([]string{"grant_type", "authorization_code", "code", code, "code_verifier", verifier, "redirect_uri", Callback}, changes...)...)
}

// Refresh spends the refresh token in an earlier reply.
func (c OAuthClient) Refresh(tokens Reply, changes ...string) Reply {
	return c.Post("token", append([]string{"grant_type", "refresh_token", "refresh_token", tokens.Text("refresh_token")}, changes...)...)
}

// Browse requests a page of the dashboard as the team's admin.
func (team Team) Browse(method, address, form string, header ...string) Reply {
	header = append([]string{"Cookie", "toolgate_session=" + team.Token, "Content-Type", "application/x-www-form-urlencoded"}, header...)
	return Send(team.t, method, address, form, header...)
}

// Consent submits the consent page, and returns what the client is told.
func (team Team) Consent(consentURL, form string) url.Values {
	team.t.Helper()
	target, err := url.Parse(team.Browse(http.MethodPost, consentURL, form).Want(http.StatusSeeOther).Header.Get("Location"))
	check(team.t, err)
	return target.Query()
}

// Authorised returns the tenant with an OAuth client allowed on its grant, and another on its agent.
func (s *Stack) Authorised(t Tenant) Tenant {
	s.t.Helper()
	t.Consent(s.OAuthClient(t.Server).ConsentURL(), "grant="+t.Agent.Grant.ID)
	t.AuthorisationID = t.Agent.Grant.Get("/authorisations").Text("items.0.id")
	t.Consent(s.HubClient(t.Team).ConsentURL(), "agent="+t.Agent.AgentID)
	t.agentAuthorisationID = t.Get("/agents/" + t.Agent.AgentID + "/authorisations").Text("items.0.id")
	return t
}
