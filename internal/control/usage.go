package control

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/judge"
	"github.com/toolgate/toolgate/internal/limit"
	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
)

// Counters shows and resets what limits have counted.
type Counters struct{ org *Org }

// Usage is how much of one count is spent.
type Usage struct {
	Counter       string       `json:"counter"`
	Scope         policy.Scope `json:"scope" doc:"For session, this is the count of calls made outside any session"`
	WindowSeconds int64        `json:"window_seconds"`
	Reset         string       `json:"reset" enum:"rolling,calendar"`
	Used          float64      `json:"used"`
	Max           float64      `json:"max"`
	Remaining     float64      `json:"remaining"`
	Rule          string       `json:"rule" doc:"The JSON pointer of the limit that sets max"`
	Key           string       `json:"key" doc:"With window_seconds and reset, this identifies the count in the organisation"`
	GrantIDs      []uuid.UUID  `json:"grant_ids" doc:"Those of the grants asked about that share this count"`
	GuardrailID   *uuid.UUID   `json:"guardrail_id,omitempty" doc:"Set if the limit is a guardrail's"`
	Guardrail     string       `json:"guardrail,omitempty" doc:"Its name"`
	// Holder is the first of the grants, in a guardrail's usage.
	Holder store.Access `json:"-"`

	charge limit.Charge
}

// ResetBy is what it takes to reset the count. Emptying a guardrail's would loosen it.
func (u Usage) ResetBy() Permission {
	if u.GuardrailID != nil {
		return ManageGuardrails
	}
	return ResetCounters
}

// spent returns the usage at this total. An amount has at most 15 digits, which a float64 keeps.
func (u Usage) spent(total int64) Usage {
	const unit = float64(policy.Unit)
	u.Used, u.Max, u.Remaining = float64(total)/unit, float64(u.charge.Max)/unit, float64(max(u.charge.Max-total, 0))/unit
	return u
}

// CounterChoice picks one of a grant's counts. All but the name may be left out, where that is enough.
type CounterChoice struct {
	Counter       string
	Scope         policy.Scope
	WindowSeconds int64
	Reset         string
	// GuardrailID is zero for a count of the grant's own policy.
	GuardrailID uuid.UUID
}

func (c CounterChoice) matches(u Usage) bool {
	return c.Counter == u.Counter && c.GuardrailID == *cmp.Or(u.GuardrailID, &uuid.Nil) && cmp.Or(c.Scope, u.Scope) == u.Scope &&
		cmp.Or(c.WindowSeconds, u.WindowSeconds) == u.WindowSeconds && cmp.Or(c.Reset, u.Reset) == u.Reset
}

// countersOf lists what the grants' calls can charge under one layer, each count once.
func countersOf(layer judge.Layer, grants ...store.Access) []Usage {
	limits := layer.Policy.Limits()
	all, places := []Usage{}, map[limit.Counter]int{}
	for _, grant := range grants {
		caller := judge.Caller{Access: grant}
		for i, charge := range caller.Counters(layer, limits, "") {
			place, seen := places[charge.Counter]
			if !seen {
				place, places[charge.Counter] = len(all), len(all)
				if all = append(all, newUsage(limits[i], charge)); layer.Guardrail != nil {
					all[place].GuardrailID, all[place].Guardrail = &layer.Guardrail.ID, layer.Guardrail.Name
				}
			}
			all[place].GrantIDs = append(all[place].GrantIDs, grant.GrantID)
		}
	}
	return all
}

// holderOf is as much of a grant as names its counters.
func holderOf(grant store.Grant) store.Access {
	return store.Access{ServerID: grant.ServerID, GrantID: grant.ID, AgentID: grant.AgentID, OwnerID: grant.OwnerID, PolicyID: grant.PolicyID}
}

func newUsage(written policy.Charge, charge limit.Charge) Usage {
	usage := Usage{
		Counter: written.Counter, Scope: written.Scope, WindowSeconds: int64(written.Window / time.Second), Reset: "rolling",
		Rule: written.Rule, Key: charge.Key, charge: charge,
	}
	if written.Calendar {
		usage.Reset = "calendar"
	}
	return usage
}

func (c Counters) listForGrant(ctx context.Context, tx *store.Tx, server store.Server, ref string) (computation[[]Usage], error) {
	grant, err := c.org.Grants.find(ctx, tx, server, ref)
	if err != nil || grant.PolicyID == nil {
		return func() ([]Usage, error) { return []Usage{}, nil }, err
	}
	saved, err := tx.Policy(ctx, server.ID, *grant.PolicyID)
	if err != nil {
		return nil, err
	}
	holder, err := tx.Access(ctx, grant.ID)
	if errors.Is(err, store.ErrNotFound) {
		holder = holderOf(grant) // it has been revoked
	} else if err != nil {
		return nil, err
	}
	rows, err := tx.GuardrailsWithDocuments(ctx)
	return func() ([]Usage, error) {
		own, ownErr := policy.Parse(saved.Document)
		guardrails, err := judge.ParseGuardrails(slices.DeleteFunc(rows, func(g store.Guardrail) bool { return !g.Covers(holder) }))
		all := []Usage{}
		for _, layer := range guardrails.Stack(own, holder) {
			all = append(all, countersOf(layer, holder)...)
		}
		return all, errors.Join(ownErr, err)
	}, err
}

// fillSpent fills in what is spent.
func (c Counters) fillSpent(ctx context.Context, all []Usage) error {
	counters := make([]limit.Counter, len(all))
	for i, usage := range all {
		counters[i] = usage.charge.Counter
	}
	totals, err := c.org.service.counters.Usage(ctx, c.org.ID, counters)
	if errors.Is(err, limit.ErrLost) {
		return refuse(Unavailable, "The counters are being rebuilt, because Redis lost its data. Try again shortly.")
	}
	if err != nil {
		return refuse(Unavailable, "The counters cannot be read, because Redis does not answer.")
	}
	for i, total := range totals {
		all[i] = all[i].spent(total)
	}
	return nil
}

// GrantUsage lists every count that a grant's calls can charge.
func (c Counters) GrantUsage(ctx context.Context, serverRef, id string) (store.List[Usage], error) {
	all, err := computeIn(ctx, c.org, ViewOwn, serverRef, func(tx *store.Tx, server store.Server) (computation[[]Usage], error) {
		return c.listForGrant(ctx, tx, server, id)
	})
	if err != nil {
		return store.List[Usage]{}, err
	}
	return store.List[Usage]{Items: all}, c.fillSpent(ctx, all)
}

// PolicyUsage lists the counts of one page of the grants under a policy.
func (c Counters) PolicyUsage(ctx context.Context, serverRef, id string, page store.Page) (store.List[Usage], error) {
	list, err := computeIn(ctx, c.org, View, serverRef, func(tx *store.Tx, server store.Server) (computation[store.List[Usage]], error) {
		saved, err := findPolicy(ctx, tx, server, id)
		if err != nil {
			return nil, err
		}
		grants, err := tx.Grants(ctx, store.GrantFilter{ServerID: &saved.ServerID, UnderPolicy: &saved.ID}, page)
		return func() (store.List[Usage], error) {
			parsed, err := policy.Parse(saved.Document)
			return store.List[Usage]{Items: countersOf(judge.Layer{Policy: parsed}, mapSlice(grants.Items, holderOf)...), NextCursor: grants.NextCursor}, err
		}, err
	})
	if err != nil {
		return list, err
	}
	return list, c.fillSpent(ctx, list.Items)
}

// GuardrailUsage lists the counts of one page of the grants that a guardrail covers.
func (c Counters) GuardrailUsage(ctx context.Context, id string, page store.Page) (store.List[Usage], error) {
	list, err := compute(ctx, c.org, View, func(tx *store.Tx) (computation[store.List[Usage]], error) {
		saved, err := findPolicy(ctx, tx, store.Server{}, id)
		if err != nil {
			return nil, err
		}
		row, err := tx.Guardrail(ctx, saved.ID)
		if err != nil {
			return nil, err
		}
		grants, err := tx.GrantsCoveredBy(ctx, row, page)
		return func() (store.List[Usage], error) {
			parsed, err := policy.ParseGuardrail(saved.Document, false)
			guardrail := &judge.Guardrail{Guardrail: row, Policy: parsed}
			all := countersOf(guardrail.Layer(), grants.Items...)
			for i := range all {
				all[i].Holder = grants.Items[slices.IndexFunc(grants.Items, func(g store.Access) bool { return g.GrantID == all[i].GrantIDs[0] })]
			}
			return store.List[Usage]{Items: all, NextCursor: grants.NextCursor}, err
		}, err
	})
	if err != nil {
		return list, err
	}
	return list, c.fillSpent(ctx, list.Items)
}

// Reset empties one of a grant's counts, for all who share it.
func (c Counters) Reset(ctx context.Context, serverRef, grantID string, choice CounterChoice) (Usage, error) {
	usage, err := changeIn(ctx, c.org, ResetCounters, "counter.reset", serverRef, func(tx *store.Tx, server store.Server) (done edit[Usage], _ error) {
		list, err := c.listForGrant(ctx, tx, server, grantID)
		if err != nil {
			return done, err
		}
		all, err := list()
		if err != nil {
			return done, err
		}
		chosen := slices.DeleteFunc(all, func(u Usage) bool { return !choice.matches(u) })
		switch {
		case len(chosen) == 0:
			return done, &Error{Kind: NotFound, Field: "counter", Message: "The grant's policy has no such counter."}
		case len(chosen) > 1:
			return done, invalid("counter", "%d counts are named %q. Choose one by scope, window_seconds or reset.", len(chosen), choice.Counter)
		}
		if err := c.org.authorise(chosen[0].ResetBy()); err != nil {
			return done, err
		}
		if err := c.fillSpent(ctx, chosen); err != nil {
			return done, err
		}
		counter := chosen[0].charge.Counter
		err = tx.RecordReset(ctx, counter.Key, counter.Window, counter.Calendar)
		return edit[Usage]{chosen[0].GrantIDs[0], choice.Counter, &chosen[0], new(chosen[0].spent(0))}, err
	})
	if err != nil {
		return usage, err
	}
	// Redis cannot join the transaction. It goes second, so that no reset escapes the change log.
	if c.org.service.counters.Reset(context.WithoutCancel(ctx), c.org.ID, usage.charge.Counter) != nil {
		return usage, refuse(Unavailable, "The reset is in the change log, but Redis did not confirm it. Try again.")
	}
	return usage, nil
}
