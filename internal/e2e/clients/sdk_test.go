package clients

import (
	"context"
	"net/http"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/auth"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/toolgate/toolgate/internal/config"
	"github.com/toolgate/toolgate/internal/testenv"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

// startBalanced puts the proxy URLs on an origin of their own, where two gateways take turns.
func startBalanced(t *testing.T) *stack.Stack {
	balancer := stack.Alternate(t)
	s := stack.Start(t, func(c *config.Config) { c.GatewayURL = balancer.URL })
	balancer.Use(s.AddGateway().URL, s.AddGateway().URL)
	return s
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func echoTwice(t *testing.T, session *sdk.ClientSession, tool string) {
	t.Helper()
	defer session.Close()
	for _, message := range []string{"one", "two"} {
		result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: map[string]string{"message": message}})
		check(t, err)
		if got := result.Content[0].(*sdk.TextContent).Text; got != "Echo: "+message {
			t.Errorf("got %q", got)
		}
	}
}

const sdkCallback = "http://127.0.0.1:7777/callback"

func registering() auth.AuthorizationCodeHandlerConfig {
	return auth.AuthorizationCodeHandlerConfig{DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{
		Metadata: &oauthex.ClientRegistrationMetadata{ClientName: "Go SDK", RedirectURIs: []string{sdkCallback}},
	}}
}

// signIn connects the Go client, whose person submits this form on the consent page.
func signIn(t *testing.T, endpoint string, settings auth.AuthorizationCodeHandlerConfig, person stack.Team, form string) *sdk.ClientSession {
	t.Helper()
	settings.RedirectURL = sdkCallback
	settings.AuthorizationCodeFetcher = func(_ context.Context, page *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
		answer := person.Consent(page.URL, form)
		return &auth.AuthorizationResult{Code: answer.Get("code"), State: answer.Get("state"), Iss: answer.Get("iss")}, nil
	}
	handler, err := auth.NewAuthorizationCodeHandler(&settings)
	check(t, err)
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil).
		Connect(t.Context(), &sdk.StreamableClientTransport{Endpoint: endpoint, OAuthHandler: handler}, nil)
	check(t, err)
	return session
}

func echoFromTypeScript(t *testing.T, arguments ...string) {
	t.Helper()
	script := filepath.Join(testenv.Root(t), "internal", "testenv", "sdk-client.mjs")
	out, err := exec.CommandContext(t.Context(), "node", append([]string{script}, arguments...)...).CombinedOutput()
	if err != nil || !strings.Contains(string(out), "Echo: one\nEcho: two\n") {
		t.Errorf("the TypeScript client: %v\n%s", err, out)
	}
}

func TestTheOfficialClientsWorkAcrossTwoNodes(t *testing.T) {
	t.Parallel()
	s := startBalanced(t)
	team := s.SignUp()
	server := team.Register(testenv.Everything(t))
	agent := server.Agent(stack.AllowAll)
	form := "grant=" + agent.Grant.ID

	echoTwice(t, agent.Connect(nil), "echo")
	echoTwice(t, signIn(t, server.ProxyURL, registering(), team, form), "echo")
	published := auth.AuthorizationCodeHandlerConfig{ClientIDMetadataDocumentConfig: &auth.ClientIDMetadataDocumentConfig{URL: publish(t, goodDocument).id}}
	echoTwice(t, signIn(t, server.ProxyURL+"/", published, team, form), "echo")
	echoFromTypeScript(t, server.ProxyURL, agent.Token)
	echoFromTypeScript(t, server.ProxyURL, "toolgate_session="+team.Token, form)
	agent.Grant.Get("/authorisations").Has("items.#", "3", "items.2.client_name", "TypeScript SDK", "items.2.email", team.Email)
	team.Decisions("tool=echo&grant_id="+agent.Grant.ID, 10)

	// A member signs in at the organisation's URL, and leaves the consent page as it is.
	server.Open(stack.Fields{"policy_id": server.Policy(stack.AllowAll).ID})
	ann, hub := team.MemberIn(), s.HubClient(team).Resource
	echoTwice(t, signIn(t, hub, registering(), ann, "agent=&tool_mode="), server.Tool("echo"))
	echoFromTypeScript(t, hub, "toolgate_session="+ann.Token, "agent=&tool_mode=")
	ann.Get("/agents").Has("items.#.follows_openings", "[true,true]", "items.1.name", ann.Email+": TypeScript SDK")
	team.Decisions("tool=echo&user_id="+ann.UserID, 4)
}

func TestDiscoveryNeedsNoTokenAndWorksFromABrowser(t *testing.T) {
	t.Parallel()
	f := start(t)
	proxy, err := url.Parse(f.server.ProxyURL)
	check(t, err)
	described := f.URL + "/.well-known/oauth-protected-resource" + proxy.Path
	challenge := f.agent.With("Authorization", "").Call("echo", "").Want(401).Header.Get("WWW-Authenticate")
	if !strings.Contains(challenge, `resource_metadata="`+described+`"`) || strings.Contains(challenge, "error") {
		t.Errorf("the challenge is %s", challenge)
	}
	stack.Send(t, "GET", described, "").Want(200).Has("resource", f.server.ProxyURL, "authorization_servers.0", f.URL)
	stack.Send(t, "GET", described+"-unknown", "").Want(200)
	issuer := f.URL + "/.well-known/oauth-authorization-server"
	stack.Send(t, "GET", issuer, "").Want(200).
		Has("issuer", f.URL, "code_challenge_methods_supported", `["S256"]`, "authorization_response_iss_parameter_supported", "true")
	for _, address := range []string{described, issuer, f.URL + "/oauth/register", f.URL + "/oauth/token", f.URL + "/oauth/revoke"} {
		if stack.Send(t, http.MethodOptions, address, "", "Origin", "https://app.example.com").Want(204).Header.Get("Access-Control-Allow-Origin") != "*" {
			t.Errorf("%s has no CORS", address)
		}
	}
}
