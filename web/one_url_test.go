package web_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/toolgate/toolgate/internal/testenv/browser"
	"github.com/toolgate/toolgate/internal/testenv/stack"
)

func TestConnectingThroughOneURL(t *testing.T) {
	t.Parallel()
	s := stack.Start(t)
	acme := s.Tenant("Acme")
	acme.Server.Open(stack.Fields{"policy_id": acme.Policy.ID})
	client, tool := s.HubClient(acme.Team), acme.Server.Tool("list_jobs")
	b := browser.Open(t)
	b.SignIn(s.URL, acme.Email, stack.Password, acme.Path("/orgs/{org}/connect-agent"))
	b.Expect("1 server now: Acme jobs")
	if setup := b.Text(`[data-label="For Cursor"]`); !strings.Contains(setup, client.Resource+`"`) || strings.Contains(setup, "Authorization") {
		t.Errorf("the setup for signing in is %s", setup)
	}
	b.Review("one-url")
	if !browser.Run(b, "measuring the sidebar", chromedp.Evaluate[bool](`(nav => nav.scrollHeight <= nav.clientHeight)(document.querySelector(".sidebar nav"))`)) {
		t.Error("the sidebar hides entries at a height of 800 px")
	}

	b.Follow("Get a token")
	agent := acme.Agent
	agent.URL, agent.Token = b.Text(`[data-label="URL"]`), b.Text(`[data-label="Token"]`)
	agent.Call(tool, "").Decided("allowed")
	b.Review("one-url-token")
	b.Follow("Go to the agent")
	b.Follow("Acme jobs")
	b.Expect("This grant has no token of its own")
	b.Follow("My client")
	b.Fill("tool_mode", "search")
	b.Fill("follows_openings", "false")
	b.Follow("Save changes")
	acme.Get("/agents").Has("items.1.tool_mode", "search", "items.1.follows_openings", "false", "items.1.grant_count", "1")
	b.Click("Revoke the token")
	b.Follow("Revoke the token")
	b.Expect("This agent has no token of its own")
	agent.Request("ping", "").Want(401)

	callback := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.FormValue("code")) }))
	t.Cleanup(callback.Close)
	client.ID = s.RegisterClient(stack.Fields{"client_name": "Editor", "redirect_uris": []string{callback.URL}, "token_endpoint_auth_method": "none"}).Text("client_id")
	b.Visit(client.ConsentURL("redirect_uri", callback.URL))
	b.Expect("Editor asks to use your servers in Acme")
	b.Review("one-url-consent")
	b.Follow("Allow")
	signedIn := client.Holding(client.Redeem(b.Text("pre"), "redirect_uri", callback.URL))
	signedIn.Call(tool, "").Decided("allowed")

	b.Visit(s.URL + acme.Path("/orgs/{org}/tokens"))
	b.Follow("Editor")
	b.Expect("By following the openings")
	b.Review("one-url-agent")
	b.Click("Disconnect")
	b.Follow("Disconnect")
	signedIn.Call(tool, "").Want(401)

	ann := acme.MemberIn()
	laptop, _ := ann.Create("/agents", stack.Fields{"name": "Laptop"})
	issue, warning := s.URL+"/orgs/acme/agents/"+laptop.ID+"/token", "does not use the accounts"
	acme.Browse("POST", issue, "overlap=0s").Want(200).Says(warning)
	ann.Browse("POST", issue, "overlap=1h").Want(200).Omits(warning)
}
