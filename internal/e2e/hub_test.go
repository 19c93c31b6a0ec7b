package e2e

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate/toolgate/internal/testenv"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

func TestTheOfficialClientsReachEveryKindOfServerAtOneURLWhileANodeIsReplaced(t *testing.T) {
	t.Parallel()
	s := stack.StartOneURL(t)
	team, servers, replaceNode, agent := s.Team, s.Servers, s.ReplaceNode, s.Team.AtHub(s.AgentID)

	sampled := &sdk.ClientOptions{CreateMessageHandler: func(context.Context, *sdk.CreateMessageRequest) (*sdk.CreateMessageResult, error) { //nolint:staticcheck // servers still ask
		return &sdk.CreateMessageResult{Role: "assistant", Model: "test", Content: &sdk.TextContent{Text: "a sample"}}, nil //nolint:staticcheck // likewise
	}}
	clients := []*sdk.ClientSession{agent.ConnectAs("2025-11-25", sampled), agent.ConnectAs("2026-07-28", nil)}
	for _, message := range []string{"before", "after"} {
		for _, client := range clients {
			for _, server := range servers {
				if text, _ := callText(t, client, server.Tool("echo"), map[string]any{"message": message}); text != "Echo: "+message {
					t.Errorf("%s answered %q", server.Slug, text)
				}
			}
		}
		if message == "before" {
			replaceNode()
		}
	}
	if text, _ := callText(t, clients[0], servers[1].Tool("trigger-sampling-request"), map[string]any{"prompt": "hello"}); !strings.Contains(text, "a sample") {
		t.Errorf("sampling gave %q", text)
	}

	midway := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { replaceNode() }))
	t.Cleanup(midway.Close)
	script := exec.CommandContext(t.Context(), "node", filepath.Join(testenv.Root(t), "internal", "testenv", "sdk-client.mjs"), agent.URL, agent.Token)
	script.Env = append(os.Environ(), "MIDWAY="+midway.URL)
	if out, err := script.CombinedOutput(); err != nil || !strings.Contains(string(out), strings.Repeat("Echo: one\n", 3)+strings.Repeat("Echo: two\n", 3)) {
		t.Errorf("the TypeScript client: %v\n%s", err, out)
	}
	team.Decisions("tool=echo&outcome=ok", 18)
}
