package api_test

import (
	"testing"

	"github.com/toolgate/toolgate/internal/testenv/stack"
)

func TestPreviewAndApplyARule(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	server := s.SignUp().Register(stack.NewUpstream(t, "stop_training", "get_*", "..").URL)
	saved := server.Policy(`{"version": "1", "default": "deny"}`)
	const rule = "/tools/stop_training/rule"

	preview := server.Get(rule+"?policy_id="+saved.ID).Has("changed", "true", "version", "1", "loosens.#", "1").Says("10 calls a minute per grant")
	seen := stack.Fields{"policy_id": saved.ID, "digest": preview.Text("digest")}
	server.Expect(412, "POST "+rule, seen, "If-Match", `"7"`)
	server.Expect(412, "POST "+rule, stack.Fields{"policy_id": saved.ID, "digest": "another"})
	server.Expect(200, "POST "+rule, seen, "If-Match", `"1"`).Has("policy.version", "2", "policy.document", server.Get("/tools/stop_training").Text("policy"))
	server.Expect(200, "POST "+rule, stack.Fields{"policy_id": saved.ID}).Has("changed", "false", "policy.version", "2")

	server.Expect(422, "POST "+rule, `{}`).Says("name is missing")
	server.Expect(200, "POST /tools/%2E%2E/rule", `{"name": "Dots"}`).Has("policy.name", "Dots").Says(`"..":`)
	server.Expect(422, "GET /tools/get_*/rule", "").Says("cannot name this tool exactly")

	s.API("").Get("/attacks").Has("items.#", "10")
	s.API("").Get("/attacks/argument_injection").Says("No pattern makes SQL or a shell safe")
	s.API("").Expect(404, "GET /attacks/none", "")
}
