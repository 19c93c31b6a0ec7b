package devdb

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	embedded "github.com/fergusstrange/embedded-postgres/v2"
)

var quiet = slog.New(slog.DiscardHandler)

// installation makes a folder of programs that print a version and nothing more.
// Its callers do not run in parallel: a fork while a script is being written makes it "busy".
func installation(t *testing.T, version string, programs ...string) string {
	dir := t.TempDir()
	for _, name := range programs {
		if err := os.WriteFile(filepath.Join(dir, name), fmt.Appendf(nil, "#!/bin/sh\necho '%s (PostgreSQL) %s'\n", name, version), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestFirstSuitableInstallationWins(t *testing.T) {
	dirs := []string{
		installation(t, "17.2", "psql"), installation(t, "17.2", "postgres"), installation(t, "12.9", "postgres", "initdb"),
		installation(t, "16.4 (Homebrew)", "postgres", "initdb"), installation(t, "18beta1", "postgres", "initdb"),
	}
	f := finder{dirs: dirs, provider: embedded.DownloadProvider{CacheDir: t.TempDir(), Offline: true}, log: quiet}
	for major, want := range map[int]string{0: dirs[3], 16: dirs[3], 18: dirs[4]} {
		if got, err := f.find(t.Context(), major); got != want {
			t.Errorf("for version %d: got %s, %v; want %s", major, got, err, want)
		}
	}
	if _, err := f.find(t.Context(), 17); err == nil || !strings.Contains(err.Error(), "needs Postgres 17") {
		t.Errorf("got %v", err)
	}
}

func TestValkeyStandsInForRedis(t *testing.T) {
	empty, valkey := t.TempDir(), installation(t, "", "valkey-server")
	if got, err := findRedis([]string{empty, valkey}); got != filepath.Join(valkey, "valkey-server") {
		t.Errorf("got %s, %v", got, err)
	}
	if got, err := findRedis([]string{empty}); err == nil {
		t.Errorf("got %s", got)
	}
}

func TestSearchStartsOnPathAndEndsInConda(t *testing.T) {
	t.Parallel()
	env := map[string]string{"PATH": "/first:.::/second", "CONDA_PREFIX": "/env", "HOME": "/home/u"}
	dirs := searchPath(func(name string) string { return env[name] })
	if !slices.Equal(dirs[:2], []string{"/first", "/second"}) {
		t.Errorf("it starts with %q", dirs[:2])
	}
	active, base := slices.Index(dirs, "/env/bin"), slices.Index(dirs, "/home/u/miniforge3/bin")
	if active < 0 || base < active {
		t.Errorf("conda's places are out of order in %q", dirs)
	}
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	for _, dir := range debian {
		if i := slices.Index(dirs, dir); i < 2 || i > active {
			t.Errorf("%s is out of place in %q", dir, dirs)
		}
	}
}

func TestFailedDownloadSaysWhatToInstall(t *testing.T) {
	t.Parallel()
	corrupt := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "not Postgres") }))
	defer corrupt.Close()
	dead := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer dead.Close()
	for mirror, cause := range map[string]string{corrupt.URL: "SHA-256 mismatch", dead.URL: dead.URL} {
		cache := t.TempDir()
		_, err := finder{provider: embedded.DownloadProvider{CacheDir: cache, BaseURL: mirror}, log: quiet}.find(t.Context(), 0)
		if text := fmt.Sprint(err); !strings.Contains(text, cause) || !strings.Contains(text, "apt install postgresql") || strings.Contains(text, "\n") {
			t.Errorf("got %q, want one line with the remedy and %q", text, cause)
		}
		if left, _ := os.ReadDir(cache); len(left) != 1 || filepath.Ext(left[0].Name()) != ".lock" {
			t.Errorf("the cache holds %v", left)
		}
	}
}
