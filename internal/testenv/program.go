package testenv

import (
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Node22 returns the path of a Node.js of version 22 or later.
func Node22(t testing.TB) string {
	t.Helper()
	find := exec.CommandContext(t.Context(), filepath.Join(Root(t), "scripts", "node22"))
	find.Stderr = t.Output()
	return strings.TrimSpace(string(must(t, find.Output)))
}

// InstallPackages installs the npm packages that dir's lock file names.
func InstallPackages(t testing.TB, dir string) {
	t.Helper()
	if err := installPackages(dir); err != nil {
		t.Fatal(err)
	}
}

// FreeAddress returns a loopback address for a program that cannot be handed a listener.
func FreeAddress(t testing.TB) string {
	t.Helper()
	listener := must(t, func() (net.Listener, error) { return net.Listen("tcp", "127.0.0.1:0") })
	defer listener.Close()
	return listener.Addr().String()
}
