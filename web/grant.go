package web

import (
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/web/ui"
)

var expiryOptions = []ui.Option{
	{Value: "", Label: "Never"},
	{Value: "1", Label: "In a day"},
	{Value: "7", Label: "In 7 days"},
	{Value: "30", Label: "In 30 days"},
	{Value: "90", Label: "In 90 days"},
}

// expiryChanges are for a grant that exists, where no choice keeps its expiry.
var expiryChanges = append([]ui.Option{{Value: "", Label: "As it is"}, {Value: never, Label: "Never"}}, expiryOptions[1:]...)

var overlapOptions = []ui.Option{
	{Value: "1h", Label: "In an hour"},
	{Value: "24h", Label: "In a day"},
	{Value: "168h", Label: "In 7 days"},
	{Value: "0s", Label: "At once", Confirm: "Stop the present one at once? Whatever uses it fails until it is given the new one."},
}

const (
	noPolicy = "none"
	never    = "never"
)

func grantsPage(r *request) error {
	grants, err := r.org.Grants.List(r.Context(), r.server.Slug, r.listPage())
	if err != nil {
		return err
	}
	return r.render(grantsView(r, grants))
}

func policyOptions(r *request) ([]ui.Option, error) {
	if !r.can(control.View) {
		return nil, nil
	}
	options, err := savedPolicyOptions(r, r.server.Slug)
	return append(options, ui.Option{Value: noPolicy, Label: "None: deny every call", Confirm: "With no policy, every call of this grant is denied. Go on?"}), err
}

func savedPolicyOptions(r *request, server string) (options []ui.Option, _ error) {
	policies, err := allPolicies(r.Context(), r.org, server)
	for _, saved := range policies {
		options = append(options, ui.Option{Value: saved.ID.String(), Label: saved.Name})
	}
	return options, err
}

// shadowOptions turns the options for a grant's policy into those for its shadow.
func shadowOptions(policies []ui.Option) []ui.Option {
	return append([]ui.Option{{Value: noPolicy, Label: "None"}}, policies[:max(0, len(policies)-1)]...)
}

func policyChoice(id *uuid.UUID) string {
	if id == nil {
		return noPolicy
	}
	return id.String()
}

func (r *request) chosenPolicy(field string) (control.Update[uuid.UUID], error) {
	if r.changed(field) == nil {
		return control.Update[uuid.UUID]{}, nil
	}
	choice := r.PostFormValue(field)
	if choice == noPolicy {
		return control.Update[uuid.UUID]{Set: true}, nil
	}
	id, err := uuid.Parse(choice)
	if err != nil {
		err = invalid("Choose a policy from the list.")
	}
	return control.Update[uuid.UUID]{Set: true, Value: &id}, err
}

func newGrantPage(r *request) error {
	policies, err := policyOptions(r)
	if err != nil {
		return err
	}
	return r.render(newGrantView(r, policies))
}

func grantPage(r *request) error {
	grant, err := r.org.Grants.Get(r.Context(), r.server.Slug, r.PathValue("grant"))
	if err != nil {
		return err
	}
	policies, err := policyOptions(r)
	if err != nil {
		return err
	}
	// The grant must stay editable while its counters are out of reach.
	usage, err := r.org.Counters.GrantUsage(r.Context(), r.server.Slug, grant.ID.String())
	var unread string
	if err != nil {
		unread = r.explain(err).Message
	}
	clients, err := r.org.Authorisations.List(r.Context(), r.server.Slug, grant.ID.String(), r.listPage())
	if err != nil {
		return err
	}
	shadow, err := shadowOf(r, grant)
	if err != nil {
		return err
	}
	token, err := r.org.Grants.Token(r.Context(), grant)
	if err != nil {
		return err
	}
	return r.render(grantView(r, grant, token, policies, shadow, usageView(r, grant, usage.Items, unread), clients))
}

func grantInput(r *request) (control.GrantInput, error) {
	in := control.GrantInput{Name: r.changed("name"), Agent: r.PostFormValue("agent")}
	var err error
	if in.PolicyID, err = r.chosenPolicy("policy"); err == nil && r.PostForm.Has("shadow") {
		in.ShadowID, err = r.chosenPolicy("shadow")
	}
	if err != nil {
		return in, err
	}
	expiry, err := r.expiry()
	if err != nil {
		return in, err
	}
	in.ExpiresAt = control.Update[time.Time]{Set: expiry != nil || r.PostFormValue("days") == never, Value: expiry}
	if in.Headers, err = parseHeaders(r.PostFormValue("headers")); in.Headers == nil && r.PostFormValue("clear_headers") != "" {
		in.Headers = map[string]string{}
	}
	return in, err
}

// expiry reads a choice from expiryOptions.
func (r *request) expiry() (*time.Time, error) {
	choice := r.PostFormValue("days")
	if choice == "" || choice == never {
		return nil, nil
	}
	days, err := strconv.ParseUint(choice, 10, 16)
	if err != nil {
		return nil, invalid("Choose an expiry from the list.")
	}
	return new(time.Now().AddDate(0, 0, int(days))), nil
}

// overlap reads a choice from overlapOptions.
func (r *request) overlap() (time.Duration, error) {
	overlap, err := time.ParseDuration(r.PostFormValue("overlap"))
	if err != nil {
		return 0, invalid("Choose an overlap from the list.")
	}
	return overlap, nil
}

func rotateGrant(r *request) error {
	overlap, err := r.overlap()
	if err != nil {
		return err
	}
	issued, err := r.org.Grants.Rotate(r.Context(), r.server.Slug, r.PathValue("grant"), overlap)
	if err != nil {
		return err
	}
	return r.render(tokenView(r, issued))
}

// createGrant answers with the token rather than a redirect, so that it is never in a URL or a cookie.
func createGrant(r *request) error {
	in, err := grantInput(r)
	if err != nil {
		return err
	}
	issued, err := r.org.Grants.Create(r.Context(), r.server.Slug, in)
	if err != nil {
		return err
	}
	return r.render(tokenView(r, issued))
}

func updateGrant(r *request) error {
	in, err := grantInput(r)
	if err != nil {
		return err
	}
	_, err = r.org.Grants.Update(r.Context(), r.server.Slug, r.PathValue("grant"), in)
	return r.redirectOnSuccess(err, r.serverURL("grants"), "Grant saved.")
}

func pauseGrant(r *request) error {
	_, err := r.org.Grants.Update(r.Context(), r.server.Slug, r.PathValue("grant"), control.GrantInput{Paused: r.paused()})
	return r.redirectOnSuccess(err, r.cameFrom(r.serverURL("grants")), r.pauseNotice("Grant"))
}

func revokeGrant(r *request) error {
	return r.redirectOnSuccess(r.org.Grants.Revoke(r.Context(), r.server.Slug, r.PathValue("grant")), r.serverURL("grants"), "Grant revoked.")
}
