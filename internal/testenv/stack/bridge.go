package stack

import (
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/toolgate/toolgate/internal/testenv"
)

// Bridged is a server that is reached through a bridge.
type Bridged struct {
	Server
	BridgeURL, BridgeToken string
}

// RegisterBridged adds a server whose bridge has yet to connect.
func (team Team) RegisterBridged(more ...Fields) Bridged {
	team.t.Helper()
	resource, reply := team.Create("/servers", Fields{"name": unique("server"), "bridge": true}, more...)
	server := Server{Resource: resource, Slug: reply.Text("slug"), ProxyURL: reply.Text("proxy_url")}
	return Bridged{Server: server, BridgeURL: reply.Text("bridge_url"), BridgeToken: reply.Text("bridge_token")}
}

// At is the bridge URL on the node or balancer at base.
func (b Bridged) At(base string) string {
	_, slugs, _ := strings.Cut(b.BridgeURL, "/bridge/")
	return base + "/bridge/" + slugs
}

// Await waits until the server has this status.
func (b Bridged) Await(t testing.TB, status string) {
	t.Helper()
	testenv.Eventually(t, "the status "+status, func() bool { return b.Do(http.MethodGet, "", nil).Text("status") == status })
}

// Run runs the program's bridge to a node, with a server on stdio, and waits for its catalogue.
func (b Bridged) Run(t testing.TB, node string, command ...string) {
	bridge := exec.CommandContext(t.Context(), testenv.Binary(t), append([]string{"bridge", "--connect", b.At(node), "--"}, command...)...)
	bridge.Env, bridge.Stderr = append(os.Environ(), "TOOLGATE_BRIDGE_TOKEN="+b.BridgeToken), t.Output()
	bridge.Cancel = func() error { return bridge.Process.Signal(os.Interrupt) }
	check(t, bridge.Start())
	t.Cleanup(func() { _ = bridge.Wait() })
	b.Await(t, "ok")
}
