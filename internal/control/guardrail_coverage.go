package control

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/internal/webhook"
	"github.com/toolgate/toolgate/store"
)

const (
	maxGuardrails = 50
	maxChecks     = 5

	defaultCheckTimeoutMS, maxCheckTimeoutMS = 2000, 30_000
)

// Coverage says whose calls a guardrail judges, and whom else it asks.
type Coverage struct {
	ServerIDs []uuid.UUID `json:"server_ids" doc:"Empty for every server, those that are registered later too"`
	GroupIDs  []uuid.UUID `json:"group_ids" doc:"Empty for every agent. Otherwise it covers the agents of these groups' people"`
	Check     *Check      `json:"check,omitempty"`
}

// Check is a service that is asked about each call that the policies would let through.
type Check struct {
	URL       string `json:"url" doc:"Replies leave out its query, and sending it back so keeps that"`
	TimeoutMS int    `json:"timeout_ms,omitempty" doc:"2,000 by default, and 30,000 at most"`
}

// CoverageInput changes a [Coverage]. A field that is not set keeps its value.
type CoverageInput struct {
	Servers, Groups *[]string
	Check           Update[Check]
}

// coverageOf is nil for a server's policy.
func (p Policies) coverageOf(ctx context.Context, tx *store.Tx, id uuid.UUID) (*Coverage, error) {
	if !p.guardrails {
		return nil, nil
	}
	row, err := tx.Guardrail(ctx, id)
	coverage := &Coverage{ServerIDs: row.ServerIDs, GroupIDs: row.GroupIDs}
	if row.CheckURL != "" {
		coverage.Check = &Check{row.CheckURL, row.CheckTimeoutMS}
	}
	return coverage, err
}

// withCoverage returns a guardrail, which may be new, with the servers and groups that are asked for.
func withCoverage(ctx context.Context, tx *store.Tx, id uuid.UUID, in CoverageInput) (store.Guardrail, error) {
	row, err := tx.Guardrail(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		row, err = store.Guardrail{ID: id}, nil
	}
	if err == nil && in.Servers != nil {
		row.ServerIDs, err = chooseServers(ctx, tx, row.ServerIDs, *in.Servers)
	}
	if err == nil && in.Groups != nil {
		row.Groups = nil
		row.GroupIDs, err = chooseNamed("group", nil, *in.Groups, func(ref string) (uuid.UUID, error) {
			group, err := tx.Group(ctx, ref)
			row.Groups = append(row.Groups, group.Slug)
			return group.ID, err
		})
	}
	return row, err
}

// saveCoverage also returns the secret of an outside check, if that is new.
func (g Guardrails) saveCoverage(ctx context.Context, tx *store.Tx, id uuid.UUID, in CoverageInput) (_ *Coverage, secret string, _ error) {
	if err := refuseDuringUpgrade(ctx, tx, "A guardrail"); err != nil {
		return nil, "", err
	}
	row, err := withCoverage(ctx, tx, id, in)
	if err == nil && in.Check.Set {
		secret, err = g.setCheck(&row, in.Check.Value)
	}
	if err == nil {
		err = tx.SaveGuardrail(ctx, row)
	}
	if err != nil {
		return nil, "", err
	}
	all, err := tx.Guardrails(ctx)
	switch {
	case err != nil:
		return nil, "", err
	case len(all) > maxGuardrails:
		return nil, "", refuse(Conflict, "An organisation can have %d guardrails. Put several rules in one.", maxGuardrails)
	case len(slices.DeleteFunc(all, func(other store.Guardrail) bool { return other.CheckURL == "" })) > maxChecks:
		return nil, "", refuse(Conflict, "An organisation can have %d outside checks.", maxChecks)
	}
	coverage, err := g.Documents().coverageOf(ctx, tx, id)
	return coverage, secret, err
}

// setCheck keeps the secret of a check that only moves. To replace that, remove the check and add it again.
func (g Guardrails) setCheck(row *store.Guardrail, check *Check) (newSecret string, _ error) {
	if check == nil {
		row.CheckURL, row.CheckTimeoutMS, row.Sealed = "", 0, nil
		return "", nil
	}
	keys, typed := g.org.service.keys, strings.TrimSpace(check.URL)
	if _, err := upstream.ParseURL(typed); err != nil || len(typed) > maxProviderText {
		return "", invalid("check.url", "The check's URL must begin with https:// or http://, name a host, and hold no user name or password.")
	}
	if row.CheckTimeoutMS = cmp.Or(check.TimeoutMS, defaultCheckTimeoutMS); row.CheckTimeoutMS < 1 || row.CheckTimeoutMS > maxCheckTimeoutMS {
		return "", invalid("check.timeout_ms", "The check's timeout must be from 1 to 30,000 ms.")
	}
	target, err := webhook.OpenTarget(keys, row.ID, row.Sealed)
	if err != nil {
		newSecret = webhook.NewSecret()
		target = webhook.Target{URL: typed, Secret: newSecret}
	} else if typed != row.CheckURL {
		target.URL = typed
	}
	row.CheckURL, _, _ = strings.Cut(target.URL, "?")
	row.Sealed = target.Seal(keys, row.ID)
	return newSecret, nil
}
