package textdiff

import "testing"

func TestUnified(t *testing.T) {
	t.Parallel()
	const want = "--- old\n+++ new\n@@ -1,2 +1,2 @@\n default: deny\n-max: 10\n+max: 20\n"
	if got := Unified("old", "new", "default: deny\nmax: 10\n", "default: deny\nmax: 20\n"); got != want {
		t.Errorf("got %q", got)
	}
	if got := Unified("old", "new", "same\n", "same\n"); got != "" {
		t.Errorf("equal texts gave %q", got)
	}
}
