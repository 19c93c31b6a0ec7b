package web

import (
	"crypto/rand"
	"net/http"
	"strings"
	"time"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/upstream/oauth"
	"github.com/toolgate/toolgate/store"
	"github.com/toolgate/toolgate/web/ui"
)

// browserCookie ties a sign-in at a server's authorisation server to the browser that left for it.
const browserCookie = "toolgate_connect"

var grantTypeOptions = []ui.Option{
	{Value: oauth.AuthorizationCode, Label: "Sign in with an account"},
	{Value: oauth.ClientCredentials, Label: "Client credentials, with no person"},
}

var clientAuthOptions = []ui.Option{
	{Value: "", Label: "As saved, or as the authorisation server says"},
	{Value: oauth.SecretInHeader, Label: "In a header (client_secret_basic)"},
	{Value: oauth.SecretInBody, Label: "In the body (client_secret_post)"},
}

func connectionSummary(server store.Server) string {
	if server.Personal() {
		return "A sign-in for the server itself only reads its tools. No call is made with it."
	}
	return "Toolgate can sign in to the server and keep its tokens fresh. Agents never see them."
}

func leaveSummary(server store.Server) string {
	if server.Personal() {
		return "The account that you choose only reads the server's tools."
	}
	return "Agents will act as the account that you choose, within their policies."
}

func connectPage(r *request) error { return r.render(connectView(r)) }

func (r *request) savedGrantType() string {
	if r.server.Connection == nil {
		return oauth.AuthorizationCode
	}
	return r.server.Connection.GrantType
}

func (r *request) expectedIssuer() string {
	if r.server.OAuthIssuer == "" && r.server.Connection != nil {
		return r.server.Connection.Issuer
	}
	return r.server.OAuthIssuer
}

func connectionInput(r *request) (control.ConnectionInput, error) {
	parameters, err := control.ParseConnectionParameters(r.PostFormValue("parameters"))
	return control.ConnectionInput{
		GrantType: r.PostFormValue("grant_type"), Issuer: r.PostFormValue("issuer"), Scopes: strings.Fields(r.PostFormValue("scopes")),
		ClientID: r.PostFormValue("client_id"), ClientSecret: r.PostFormValue("client_secret"), ClientAuthMethod: r.PostFormValue("client_auth_method"),
		Parameters: parameters, Register: r.PostFormValue("register") != "",
	}, err
}

func connectServer(r *request) error {
	in, err := connectionInput(r)
	if err != nil {
		return err
	}
	start, err := r.org.Connections.Connect(r.Context(), r.server.Slug, in)
	if err != nil || start.SignInURL == "" {
		return r.redirectOnSuccess(err, r.serverURL(), "Server connected.")
	}
	// The content policy lets no form lead to another site, even by a redirect, so a link does.
	return r.render(leaveView(r, start))
}

func disconnectServer(r *request) error {
	return r.redirectOnSuccess(r.org.Connections.Disconnect(r.Context(), r.server.Slug), r.serverURL("settings"), "Server disconnected.")
}

// enterSignIn finds the organisation, which the one redirect URI cannot name.
func (r *request) enterSignIn() error {
	who, err := r.signedIn()
	if err != nil {
		return err
	}
	if r.org, err = r.service.ServerSignInOrg(r.Context(), who, r.FormValue("state")); err != nil {
		return err
	}
	r.memberships, err = r.service.Organisations(r.Context(), who)
	return err
}

func redirectToSignIn(r *request) error {
	browser := r.cookie(browserCookie)
	if browser == "" {
		browser = rand.Text()
	}
	target, err := r.org.Connections.BindSignIn(r.Context(), r.FormValue("state"), browser)
	if err == nil {
		r.setCookie(browserCookie, browser, time.Hour)
	}
	return r.redirectOnSuccess(err, target, "")
}

func finishServerSignIn(r *request) (err error) {
	if err := r.enterSignIn(); err != nil {
		// The code must not travel on in the address of the sign-in page.
		r.URL.RawQuery = ""
		return err
	}
	if server, personal := control.PersonalSignIn(r.FormValue("state")); personal {
		return finishOwnSignIn(r, server)
	}
	r.server, err = r.org.Connections.FinishSignIn(r.Context(), r.URL.Query(), r.cookie(browserCookie))
	if err == nil || r.server.Slug == "" {
		return r.redirectOnSuccess(err, r.serverURL(), "Server connected.")
	}
	r.refusal = r.explain(err)
	r.failure = r.refusal.Message
	return connectPage(r)
}

func (r *request) secretHint() string {
	if r.Method == http.MethodPost && r.PostFormValue("client_secret") != "" {
		return "Enter this again: secrets are never sent back to the browser."
	}
	return "It is stored encrypted and never shown again."
}
