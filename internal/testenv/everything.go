package testenv

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// Everything returns the URL of the MCP project's reference server, on
// Streamable HTTP. The tests in one binary share it, each in its own sessions.
func Everything(t testing.TB) string { t.Helper(); return must(t, everything) }

// EverythingSSE is [Everything] on the HTTP+SSE transport.
func EverythingSSE(t testing.TB) string { t.Helper(); return must(t, everythingSSE) }

var (
	everything    = sync.OnceValues(func() (string, error) { return startEverything("streamableHttp", "/mcp") })
	everythingSSE = sync.OnceValues(func() (string, error) { return startEverything("sse", "/sse") })
)

// OIDCProvider returns the issuer of a real OpenID provider, whose client is "toolgate" with the secret "secret".
func OIDCProvider(t testing.TB, redirectURI string) string {
	t.Helper()
	return must(t, func() (string, error) { return startNodeServer("", "provider.mjs", redirectURI) })
}

func startEverything(transport, path string) (string, error) {
	return startNodeServer(path, "node_modules/@modelcontextprotocol/server-everything/dist/index.js", transport)
}

// startNodeServer returns the URL of path on a server that lives as long as the test binary.
func startNodeServer(path, script, argument string) (string, error) {
	top, err := root()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(top, "internal", "testenv")
	if err := installPackages(dir); err != nil {
		return "", err
	}
	cmd := exec.Command("node", "--require", "./loopback.cjs", script, argument)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH")} // one of its tools reports the environment
	output, err := cmd.StdoutPipe()
	if err != nil {
		return "", err
	}
	cmd.Stderr = cmd.Stdout
	if err := startTethered(cmd); err != nil {
		return "", fmt.Errorf("start Node.js (`make test` installs it): %w", err)
	}
	var said strings.Builder
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if port, ok := strings.CutPrefix(lines.Text(), "loopback port "); ok {
			go io.Copy(io.Discard, output) //nolint:errcheck // it only keeps the pipe from filling
			return "http://127.0.0.1:" + port + path, nil
		}
		said.WriteString(lines.Text() + "\n")
	}
	return "", fmt.Errorf("%s ended at once:\n%s", script, said.String())
}

// installPackages runs npm unless the installed packages came from the present lock file.
func installPackages(dir string) error {
	modules := filepath.Join(dir, "node_modules")
	// The lock is outside node_modules, which npm empties; test binaries run side by side.
	lock, err := lockedfile.Edit(filepath.Join(dir, ".install.lock"))
	if err != nil {
		return err
	}
	defer lock.Close()
	wanted, err := os.ReadFile(filepath.Join(dir, "package-lock.json"))
	if err != nil {
		return err
	}
	stamp := filepath.Join(modules, ".installed")
	if installed, _ := os.ReadFile(stamp); bytes.Equal(installed, wanted) {
		return nil
	}
	npm := exec.Command("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund")
	npm.Dir = dir
	if out, err := npm.CombinedOutput(); err != nil {
		return fmt.Errorf("npm ci in %s (`make test` installs npm): %w\n%s", dir, err, out)
	}
	return os.WriteFile(stamp, wanted, 0o644)
}
