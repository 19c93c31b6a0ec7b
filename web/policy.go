package web

import (
	"context"
	"fmt"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
	"github.com/toolgate/toolgate/web/ui"
)

func allPolicies(ctx context.Context, org *control.Org, server string) ([]store.Policy, error) {
	return store.All(func(page store.Page) (store.List[store.Policy], error) { return org.Policies.List(ctx, server, page) })
}

func policiesPage(r *request) error {
	policies, err := r.org.Policies.List(r.Context(), r.server.Slug, r.listPage())
	if err != nil {
		return err
	}
	uses, err := r.org.Policies.Uses(r.Context(), r.server.Slug)
	if err != nil {
		return err
	}
	return r.render(policiesView(r, policies, uses))
}

// policyUse says what depends on a saved policy or guardrail.
func policyUse(r *request, saved store.Policy) (policyStatus, error) {
	if scopeOf(r).guardrails {
		return policyStatus{tone: ui.Good, label: "In force"}, nil
	}
	uses, err := r.org.Policies.Uses(r.Context(), r.server.Slug)
	use := uses[saved.ID]
	tone, label := useStatus(use)
	return policyStatus{tone, label, use.Open || use.Active+use.Idle+use.Shadowed > 0}, err
}

type policyStatus struct {
	tone  ui.Tone
	label string
	// needed is set while it cannot be deleted.
	needed bool
}

// useStatus says what a policy's current version does now.
func useStatus(use store.PolicyUse) (ui.Tone, string) {
	switch {
	case use.Active > 0:
		return ui.Good, "In force for " + pluralise(use.Active, "grant", "grants")
	case use.Open:
		return ui.Good, "In force for members who connect"
	case use.Idle > 0:
		return ui.Neutral, "Its grants are paused or expired"
	case use.Shadowed > 0:
		return ui.Info, "Only a shadow, not enforced"
	}
	return ui.Neutral, "No agent uses this yet"
}

// showSaved ends a save, by going to the policy's page.
func showSaved(r *request, saved control.SavedPolicy, err error) error {
	if err != nil {
		return err
	}
	notice := fmt.Sprintf("Version %d is saved.", saved.Version)
	// The save stands even if its use cannot be read.
	if use, err := policyUse(r, saved.Policy); err == nil {
		notice += " " + use.label + "."
	}
	if len(saved.Warnings) > 0 {
		notice += " See the warnings below."
	}
	page := scopeOf(r).url(saved.ID.String())
	if saved.CheckSecret != "" {
		return r.render(checkSecretView(r, saved, page, notice))
	}
	return r.redirect(page+savedDraft(r), notice)
}

func deleteQuestion(scope policyScope, saved store.Policy) string {
	effect := "No agent is under it, so no access ends."
	if scope.guardrails {
		effect = "Calls that only it denies, holds, limits or masks will go through at once."
	}
	return fmt.Sprintf("Delete %s and its history of %s? %s Past decisions will no longer link to the version that made them. This cannot be undone.",
		saved.Name, pluralise(saved.Version, "version", "versions"), effect)
}

func deletePolicy(r *request) error {
	return r.redirectOnSuccess(scopeOf(r).Delete(r.Context(), r.server.Slug, policyID(r)), scopeOf(r).url(), humanise(scopeOf(r).noun)+" deleted.")
}
