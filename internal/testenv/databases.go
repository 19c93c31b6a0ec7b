package testenv

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/toolgate/toolgate/internal/devdb"
)

var postgres = sync.OnceValues(func() (*devdb.Postgres, error) {
	dir, err := scratch()
	if err != nil {
		return nil, err
	}
	folder, err := devdb.Open(dir)
	if err != nil {
		return nil, err
	}
	return folder.StartPostgres(context.Background(), slog.Default(),
		"fsync=off", "synchronous_commit=off", "full_page_writes=off", "max_connections=500")
})

var databases atomic.Int64

// Postgres returns the URL of a new, empty database. Its owner is a plain
// login role: no superuser, and unable to create roles.
func Postgres(t testing.TB) string {
	t.Helper()
	server := must(t, postgres)
	name := fmt.Sprintf("test_%d", databases.Add(1))
	url, err := server.Database(t.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := server.Drop(context.Background(), name); err != nil {
			t.Errorf("drop the test's database: %v", err)
		}
	})
	return url
}

// Redis returns the URL of a new, empty server that only this test uses.
func Redis(t testing.TB) string {
	t.Helper()
	folder, err := devdb.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { folder.Close() })
	server, err := folder.StartRedis(t.Context(), "appendonly no")
	if err != nil {
		t.Fatalf("start Redis (`make test` installs it): %v", err)
	}
	t.Cleanup(func() {
		if err := server.Stop(); err != nil {
			t.Error(err)
		}
	})
	return server.URL
}
