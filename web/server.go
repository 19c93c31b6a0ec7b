package web

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
	"github.com/toolgate/toolgate/web/ui"
)

func (r *request) serverTabs(current string) []ui.Link {
	tab := func(label string, segments ...string) ui.Link {
		return ui.Link{Label: label, URL: r.serverURL(segments...), Current: label == current}
	}
	if !r.can(control.View) {
		return []ui.Link{tab("Grants", "grants")}
	}
	tabs := []ui.Link{tab("Tools"), tab("Policies", "policies"), tab("Grants", "grants"), tab("Members", "members")}
	if r.can(control.ManageServers) {
		tabs = append(tabs, tab("Settings", "settings"))
	}
	return tabs
}

var logArgumentOptions = []ui.Option{
	{Value: string(store.LogMasked), Label: "Keep them, with secrets masked"},
	{Value: string(store.LogHash), Label: "Keep only a keyed hash"},
}

var logResultOptions = []ui.Option{{Value: "false", Label: "Leave them out"}, {Value: "true", Label: "Keep them, as arguments are kept"}}

var onChangeOptions = []ui.Option{
	{Value: string(store.OnChangeKeep), Label: "Keep the accepted definition until it is reviewed"},
	{Value: string(store.OnChangeBlock), Label: "Block the tool until it is reviewed"},
	{Value: string(store.OnChangeAccept), Label: "Accept it at once, unless it looks poisoned"},
}

func (r *request) tabURL(label string) string {
	if label == "Tools" {
		return r.serverURL()
	}
	return r.serverURL(strings.ToLower(label))
}

// certificateValue is what the CA field shows. A private key that was pasted there is not sent back.
func (r *request) certificateValue(saved string) string {
	if typed := r.formValue("ca_certificate", saved); !strings.Contains(typed, "PRIVATE KEY") {
		return typed
	}
	return saved
}

func serversPage(r *request) error {
	servers, err := r.org.Servers.List(r.Context(), r.listPage())
	if err != nil {
		return err
	}
	return r.render(serversView(r, servers))
}

func newServerPage(r *request) error { return r.render(newServerView(r)) }

func settingsPage(r *request) error { return r.render(settingsView(r)) }

func serverInput(r *request) (control.ServerInput, error) {
	headers, err := parseHeaders(r.PostFormValue("headers"))
	return control.ServerInput{
		Name: r.changed("name"), URL: r.changed("url"), Headers: headers, CACertificate: r.changed("ca_certificate"),
		Credentials: changedChoice[store.Credentials](r, "credentials"),
	}, err
}

// parseHeaders reads "Name: value" lines; with none it returns nil. Its errors quote nothing, since any part may be a secret.
func parseHeaders(text string) (map[string]string, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	headers := map[string]string{}
	for i, line := range strings.Split(text, "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		name, value, ok := strings.Cut(line, ":")
		if !ok {
			return nil, invalid("Line %d of the credentials must be a header, such as “Authorization: Bearer …”.", i+1)
		}
		name = http.CanonicalHeaderKey(strings.TrimSpace(name))
		if _, repeated := headers[name]; repeated {
			return nil, invalid("Line %d of the credentials repeats an earlier header.", i+1)
		}
		headers[name] = strings.TrimSpace(value)
	}
	return headers, nil
}

func createServer(r *request) error {
	if r.registersBridge() {
		return createBridgedServer(r)
	}
	in, err := serverInput(r)
	if err != nil {
		return err
	}
	server, err := r.org.Servers.Create(r.Context(), in)
	return r.redirectOnSuccess(err, r.orgURL("servers", server.Slug), "")
}

// movesToAnotherHost reports whether the submitted URL would clear credentials that the server, or a grant, may have.
func (r *request) movesToAnotherHost() bool {
	url := strings.TrimSpace(r.PostFormValue("url"))
	mayHaveCredentials := len(r.server.HeaderNames) > 0 || r.server.Connection != nil || r.server.GrantCount > 0
	return url != "" && r.changed("url") != nil && mayHaveCredentials && control.MoveClearsCredentials(r.server.URL, url)
}

func updateServer(r *request) error {
	if r.movesToAnotherHost() && r.PostFormValue("confirm_move") == "" {
		return invalid("Nothing is saved yet. Moving to another host clears the server's credentials and sign-in, and those of its grants. To go on, tick the box below and save again.")
	}
	if r.dropsAccounts() && r.PostFormValue("confirm_accounts") == "" {
		return invalid("Nothing is saved yet. This change deletes %s, which only they can connect again. To go on, tick the box below and save again.", accountsAt(r.server))
	}
	in, err := serverInput(r)
	if err != nil {
		return err
	}
	if typed := r.changed("timeout"); typed != nil {
		timeout, err := strconv.Atoi(*typed)
		if err != nil {
			return invalid("The timeout must be a whole number of seconds.")
		}
		in.TimeoutSeconds = &timeout
	}
	if chosen := changedChoice[string](r, "log_results"); chosen != nil {
		in.LogResults = new(*chosen == "true")
	}
	if chosen := changedChoice[string](r, "send_identity"); chosen != nil {
		in.SendIdentity = new(*chosen == "true")
	}
	in.LogArguments, in.OnChange = changedChoice[store.LogArguments](r, "log_arguments"), changedChoice[store.OnChange](r, "on_change")
	_, err = r.org.Servers.Update(r.Context(), r.server.Slug, in)
	return r.redirectOnSuccess(err, r.serverURL("settings"), "Settings saved.")
}

func syncServer(r *request) error {
	server, err := r.org.Servers.Sync(r.Context(), r.server.Slug)
	notice := ""
	if server.Status == store.ServerOK || server.FailingAt != nil {
		notice = "The tools are up to date."
	}
	return r.redirectOnSuccess(err, r.serverURL(), notice)
}

func pauseServer(r *request) error {
	_, err := r.org.Servers.Update(r.Context(), r.server.Slug, control.ServerInput{Paused: r.paused()})
	return r.redirectOnSuccess(err, r.serverURL("settings"), r.pauseNotice("Server"))
}

func removeCredentials(r *request) error {
	_, err := r.org.Servers.Update(r.Context(), r.server.Slug, control.ServerInput{Headers: map[string]string{}})
	return r.redirectOnSuccess(err, r.serverURL("settings"), "Credentials removed.")
}

func deleteServer(r *request) error {
	return r.redirectOnSuccess(r.org.Servers.Delete(r.Context(), r.server.Slug), r.orgURL("servers"), "Server deleted.")
}

// serverChoices are the organisation's servers, and any deleted ones among those that are chosen:
// without them, saving a form would widen the choice to all.
func serverChoices(r *request, chosen []uuid.UUID) (options []ui.Option, _ error) {
	servers, err := store.All(func(page store.Page) (store.List[store.Server], error) { return r.org.Servers.List(r.Context(), page) })
	for _, server := range servers {
		options = append(options, ui.Option{Value: server.ID.String(), Label: server.Name})
	}
	for _, id := range chosen {
		if !slices.ContainsFunc(servers, func(server store.Server) bool { return server.ID == id }) {
			options = append(options, ui.Option{Value: id.String(), Label: "A deleted server"})
		}
	}
	return options, err
}
