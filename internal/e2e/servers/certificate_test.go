package servers

import (
	"encoding/pem"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/toolgate/toolgate/internal/testenv/stack"
)

func TestAServersOwnAuthority(t *testing.T) {
	t.Parallel()
	private := httptest.NewTLSServer(stack.NewUpstream(t, "list_jobs"))
	t.Cleanup(private.Close)
	clean := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: private.Certificate().Raw}))
	team := stack.Start(t).SignUp()
	server := team.Register(private.URL)
	server.Get("").Says("not trusted")
	for _, pasted := range []string{
		clean, "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", " "),
		"subject=Acme\n  " + strings.ReplaceAll(clean, "\n", "\n  "),
	} {
		server.Patch(stack.Fields{"ca_certificate": pasted}).Has("ca_certificate", clean, "status", "ok")
	}
	for pasted, cause := range map[string]string{
		"ca.pem": "must be PEM", clean + clean[:200]: "must be PEM", clean[:100] + clean[108:]: "damaged", clean + "-----BEGIN PRIVATE KEY-----": "private key",
	} {
		server.Expect(422, "PATCH ", stack.Fields{"ca_certificate": pasted}).Says(cause)
	}
	agent := server.Agent(stack.AllowAll)
	agent.Call("list_jobs", "").Decided("allowed")
	team.Register(private.URL).Get("").Says("not trusted")
	server.Patch(stack.Fields{"ca_certificate": ""}).Has("status", "error")
	agent.Call("list_jobs", "").Says("not trusted")
}
