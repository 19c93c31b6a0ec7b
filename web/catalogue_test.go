package web_test

import (
	"fmt"
	"testing"

	"github.com/toolgate/toolgate/internal/testenv/browser"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

// `make screenshot` takes the README's picture from this test.
func TestTheCataloguePutsTheRiskiestFirst(t *testing.T) {
	t.Parallel()
	var tools []string
	for name, description := range map[string]string{
		"list_jobs":         "Lists training jobs and their status.",
		"start_training":    "Starts a training job on the GPU cluster.",
		"stop_training":     "Stops a running training job.",
		"update_job_labels": "Changes the labels of a job.",
		"delete_dataset":    "Permanently deletes a dataset and all its versions.",
		"purchase_credits":  "Buys GPU credits with the card on file.",
	} {
		tools = append(tools, fmt.Sprintf(`{"name":%q,"description":%q,"inputSchema":{"type":"object"}}`, name, description))
	}
	s, b := stack.Start(t), browser.Open(t)
	acme := s.Tenant("Acme")
	server := acme.Register(stack.NewUpstream(t, tools...).URL, stack.Fields{"name": "Training cluster"})
	b.SignIn(s.URL, acme.Email, stack.Password, "/orgs/"+acme.Slug+"/servers/"+server.Slug)
	if first, last := b.Text("tbody a"), b.Text("tbody tr:last-child a"); first != "delete_dataset" || last != "list_jobs" {
		t.Errorf("the tools run from %q to %q", first, last)
	}
	b.Review("readme")
}
