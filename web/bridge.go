package web

import (
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
	"github.com/toolgate/toolgate/web/ui"
)

func (r *request) registersBridge() bool { return r.URL.Query().Get("where") == "bridge" }

// locationTabs ask where a new server runs.
func (r *request) locationTabs() []ui.Link {
	form := r.orgURL("servers", "new")
	return []ui.Link{
		{Label: "At a public URL", URL: form, Current: !r.registersBridge()},
		{Label: "On my own machine", URL: form + "?where=bridge", Current: r.registersBridge()},
	}
}

// bridgeCommand is what to run beside the server. The source is its author's own command or URL,
// which is shown back to them and not stored.
func bridgeCommand(url, token, source string) string {
	switch source = strings.TrimSpace(source); {
	case source == "":
		source = "-- COMMAND"
	case strings.HasPrefix(source, "http://") || strings.HasPrefix(source, "https://"):
		source = "--url " + control.ShellWord(source)
	default:
		source = "-- " + source
	}
	return "TOOLGATE_BRIDGE_TOKEN=" + token + " \\\n  toolgate bridge --connect " + control.ShellWord(url) + " \\\n  " + source
}

func createBridgedServer(r *request) error {
	issued, err := r.org.Servers.Create(r.Context(), control.ServerInput{Name: new(r.PostFormValue("name")), Bridge: true, Once: true,
		Credentials: changedChoice[store.Credentials](r, "credentials")})
	if exists, ok := errors.AsType[control.ExistsError](err); ok {
		return r.redirect(r.orgURL("servers", exists.ID.String(), "bridge"), "This server is registered already. If its command is lost, get a new one.")
	}
	return r.showBridgeToken(issued, err)
}

func bridgePage(r *request) error { return r.render(bridgeView(r, "")) }

func issueBridgeToken(r *request) error {
	// The page may be from before the server had this URL, and then it asked another question.
	if !r.server.Bridge && r.PostFormValue("replace_url") == "" {
		return invalid("Nothing was changed. This server has a URL: read what a bridge would replace, and confirm.")
	}
	return r.showBridgeToken(r.org.Servers.IssueBridgeToken(r.Context(), r.server.Slug))
}

func (r *request) showBridgeToken(issued control.IssuedServer, err error) error {
	if err != nil {
		return err
	}
	r.server = issued.Server
	return r.render(bridgeView(r, issued.BridgeToken))
}

// bridgeTokenEffect says what ends when a server gets a new bridge token.
func bridgeTokenEffect(server store.Server) string {
	var accounts string
	if server.AccountCount > 0 {
		accounts = " This also deletes " + accountsAt(server) + "."
	}
	if server.Bridge {
		return "The present token stops working. A bridge that uses it is disconnected, and calls fail until you run the new command." + accounts
	}
	lost := "Its URL, " + server.URL
	if len(server.HeaderNames) > 0 {
		lost += ", its saved credentials (" + strings.Join(server.HeaderNames, ", ") + ")"
	}
	if server.Connection != nil {
		lost += ", its OAuth sign-in"
	}
	return lost + ", and any credentials of its grants will be deleted. Calls fail until the bridge connects. Its policies and grants stay." + accounts
}

func onLoopback(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil {
		return false
	}
	ip, _ := netip.ParseAddr(parsed.Hostname())
	return ip.IsLoopback() || parsed.Hostname() == "localhost"
}

const downloadPath = "/download/toolgate"

// downloadProgram sends the program that this node runs, which is the bridge too.
func downloadProgram(r *request) error {
	if _, err := r.signedIn(); err != nil {
		return err
	}
	path, err := os.Executable()
	if err != nil {
		return err
	}
	name := "toolgate"
	if filepath.Ext(path) == ".exe" {
		name += ".exe"
	}
	r.w.Header().Set("Content-Disposition", "attachment; filename="+name)
	http.ServeFile(r.w, r.Request, path)
	return nil
}
