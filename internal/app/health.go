package app

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/toolgate/toolgate/internal/config"
)

func healthy(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") }

// ready says whether the node should get traffic. A gateway stays ready while Postgres or Redis is
// down: every node shares that outage, and can still serve from its cache or say why it refuses.
func (a *App) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()
	switch {
	case a.stopping.Load():
		http.Error(w, "stopping", http.StatusServiceUnavailable)
	case a.Config.Role == config.RoleAPI && a.db.Ping(ctx) != nil:
		http.Error(w, "Postgres does not answer", http.StatusServiceUnavailable)
	default:
		healthy(w, r)
	}
}
