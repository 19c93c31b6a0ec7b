//go:build unix

package main

import (
	"encoding/json"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/toolgate/toolgate/internal/testenv"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

const tokenPattern = `Bearer (\S+)'`

// curl runs the demo's command line as printed, and returns the reply.
func (p *devProcess) curl() string {
	p.t.Helper()
	out, err := exec.Command("sh", "-c", p.printed(`(curl .*)`)).CombinedOutput()
	if err != nil {
		p.t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

type withHeaders map[string]string

func (h withHeaders) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	for name, value := range h {
		r.Header.Set(name, value)
	}
	return http.DefaultTransport.RoundTrip(r)
}

func connectAsPrinted(t *testing.T, printed, name string) *mcp.ClientSession {
	t.Helper()
	var configuration struct {
		MCPServers map[string]struct {
			URL     string
			Headers withHeaders
		}
	}
	if err := json.Unmarshal([]byte(printed), &configuration); err != nil {
		t.Fatal(err)
	}
	server := configuration.MCPServers[name]
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(),
		&mcp.StreamableClientTransport{Endpoint: server.URL, HTTPClient: &http.Client{Transport: server.Headers}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return session
}

func TestDemoWorksAsPasted(t *testing.T) {
	t.Parallel()
	dev := startDev(t, "--demo", "--data", t.TempDir())
	for i := range 10 {
		if reply := dev.curl(); !strings.Contains(reply, `"status":"stopped"`) {
			t.Fatalf("call %d: %s", i+1, reply)
		}
	}
	if reply := dev.curl(); !strings.Contains(reply, "Policy violation") {
		t.Errorf("call 11: %s", reply)
	}

	session := connectAsPrinted(t, dev.printed(`(?s)\n(  \{\n.*\})`), "training-jobs")
	defer session.Close()
	for _, c := range []struct {
		tool, arguments string
		denied          bool
	}{
		{"list_jobs", `{}`, false}, {"start_training", `{"model": "m", "gpus": 1}`, false}, {"delete_job", `{"job_id": "job-1"}`, true},
	} {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: c.tool, Arguments: json.RawMessage(c.arguments)})
		if err != nil || result.IsError != c.denied {
			t.Errorf("%s: %+v, %v", c.tool, result, err)
		}
	}

	tryOneURL(t, dev)

	login, _ := json.Marshal(map[string]string{"email": dev.printed(`E-mail +(\S+)`), "password": dev.printed(`Password +(\S+)`)})
	reply, err := http.Post(dev.printed(`Dashboard +(\S+)`)+"/api/v1/auth/login", "application/json", strings.NewReader(string(login)))
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		t.Errorf("signing in: %s", reply.Status)
	}
	if dev.signal(syscall.SIGINT); strings.Contains(dev.read("stderr"), "auth/login") {
		t.Errorf("requests scroll the welcome away: %s", dev.read("stderr"))
	}
}

// tryOneURL follows the demo's steps at the organisation's URL.
func tryOneURL(t *testing.T, dev *devProcess) {
	listed, err := exec.Command("sh", "-c", dev.printed(`(curl .*tools/list.*)`)).CombinedOutput()
	if err != nil || !strings.Contains(string(listed), "training-jobs__list_jobs") || !strings.Contains(string(listed), "demo-billing__list_payments") {
		t.Errorf("the list: %s, %v", listed, err)
	}

	var refunded strings.Builder
	refund := exec.CommandContext(t.Context(), "sh", "-c", dev.printed(`(curl .*refund_payment.*)`))
	refund.Stdout = &refunded
	if err := refund.Start(); err != nil {
		t.Fatal(err)
	}
	api := dev.printed(`Dashboard +(\S+)`) + "/api/v1"
	token := stack.Send(t, "POST", api+"/auth/login", `{"email": "demo@example.com", "password": "`+dev.printed(`Password +(\S+)`)+`"}`).Want(200).Text("token")
	var held string
	testenv.Eventually(t, "the refund to be held", func() bool {
		held = stack.Send(t, "GET", api+"/orgs/demo/approvals?mine=true", "", "Authorization", "Bearer "+token).Want(200).Text("items.0.id")
		return held != ""
	})
	stack.Send(t, "POST", api+"/orgs/demo/approvals/"+held+"/approve", `{}`, "Authorization", "Bearer "+token).Want(200)
	if err := refund.Wait(); err != nil || !strings.Contains(refunded.String(), `"status":"refunded"`) {
		t.Errorf("the refund: %s, %v", &refunded, err)
	}

	session := connectAsPrinted(t, dev.printed(`(\{"mcpServers".*)`), "toolgate")
	defer session.Close()
	for _, tool := range []string{"training-jobs__list_jobs", "demo-billing__list_payments"} {
		if result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool}); err != nil || result.IsError {
			t.Errorf("%s: %+v, %v", tool, result, err)
		}
	}
}

func TestDemoOutlastsWhatIsTriedInTheDashboard(t *testing.T) {
	t.Parallel()
	args := []string{"--demo", "--data", t.TempDir(), "--database-url", testenv.Postgres(t), "--redis-url", testenv.Redis(t)}
	dev, token := startDev(t, args...), ""
	send := func(method, path, body string) stack.Reply {
		return stack.Send(t, method, dev.printed(`Dashboard +(\S+)`)+"/api/v1"+path, body, "Authorization", "Bearer "+token)
	}
	restart := func(after string) {
		dev.signal(syscall.SIGINT)
		if dev = startDev(t, args...); !strings.Contains(dev.curl(), `"status":"stopped"`) {
			t.Fatalf("after %s: %s", after, dev.curl())
		}
	}
	password := dev.printed(`Password +(\S+)`)
	token = send("POST", "/auth/login", `{"email": "demo@example.com", "password": "`+password+`"}`).Want(200).Text("token")
	token = send("POST", "/auth/password", `{"current_password": "`+password+`", "new_password": "one of my own"}`).Want(200).Text("token")
	const grants = "/orgs/demo/servers/training-jobs/grants"
	send("POST", grants+"/"+send("GET", grants, "").Text("items.0.id")+"/rotate", `{"overlap_seconds": 0}`).Want(200)
	restart("a new password and token")
	if strings.Contains(dev.read("stdout"), password) {
		t.Error("it prints a password that no longer works")
	}
	send("POST", "/auth/login", `{"email": "demo@example.com", "password": "one of my own"}`).Want(200)

	send("DELETE", "/orgs/demo", "").Want(204)
	restart("deleting the organisation")
}

func TestDevSurvivesCtrlCAndKill(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	dev := startDev(t, "--demo", "--data", data)
	const agentToken = `Bearer (\S+)'.*tools/list`
	token, calls := dev.printed(tokenPattern)+dev.printed(agentToken), 0
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		for range 5 {
			if calls++; !strings.Contains(dev.curl(), `"status":"stopped"`) {
				t.Fatalf("call %d failed: %s", calls, dev.read("stderr"))
			}
		}
		children := descendants(parents(t), strconv.Itoa(dev.cmd.Process.Pid))
		if len(children) < 2 {
			t.Fatalf("Postgres and Redis are not among its children: %v", children)
		}
		noneLeft := func() {
			running := parents(t)
			for _, pid := range children {
				if _, ok := running[pid]; ok {
					t.Errorf("process %s is left after %v", pid, sig)
				}
			}
		}

		dev.signal(sig)
		if sig == syscall.SIGINT {
			noneLeft()
			if !dev.cmd.ProcessState.Success() {
				t.Errorf("%v: %s", dev.cmd.ProcessState, dev.read("stderr"))
			}
		}
		dev = startDev(t, "--demo", "--data", data)
		noneLeft()
		if got := dev.printed(tokenPattern) + dev.printed(agentToken); got != token {
			t.Errorf("the token changed after %v", sig)
		}
	}
	if reply := dev.curl(); !strings.Contains(reply, "Policy violation") {
		t.Errorf("the count did not last: %s", reply)
	}
}

func TestDevUsesTheDatabasesItIsGiven(t *testing.T) {
	t.Parallel()
	dev := startDev(t, "--demo", "--data", t.TempDir(), "--database-url", testenv.Postgres(t), "--redis-url", testenv.Redis(t))
	if reply := dev.curl(); !strings.Contains(reply, `"status":"stopped"`) {
		t.Error(reply)
	}
	if children := descendants(parents(t), strconv.Itoa(dev.cmd.Process.Pid)); len(children) > 0 {
		t.Errorf("it started %v", children)
	}
}

func TestResetPasswordReachesDevAndLiftsTheLock(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	dev := startDev(t, "--demo", "--data", data)
	login := func(password string) stack.Reply {
		return stack.Send(t, "POST", dev.printed(`Dashboard +(\S+)`)+"/api/v1/auth/login", `{"email": "demo@example.com", "password": "`+password+`"}`)
	}
	reset := func() string {
		out, err := toolgate(t, "reset-password", "--data", data, "demo@example.com").Output()
		if err != nil {
			t.Fatal(err)
		}
		return strings.TrimSpace(string(out))
	}
	for range 10 {
		login("wrong").Want(401)
	}
	login(dev.printed(`Password +(\S+)`)).Want(429)
	login(reset()).Want(200)

	dev.signal(syscall.SIGINT)
	password := reset()
	dev = startDev(t, "--data", data)
	login(password).Want(200)
}
