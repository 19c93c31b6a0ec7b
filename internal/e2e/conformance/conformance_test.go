// Package conformance runs the MCP project's conformance suite through the gateway.
package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/toolgate/toolgate/internal/testenv"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

func TestEveryCheckThatPassesDirectlyPassesThroughTheGateway(t *testing.T) {
	testenv.InstallPackages(t, ".")
	program := filepath.Join(t.TempDir(), "everything-server")
	build := exec.Command("go", "build", "-o", program, "github.com/modelcontextprotocol/go-sdk/conformance/everything-server")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for revision, fewest := range map[string]int{"2025-11-25": 82, "2026-07-28": 165} {
		t.Run(revision, func(t *testing.T) {
			// The suite changes the server's tools, so each run gets its own.
			direct := runSuite(t, startServer(t, program, revision), revision)
			server := stack.Start(t).SignUp().Register(startServer(t, program, revision), stack.Fields{"on_change": "accept"})
			proxied := runSuite(t, withToken(t, server.Agent(stack.AllowAll)), revision)

			total := 0
			for name, checks := range direct {
				total += checks.passed
				if got := proxied[name]; got.passed < checks.passed {
					t.Errorf("%s: %d of %d pass through the gateway. %s", name, got.passed, checks.passed, got.complaint)
				}
			}
			if t.Logf("%d checks pass directly", total); total < fewest {
				t.Errorf("only %d checks pass directly, want %d", total, fewest)
			}
		})
	}
}

func startServer(t *testing.T, program, revision string) string {
	address := testenv.FreeAddress(t)
	server := exec.CommandContext(t.Context(), program, "-http", address, fmt.Sprint("-stateless=", revision >= "2026"))
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	testenv.Eventually(t, "the server to listen", func() bool {
		_, err := stack.Try(t, http.MethodDelete, "http://"+address, "")
		return err == nil
	})
	return "http://" + address + "/mcp"
}

// withToken returns the address of a shim that adds the agent's token, which the suite cannot send.
func withToken(t *testing.T, agent stack.Agent) string {
	target, err := url.Parse(agent.URL)
	if err != nil {
		t.Fatal(err)
	}
	shim := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL, r.Out.Host = target, r.In.Host
			// net/http closes a request's body once its reply begins, which would cut a quick stream.
			if body, _ := io.ReadAll(r.In.Body); len(body) > 0 {
				r.Out.Body = io.NopCloser(bytes.NewReader(body))
			}
			r.Out.Header.Set("Authorization", "Bearer "+agent.Token)
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	})
	t.Cleanup(shim.Close)
	return shim.URL + "/mcp"
}

type tally struct {
	passed    int
	complaint string
}

var timestamp = regexp.MustCompile(`-\d{4}-\d\d-\d\dT.*`)

// runSuite returns the results by scenario and check.
func runSuite(t *testing.T, serverURL, revision string) map[string]tally {
	dir := t.TempDir()
	suite := exec.CommandContext(t.Context(), testenv.Node22(t), "node_modules/@modelcontextprotocol/conformance/dist/index.js",
		"server", "--url", serverURL, "--requirements", revision, "--output-dir", dir)
	out, _ := suite.CombinedOutput() // it fails on the checks that the server itself fails
	files, _ := filepath.Glob(filepath.Join(dir, "*", "checks.json"))
	if len(files) == 0 {
		t.Fatalf("the suite left no results:\n%s", out)
	}
	results := map[string]tally{}
	for _, file := range files {
		var checks []struct{ ID, Status, ErrorMessage string }
		if text, err := os.ReadFile(file); err != nil || json.Unmarshal(text, &checks) != nil {
			t.Fatalf("%s cannot be read: %v", file, err)
		}
		for _, check := range checks {
			name := timestamp.ReplaceAllString(filepath.Base(filepath.Dir(file)), "") + "/" + check.ID
			result := results[name]
			if check.Status == "SUCCESS" {
				result.passed++
			}
			result.complaint += check.ErrorMessage
			results[name] = result
		}
	}
	return results
}
