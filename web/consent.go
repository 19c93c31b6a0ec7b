package web

import (
	"cmp"
	"strings"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
	"github.com/toolgate/toolgate/web/ui"
)

// newGrantUnder starts a choice that names a policy rather than a grant.
const newGrantUnder = "new:"

func (r *request) consent() (*control.Consent, error) {
	who, err := r.signedIn()
	if err != nil {
		return nil, err
	}
	return r.service.OAuth.Consent(r.Context(), who, r.URL.Query())
}

func consentPage(r *request) error {
	consent, err := r.consent()
	if err != nil {
		return err
	}
	if consent.Fault != nil {
		r.refusal = &control.Error{Kind: control.Invalid}
		return r.render(faultyRequestView(consent))
	}
	choices, err := consentChoices(r, consent)
	if err != nil {
		return err
	}
	var admins []string
	if len(choices) == 0 && consent.Org.Can(control.View) {
		if admins, err = consent.Org.Members.Admins(r.Context()); err != nil {
			return err
		}
	}
	servers := []uuid.UUID{consent.Server.ID}
	if consent.Agents != nil {
		servers = serverIDs(consent.Agents.Servers)
	}
	accounts, err := accountsToConnect(r.Context(), consent.Org, servers...)
	if err != nil {
		return err
	}
	// Browsers hold every redirect after a form to form-action, even those that the client's own site makes.
	r.w.Header().Set("Content-Security-Policy", strings.Replace(contentPolicy, "form-action 'self'", "form-action 'self' https: http: "+consent.Redirect.Scheme+":", 1))
	return r.render(consentView(r, consent, choices, admins, accounts))
}

func consentChoices(r *request, consent *control.Consent) ([]ui.Option, error) {
	switch {
	case consent.Agents == nil:
		return grantChoices(r, consent)
	case !consent.Org.Can(control.ConnectAgents):
		return nil, nil
	}
	choices := []ui.Option{{Label: "A new agent of your own"}}
	if usual := consent.Agents.Usual; usual.ID != uuid.Nil {
		choices[0].Label = "Your agent for this client"
		if usual.Paused {
			choices[0].Label += " (paused)"
		}
	}
	for _, agent := range consent.Agents.Others {
		label := agent.Name + ", with " + pluralise(agent.GrantCount, "grant", "grants")
		if agent.OwnerID == nil {
			label += ", owned by the organisation"
		}
		if agent.Paused {
			label += " (paused)"
		}
		choices = append(choices, ui.Option{Value: agent.ID.String(), Label: label})
	}
	return choices, nil
}

func grantChoices(r *request, consent *control.Consent) (choices []ui.Option, _ error) {
	for _, grant := range consent.Grants {
		label := grant.Name + ", under " + grant.PolicyName
		if grant.PolicyID == nil {
			label = grant.Name + ", with no policy"
		}
		if grant.OwnerID == nil || *grant.OwnerID != consent.Org.Who.User.ID {
			label += ", owned by " + cmp.Or(grant.Owner, "the organisation")
		}
		if grant.Paused || grant.AgentPaused || grant.ServerPaused {
			label += " (paused)"
		}
		choices = append(choices, ui.Option{Value: grant.ID.String(), Label: label})
	}
	if consent.Open != nil && consent.Org.Can(control.ConnectAgents) {
		choices = append(choices, ui.Option{Value: newGrantUnder, Label: "A new grant of your own, as opened to you: " + cmp.Or(consent.Open.PolicyName, "no policy")})
	}
	if !consent.Org.Can(control.ManageGrants) {
		return choices, nil
	}
	policies, err := allPolicies(r.Context(), consent.Org, consent.Server.Slug)
	for _, saved := range policies {
		choices = append(choices, ui.Option{Value: newGrantUnder + saved.ID.String(), Label: "A new grant, under " + saved.Name})
	}
	return choices, err
}

func answerConsent(r *request) error {
	consent, err := r.consent()
	if err != nil {
		return err
	}
	if r.PostFormValue("intent") == "deny" {
		return r.redirect(consent.Refusal(), "")
	}
	if consent.Agents != nil {
		target, err := consent.AllowAgent(r.Context(), r.PostFormValue("agent"), changedChoice[store.ToolMode](r, "tool_mode"))
		return r.redirectOnSuccess(err, target, "")
	}
	allow := consent.Allow
	choice, isNew := strings.CutPrefix(r.PostFormValue("grant"), newGrantUnder)
	if isNew {
		allow = consent.AllowNewGrant
	}
	target, err := allow(r.Context(), choice)
	return r.redirectOnSuccess(err, target, "")
}

func endAuthorisation(r *request) error {
	grant := r.PathValue("grant")
	err := r.org.Authorisations.End(r.Context(), r.server.Slug, grant, r.PathValue("authorisation"))
	return r.redirectOnSuccess(err, r.serverURL("grants", grant), "Client disconnected.")
}

func endAgentsAuthorisation(r *request) error {
	agent := r.PathValue("agent")
	err := r.org.Authorisations.EndForAgent(r.Context(), agent, r.PathValue("authorisation"))
	return r.redirectOnSuccess(err, r.orgURL("agents", agent), "Client disconnected.")
}
