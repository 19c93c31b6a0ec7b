package cli_test

import (
	"strings"
	"testing"

	"github.com/toolgate/toolgate/internal/cli"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

func TestScanURL(t *testing.T) {
	t.Parallel()
	server := stack.NewUpstream(t, "delete_page")
	var out strings.Builder
	status := cli.Run(t.Context(), []string{"scan", server.URL, "--header", "X-Key: a, b"}, nil, &out, &out)
	if status != 0 || !strings.Contains(out.String(), "destructive") {
		t.Fatalf("status %d: %s", status, &out)
	}
	if got := server.Seen("tools/list")[0].Header.Get("X-Key"); got != "a, b" || server.Calls() != 0 {
		t.Errorf("the header was %q, after %d calls", got, server.Calls())
	}
}
