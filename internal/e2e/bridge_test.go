package e2e

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/toolgate/toolgate/internal/testenv"
	"github.com/toolgate/toolgate/internal/testenv/stack"
	"github.com/toolgate/toolgate/internal/tunnel"
)

func TestAFileServerBehindABridgeIsConfinedFromAnyNode(t *testing.T) {
	t.Parallel()
	packages, dir := filepath.Join(testenv.Root(t), "internal", "testenv"), t.TempDir()
	testenv.InstallPackages(t, packages)
	for _, folder := range []string{"public", "private"} {
		if os.Mkdir(filepath.Join(dir, folder), 0o700) != nil || os.WriteFile(filepath.Join(dir, folder, "a.txt"), []byte(folder+" text"), 0o600) != nil {
			t.Fatal("the files could not be made")
		}
	}
	s := stack.Start(t)
	team := s.SignUp()
	server := team.RegisterBridged()
	server.Run(t, s.AddGateway().URL, "node", filepath.Join(packages, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js"), dir)

	session := server.Agent(fmt.Sprintf(`{"version":"1","default":"deny","tools":{"read_text_file":
		{"require":[{"path":"args.path","op":"within","value":[%q]}]}}}`, dir+"/public")).Connect(nil)
	for path, want := range map[string]string{"/public/a.txt": "public text", "/private/a.txt": "Policy violation", "/public/../private/a.txt": "Policy violation"} {
		if text, _ := callText(t, session, "read_text_file", map[string]any{"path": dir + path}); !strings.HasPrefix(text, want) {
			t.Errorf("%s gave %q", path, text)
		}
	}
	team.Decisions("", 3)
}

// connect runs a bridge in front of source, and returns where its end is reported.
func connect(t *testing.T, url, token string, source http.Handler) <-chan error {
	ctx, cancel := context.WithCancel(context.Background())
	ended, done := make(chan error, 1), make(chan struct{})
	go func() {
		defer close(done)
		ended <- tunnel.Connect(ctx, url, token, source, slog.New(slog.NewTextHandler(t.Output(), nil)))
	}()
	t.Cleanup(func() { cancel(); <-done })
	return ended
}

// heldBridge is a bridge whose connection is on a node in its own process, with a call in flight
// through another node until release is closed.
type heldBridge struct {
	holder   *stack.Process
	upstream *stack.Upstream
	agent    stack.Agent
	release  chan struct{}
	slow     chan stack.Reply
}

func holdBridge(t *testing.T) heldBridge {
	s := stack.Start(t)
	h := heldBridge{holder: s.AddProcess("gateway"), upstream: stack.NewUpstream(t, "run"), release: make(chan struct{}), slow: make(chan stack.Reply, 1)}
	h.upstream.Handle("tools/call", func(w http.ResponseWriter, r stack.Received) {
		if r.Get("params.arguments.slow").Bool() {
			select {
			case <-h.release:
			case <-r.Context().Done():
			}
		}
		r.Answer(w, `{"content":[]}`)
	})
	server := s.SignUp().RegisterBridged()
	connect(t, server.At(stack.Alternate(t, h.holder.URL, s.URL).URL), server.BridgeToken, h.upstream)
	server.Await(t, "ok")
	h.agent = server.Agent(stack.AllowAll)
	go func() { h.slow <- h.agent.Call("run", `{"slow":true}`) }()
	testenv.Eventually(t, "the slow call to arrive", func() bool { return h.upstream.Calls() == 1 })
	return h
}

func TestABridgeOutlivesTheNodeThatHeldIt(t *testing.T) {
	h := holdBridge(t)
	h.holder.Kill()
	killed := time.Now()
	(<-h.slow).Has("error.code", "-31004")
	testenv.Eventually(t, "service to be back", func() bool { return h.agent.Call("run", "").Code() == "allowed" })
	if outage := time.Since(killed); outage > 5*time.Second || h.upstream.Calls() != 2 {
		t.Errorf("after %s the server has seen %d calls, want 2 within 5 s", outage, h.upstream.Calls())
	}
}

func TestABridgeMovesBeforeADrainingNodeLetsGo(t *testing.T) {
	h := holdBridge(t)
	exit := make(chan int, 1)
	go func() { exit <- h.holder.Terminate() }()
	testenv.Eventually(t, "the node to stop listening", func() bool {
		h.agent.Call("run", "").Decided("allowed")
		_, err := stack.Try(t, http.MethodGet, h.holder.URL+"/healthz", "")
		return err != nil
	})
	h.agent.Call("run", "").Decided("allowed")
	close(h.release)
	(<-h.slow).Decided("allowed")
	if status := <-exit; status != 0 {
		t.Errorf("the node exited with %d", status)
	}
}

func TestABridgeTokenServesOneServerUntilItIsRotated(t *testing.T) {
	t.Parallel()
	s, upstream := stack.Start(t), stack.NewUpstream(t, "run")
	team := s.SignUp()
	server := team.RegisterBridged()
	agent := server.Agent(`{"version":"1","default":"allow","all_tools":{"limits":[{"counter":"n","window":"day","max":1}]}}`)
	ends := func(ended <-chan error, cause string) {
		t.Helper()
		if err := <-ended; err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("the bridge ended with %v, want %q", err, cause)
		}
	}
	server.Get("").Has("status", "offline", "bridge_token", "")
	agent.Call("run", "").Says("bridge is offline")
	ends(connect(t, team.RegisterBridged().BridgeURL, server.BridgeToken, upstream), "refused")
	stack.Send(t, http.MethodGet, s.URL+tunnel.PeerPath, "", "Authorization", "Bearer "+team.Token).Want(http.StatusUnauthorized)

	first := connect(t, server.BridgeURL, server.BridgeToken, upstream)
	server.Await(t, "ok")
	second := connect(t, server.At(s.AddGateway().URL), server.BridgeToken, upstream)
	ends(first, "another bridge")
	agent.Call("run", "").Decided("allowed") // the call that found no bridge cost nothing

	rotated := server.Do(http.MethodPost, "/bridge-token", nil).Want(http.StatusOK).Text("bridge_token")
	ends(second, "refused")
	server.Await(t, "offline")
	connect(t, server.BridgeURL, rotated, upstream)
	server.Await(t, "ok")
}

func TestRegisteringAnOldServerPointsToTheBridge(t *testing.T) {
	t.Parallel()
	upstream := stack.NewUpstream(t)
	upstream.Handle("", func(w http.ResponseWriter, r stack.Received) { http.NotFound(w, r.Request) })
	upstream.Handle(http.MethodGet, func(w http.ResponseWriter, _ stack.Received) { stack.Stream(w, "event: endpoint\ndata: /message\n\n") })
	stack.Start(t).SignUp().Register(upstream.URL).Get("").Has("status", "error").Says("toolgate bridge --connect")
}
