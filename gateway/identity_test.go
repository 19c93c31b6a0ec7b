package gateway_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/tidwall/gjson"

	"github.com/toolgate/toolgate/internal/bridge"
	"github.com/toolgate/toolgate/internal/testenv/stack"
	"github.com/toolgate/toolgate/internal/tunnel"
)

// verifyingServer serves only those whom a stock library finds to be of one organisation. Its tool gives their claims.
func verifyingServer(t *testing.T, issuer string) (*stack.Upstream, string) {
	var keys jose.JSONWebKeySet
	if err := json.Unmarshal([]byte(stack.Send(t, http.MethodGet, issuer+"/jwks.json", "").Want(http.StatusOK).Body), &keys); err != nil {
		t.Fatal(err)
	}
	behind := stack.NewUpstream(t, "whoami")
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var claims jwt.Claims
		token, err := jwt.ParseSigned(r.Header.Get("Toolgate-Identity"), []jose.SignatureAlgorithm{jose.ES256})
		if err == nil {
			err = token.Claims(keys, &claims)
		}
		if err == nil {
			err = claims.ValidateWithLeeway(jwt.Expected{Issuer: issuer, AnyAudience: jwt.Audience{"http://" + r.Host + "/mcp"}}, 0)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusForbidden)
			return
		}
		behind.ServeHTTP(w, r)
	}))
	t.Cleanup(func() { front.CloseClientConnections(); front.Close() })
	return behind, front.URL + "/mcp"
}

// lastIdentity calls as an agent, and returns the token that the server got, with its claims.
func lastIdentity(t *testing.T, server *stack.Upstream, agent stack.Agent) (string, gjson.Result) {
	t.Helper()
	agent.Call("whoami", "").Decided("allowed").Has("result.content.0.text", "done")
	calls := server.Seen("tools/call")
	token := calls[len(calls)-1].Header.Get("Toolgate-Identity")
	return token, claimsOf(t, token)
}

func claimsOf(t *testing.T, token string) gjson.Result {
	t.Helper()
	claims, err := base64.RawURLEncoding.DecodeString(strings.Split(token, ".")[1])
	if err != nil {
		t.Fatal(err)
	}
	return gjson.ParseBytes(claims)
}

func TestAServerAcceptsOnlyItsOwnOrganisationsIdentities(t *testing.T) {
	s := newScene(t)
	behind, url := verifyingServer(t, s.URL+"/api/v1/orgs/"+s.team.ID)
	server := s.team.Register(url+"?key=hush-hush", stack.Fields{"pass_headers": []string{"Toolgate-Identity", "toolgate_identity"}})
	server.Get("").Has("status", "error")
	server.Patch(stack.Fields{"send_identity": true}).Has("status", "ok")
	if own := claimsOf(t, behind.Seen("tools/list")[0].Header.Get("Toolgate-Identity")); own.Get("sub").Str != "toolgate" || own.Get("agent").Exists() {
		t.Errorf("the sync was made as %s", own)
	}
	server.Open(stack.Fields{"policy_id": server.Policy(stack.AllowAll).ID})
	ann := s.team.MemberIn()
	agent := ann.Connect(server).Initialize()

	first, claims := lastIdentity(t, behind, agent.With("Toolgate-Identity", "mine", "Toolgate_identity", "mine"))
	if claims.Get("sub").Str != ann.UserID || !strings.Contains(claims.Get("email").Str, "@") || !claims.Get("email_verified").IsBool() ||
		claims.Get("groups").Raw != "[]" || claims.Get("exp").Int()-claims.Get("iat").Int() != 300 {
		t.Errorf("she called as %s", claims)
	}
	if header := behind.Seen("tools/call")[0].Header; strings.Contains(fmt.Sprint(header), "mine") {
		t.Errorf("the server got %v", header)
	}
	staff := s.team.Group("Staff")
	if again, _ := lastIdentity(t, behind, agent); again != first {
		t.Error("an unrelated change made a new token")
	}
	staff.Expect(http.StatusNoContent, "PUT /members/"+ann.UserID, nil)
	if _, now := lastIdentity(t, behind, agent); now.Get("groups").Raw != `["staff"]` {
		t.Errorf("in a group she called as %s", now)
	}

	borrowed := agent
	borrowed.Token = agent.Grant.As(s.team).Expect(http.StatusOK, "POST /rotate", stack.Fields{"overlap_seconds": 60}).Text("token")
	if _, got := lastIdentity(t, behind, borrowed); got.Get("sub").Str != claims.Get("agent").Str || got.Get("email").Exists() || got.Get("groups").Exists() {
		t.Errorf("a token that an admin obtained called as %s", got)
	}

	behind.Handle("tools/call", func(w http.ResponseWriter, r stack.Received) {
		w.Header().Set("Toolgate-Identity", r.Header.Get("Toolgate-Identity"))
		r.Answer(w, `{"isError":true,"content":[{"type":"text","text":"Not for `+r.Header.Get("Toolgate-Identity")+`, sorry"}]}`)
	})
	if echo := agent.Call("whoami", "").Has("result.content.0.text", "Not for [concealed], sorry"); echo.Header.Get("Toolgate-Identity") != "" {
		t.Error("the client was sent the header")
	}
	server.Do(http.MethodPatch, "", stack.Fields{"headers": stack.Fields{"toolgate_identity": "x"}}).Want(http.StatusUnprocessableEntity).Says("send_identity")

	rival := s.SignUp()
	rival.Register(url, stack.Fields{"send_identity": true}).Agent(stack.AllowAll).Call("whoami", "").Says("403")
	keysOf := func(team stack.Team) stack.Reply { return s.API("").Get("/orgs/" + team.ID + "/jwks.json") }
	if ours := keysOf(s.team); ours.Text("keys.0.x") == keysOf(rival).Text("keys.0.x") || ours.Header.Get("Cache-Control") != "public, max-age=300" {
		t.Errorf("the keys are %s, with %v", ours.Body, ours.Header)
	}
	s.API("").Expect(http.StatusNotFound, "GET /orgs/"+ann.UserID+"/jwks.json", nil)
}

func TestABridgePassesTheIdentityOn(t *testing.T) {
	s := newScene(t)
	behind, server, log := stack.NewUpstream(t, "whoami"), s.team.RegisterBridged(), slog.New(slog.DiscardHandler)
	source, err := bridge.New(bridge.Options{URL: behind.URL, Log: log})
	if err != nil {
		t.Fatal(err)
	}
	var connected sync.WaitGroup
	connected.Go(func() { _ = tunnel.Connect(t.Context(), server.BridgeURL, server.BridgeToken, source, log) })
	t.Cleanup(func() { connected.Wait(); source.Close() })
	server.Await(t, "ok")
	server.Patch(stack.Fields{"send_identity": true})
	if _, claims := lastIdentity(t, behind, server.Agent(stack.AllowAll)); claims.Get("aud").Str != claims.Get("iss").Str+"/servers/"+server.ID {
		t.Errorf("the server was called as %s", claims)
	}
}
