package web_test

import (
	"net/http"
	"testing"

	"github.com/toolgate/toolgate/internal/testenv/stack"
)

func TestTheRecordPagesShowWhatHappened(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	tenant := s.Tenant("Acme")
	open := func(method, path, form string) stack.Reply {
		return stack.Send(t, method, s.URL+"/orgs/"+tenant.Slug+path, form,
			"Cookie", "toolgate_session="+tenant.Token, "Content-Type", "application/x-www-form-urlencoded").Want(http.StatusOK)
	}
	open(http.MethodGet, "/changes", "").Says("server.create", "Acme jobs")
	open(http.MethodGet, "/decisions/usage", "").Says("Acme_tool")
	open(http.MethodGet, "/decisions/export", "").Says("Acme_tool,deny")
	open(http.MethodPost, "/webhooks", "name=Alerts&events=limit.reached&url="+tenant.Upstream.URL).Says("whsec_")
	open(http.MethodGet, "/webhooks", "").Says("Alerts")
	open(http.MethodGet, "/webhooks/"+tenant.Get("/webhooks").Text("items.0.id"), "").Says("Nothing sent yet").Omits("whsec_")
}
