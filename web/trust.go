package web

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
	"github.com/toolgate/toolgate/web/ui"
)

var knownIssuers = []string{"https://token.actions.githubusercontent.com", "https://gitlab.com"}

func trustsPage(r *request) error {
	trusts, err := r.org.Trusts.List(r.Context(), r.listPage())
	if err != nil {
		return err
	}
	blank := store.Trust{Audience: r.service.Config.PublicURL}
	agents, err := trustAgents(r, blank)
	if err != nil {
		return err
	}
	return r.render(trustsView(r, trusts, blank, agents))
}

func trustPage(r *request) error {
	trust, err := r.org.Trusts.Get(r.Context(), r.PathValue("trust"))
	if err != nil {
		return err
	}
	agents, err := trustAgents(r, trust)
	if err != nil {
		return err
	}
	return r.render(trustView(r, trust, agents))
}

// trustAgents always offers the trust's own agent, which a long list may leave out.
func trustAgents(r *request, trust store.Trust) (options []ui.Option, _ error) {
	agents, err := r.org.Trusts.Agents(r.Context())
	if trust.Agent != "" {
		options = append(options, ui.Option{Value: trust.AgentID.String(), Label: trust.Agent})
	}
	for _, agent := range agents {
		if agent.ID != trust.AgentID {
			options = append(options, ui.Option{Value: agent.ID.String(), Label: agent.Name})
		}
	}
	return options, err
}

func createTrust(r *request) error {
	in, err := r.trustInput()
	if err != nil {
		return err
	}
	trust, err := r.org.Trusts.Create(r.Context(), in)
	return r.redirectOnSuccess(err, r.orgURL("trusts", trust.ID.String()), "Trust added.")
}

func updateTrust(r *request) error {
	in, err := r.trustInput()
	if err == nil {
		_, err = r.org.Trusts.Update(r.Context(), r.PathValue("trust"), in)
	}
	return r.redirectOnSuccess(err, r.URL.Path, "Trust saved.")
}

func deleteTrust(r *request) error {
	return r.redirectOnSuccess(r.org.Trusts.Delete(r.Context(), r.PathValue("trust")), r.orgURL("trusts"), "Trust deleted.")
}

func (r *request) trustInput() (control.TrustInput, error) {
	expiry, err := r.expiry()
	in := control.TrustInput{
		Name: r.changed("name"), Issuer: r.changed("issuer"), Audience: r.changed("audience"),
		ExpiresAt: control.Update[time.Time]{Set: r.PostFormValue("days") != "", Value: expiry},
	}
	if err != nil {
		return in, err
	}
	if typed := r.changed("agent_id"); typed != nil {
		id, err := uuid.Parse(*typed)
		if err != nil {
			return in, invalid("Choose an agent from the list.")
		}
		in.AgentID = &id
	}
	if typed := r.changed("claims"); typed != nil {
		in.Claims, err = parseClaims(*typed)
	}
	return in, err
}

func parseClaims(typed string) (map[string]string, error) {
	claims := map[string]string{}
	for line := range strings.Lines(typed) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		name, glob, ok := strings.Cut(line, "=")
		name = strings.TrimSpace(name)
		if _, twice := claims[name]; twice || !ok {
			return nil, invalid("Write each claim once, on a line of its own, as in sub = repo:acme/*.")
		}
		claims[name] = strings.TrimSpace(glob)
	}
	return claims, nil
}

func claimLines(claims map[string]string) string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(claims)) {
		lines = append(lines, name+" = "+claims[name])
	}
	return strings.Join(lines, "\n")
}

// trustFailing reports whether the last token that came for a trust was refused.
func trustFailing(trust store.Trust) bool {
	return trust.FailedAt != nil && (trust.LastUsedAt == nil || trust.FailedAt.After(*trust.LastUsedAt))
}

func exchangeCommand(r *request) string {
	return "curl -sS " + r.service.Config.PublicURL + `/oauth/token \
  -d grant_type=urn:ietf:params:oauth:grant-type:jwt-bearer \
  -d assertion="$OIDC_TOKEN" -d resource="$PROXY_URL"`
}
