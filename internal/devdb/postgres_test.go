package devdb

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

func open(t *testing.T, path string) *Folder {
	t.Helper()
	folder, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { folder.Close() })
	return folder
}

func TestFolderHasOneUserAtATime(t *testing.T) {
	t.Parallel()
	if _, err := Open(open(t, t.TempDir()).Path); err == nil || !strings.Contains(err.Error(), "another toolgate dev") {
		t.Errorf("got %v", err)
	}
}

func TestPostgresRecoversFromWhatAKilledRunLeaves(t *testing.T) {
	t.Parallel()
	folder := open(t, filepath.Join(t.TempDir(), "a folder"))
	startAndRun := func(statement string) *Postgres {
		t.Helper()
		server, err := folder.StartPostgres(t.Context(), quiet, "fsync=off")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = server.Stop() })
		url, err := server.Database(t.Context(), "kept")
		if err != nil {
			t.Fatal(err)
		}
		if _, err := pgx.Connect(t.Context(), postgresURL(server.address, "postgres", "wrong")); err == nil {
			t.Error("a wrong password was accepted")
		}
		conn, err := pgx.Connect(t.Context(), url)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close(t.Context())
		if _, err := conn.Exec(t.Context(), statement); err != nil {
			t.Fatal(err)
		}
		return server
	}

	orphan := startAndRun("CREATE TABLE notes ()")
	second := startAndRun("TABLE notes")
	<-orphan.child.exited

	// Now Postgres itself is killed, and its process id goes to another program.
	if err := second.child.cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	<-second.child.exited
	if err := os.WriteFile(filepath.Join(folder.Path, "postgres", "data", "postmaster.pid"), []byte(strconv.Itoa(os.Getpid())+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	startAndRun("TABLE notes")
}
