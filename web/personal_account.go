package web

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
)

func ownAccountURL(org, server string, segments ...string) string {
	return orgURL(org, append([]string{"servers", server, "account"}, segments...)...)
}

func ownAccountsPage(r *request) error {
	accounts, err := r.org.PersonalAccounts.List(r.Context(), r.listPage())
	if err != nil {
		return err
	}
	return r.render(ownAccountsView(r, accounts))
}

func accountsOf(ctx context.Context, org *control.Org, user uuid.UUID) ([]store.PersonalAccount, error) {
	return store.All(func(page store.Page) (store.List[store.PersonalAccount], error) {
		return org.PersonalAccounts.Of(ctx, user.String(), page)
	})
}

// accountsToConnect are those of the caller's, at these servers, with which no call can be made yet.
func accountsToConnect(ctx context.Context, org *control.Org, servers ...uuid.UUID) ([]store.PersonalAccount, error) {
	accounts, err := accountsOf(ctx, org, org.Who.User.ID)
	return slices.DeleteFunc(accounts, func(a store.PersonalAccount) bool { return a.Works() || !slices.Contains(servers, a.ServerID) }), err
}

// ownAccount refuses a link that was made for someone else's agent.
func (r *request) ownAccount() (control.OwnAccount, error) {
	if meant := r.URL.Query()["for"]; len(meant) > 0 && !slices.Equal(meant, []string{r.org.Who.User.ID.String()}) {
		return control.OwnAccount{}, &control.Error{Kind: control.Forbidden, Message: "This link was made for another person's agent, and you are signed in as " +
			r.org.Who.User.Email + ". Only an agent's owner can connect the account that it uses. If someone sent you the link, do not use it; if the agent is yours, sign in as its owner."}
	}
	return r.org.PersonalAccounts.Get(r.Context(), r.PathValue("server_id"))
}

func ownAccountPage(r *request) error {
	own, err := r.ownAccount()
	if err != nil {
		return err
	}
	return r.render(ownAccountView(r, own))
}

func connectOwnAccount(r *request) error {
	own, err := r.ownAccount()
	if err != nil {
		return err
	}
	if r.PostForm.Has("host") && r.PostFormValue("host") != own.Host {
		return invalid("The server's address has changed since the page was shown, so nothing was saved. Check it, and connect again.")
	}
	if r.PostFormValue("intent") == "sign-in" {
		start, err := r.org.PersonalAccounts.Connect(r.Context(), own.ServerSlug, control.ConnectionInput{})
		if err != nil {
			return err
		}
		return r.render(ownSignInView(r, own, start))
	}
	headers, err := r.pastedKey()
	if err == nil {
		_, err = r.org.PersonalAccounts.SetKeyAt(r.Context(), own, headers)
	}
	return r.redirectOnSuccess(err, r.orgURL("accounts"), accountConnected)
}

const accountConnected = "Account connected. Your agents can try again now."

// pastedKey reads a bare key, header lines, or both.
func (r *request) pastedKey() (map[string]string, error) {
	headers, err := parseHeaders(r.PostFormValue("headers"))
	key := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(r.PostFormValue("key")), "Bearer "))
	if _, both := headers["Authorization"]; err == nil && both && key != "" {
		err = invalid("Give either a key or an Authorization header, not both.")
	}
	if err != nil || key == "" {
		return headers, err
	}
	if headers == nil {
		headers = map[string]string{}
	}
	headers["Authorization"] = "Bearer " + key
	return headers, nil
}

// signInFailure is the failure of the form that signs in, or of the way back from the provider.
func (r *request) signInFailure() string {
	if r.Method == http.MethodPost && r.PostFormValue("intent") != "sign-in" {
		return ""
	}
	return r.failure
}

func finishOwnSignIn(r *request, server string) error {
	failure := r.org.PersonalAccounts.FinishSignIn(r.Context(), r.URL.Query(), r.cookie(browserCookie))
	if failure == nil {
		return r.redirect(r.orgURL("accounts"), accountConnected)
	}
	own, err := r.org.PersonalAccounts.Get(r.Context(), server)
	if err != nil {
		return failure
	}
	r.refusal = r.explain(failure)
	r.failure = r.refusal.Message
	return r.render(ownAccountView(r, own))
}

func disconnectOwnAccount(r *request) error {
	return r.redirectOnSuccess(r.org.PersonalAccounts.Disconnect(r.Context(), r.PathValue("server_id")), r.orgURL("accounts"), "Account disconnected.")
}

// grantAccountWarning is for a grant on a personal server whose token no owner obtained.
func grantAccountWarning(r *request, grant store.Grant) string {
	const cause = "someone else obtained it, or it is from before Toolgate recorded who did. "
	switch {
	case grant.OwnerID == nil && len(grant.HeaderNames) > 0:
		return ""
	case grant.OwnerID == nil:
		return "This server uses each person's own account, and no person owns this agent. Its calls are refused until an admin gives the grant credentials of its own."
	case *grant.OwnerID == r.org.Who.User.ID:
		return "This grant's token does not use your account: " + cause + "Rotate the token below to get one that does. A signed-in client uses your account only if you allowed it."
	}
	return "This grant's token does not use its owner's account: " + cause + grant.Owner + " can get one that does, by rotating it on the grant's page."
}
