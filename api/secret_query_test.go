package api_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/toolgate/toolgate/internal/testenv/stack"
)

func TestAKeyInAURLStaysOutOfTheChangeLogAndTheExport(t *testing.T) {
	t.Parallel()
	team, upstream := stack.Start(t).SignUp(), stack.NewUpstream(t, "read")
	server := team.Register(upstream.URL + "?key=hunter2hunter2")
	server.Patch(stack.Fields{"name": "Renamed"})
	team.Create("/webhooks", stack.Fields{"url": upstream.URL + "/hunter2hunter2"})
	for _, reply := range []stack.Reply{team.Get("/export").Has("webhooks.#", "1"), team.Member("viewer").Get("/changes").Says("Renamed")} {
		if strings.Contains(reply.Body, "hunter2") {
			t.Errorf("the key is in: %s", reply.Body)
		}
	}
	server.Do(http.MethodGet, "", nil).Says("hunter2")
}
