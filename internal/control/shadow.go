package control

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/store"
)

// Shadows compares a grant's shadow policy with its live one.
type Shadows struct{ org *Org }

// ShadowSummary compares the present versions of a grant's two policies.
type ShadowSummary struct {
	PolicyID      uuid.UUID           `json:"policy_id" doc:"The shadow policy"`
	PolicyName    string              `json:"policy_name"`
	PolicyVersion int                 `json:"policy_version"`
	Since         *time.Time          `json:"since" doc:"The first call under these versions of the two policies"`
	Agreed        int64               `json:"agreed"`
	Differed      int64               `json:"differed"`
	Unknown       int64               `json:"unknown" doc:"Calls that the shadow did not judge"`
	Differences   []store.ShadowTally `json:"differences" doc:"By rule, the commonest first"`
	UnknownByCode map[string]int64    `json:"unknown_by_code"`
}

// Promotion names the shadow that was looked at.
type Promotion struct {
	PolicyID      uuid.UUID `json:"policy_id" format:"uuid"`
	PolicyVersion int       `json:"policy_version" minimum:"1"`
}

func (s Shadows) comparison(ctx context.Context, tx *store.Tx, server store.Server, ref string, ifNone Kind) (grant store.Grant, _ store.Comparison, err error) {
	if grant, err = s.org.Grants.find(ctx, tx, server, ref); err != nil {
		return grant, store.Comparison{}, err
	}
	var access store.Access
	if grant.ShadowID != nil {
		access, err = tx.Access(ctx, grant.ID)
	}
	if err == nil && access.ShadowID == nil {
		err = refuse(ifNone, "The grant has no shadow policy.")
	}
	if err != nil {
		return grant, store.Comparison{}, err
	}
	return grant, access.Comparison(), nil
}

// Summary sums up where a grant's shadow policy differs from its live one.
func (s Shadows) Summary(ctx context.Context, serverRef, id string) (ShadowSummary, error) {
	return readIn(ctx, s.org, View, serverRef, func(tx *store.Tx, server store.Server) (ShadowSummary, error) {
		grant, compared, err := s.comparison(ctx, tx, server, id, NotFound)
		if err != nil {
			return ShadowSummary{}, err
		}
		summary := ShadowSummary{
			PolicyID: compared.ShadowID, PolicyName: grant.ShadowName, PolicyVersion: compared.ShadowVersion,
			Differences: []store.ShadowTally{}, UnknownByCode: map[string]int64{},
		}
		tallies, err := tx.ShadowTallies(ctx, compared)
		for _, tally := range tallies {
			summary.add(tally)
		}
		return summary, err
	})
}

func (s *ShadowSummary) add(tally store.ShadowTally) {
	if s.Since == nil || tally.FirstAt.Before(*s.Since) {
		s.Since = &tally.FirstAt
	}
	switch tally.Decision {
	case tally.Live:
		s.Agreed += tally.Calls
	case store.ShadowUnknown:
		s.Unknown += tally.Calls
		s.UnknownByCode[tally.Code] += tally.Calls
	default:
		s.Differed += tally.Calls
		s.Differences = append(s.Differences, tally)
	}
}

// Differences lists the calls that [Shadows.Summary] counts as differing, newest first. With
// a user, it lists none unless the grant is that person's.
func (s Shadows) Differences(ctx context.Context, serverRef, id string, user uuid.UUID, page store.Page) (store.List[store.Decision], error) {
	return readIn(ctx, s.org, View, serverRef, func(tx *store.Tx, server store.Server) (store.List[store.Decision], error) {
		grant, compared, err := s.comparison(ctx, tx, server, id, NotFound)
		if err != nil || user != uuid.Nil && (grant.OwnerID == nil || *grant.OwnerID != user) {
			return store.List[store.Decision]{Items: []store.Decision{}}, err
		}
		return tx.ShadowDifferences(ctx, compared, page)
	})
}

// Promote puts a grant under its shadow policy, if that is still the one that was looked at.
func (s Shadows) Promote(ctx context.Context, serverRef, id string, seen Promotion) (store.Grant, error) {
	return changeIn(ctx, s.org, ManageGrants, "grant.promote", serverRef, func(tx *store.Tx, server store.Server) (done edit[store.Grant], _ error) {
		before, compared, err := s.comparison(ctx, tx, server, id, Conflict)
		if err != nil {
			return done, err
		}
		if seen != (Promotion{compared.ShadowID, compared.ShadowVersion}) {
			return done, refuse(Stale, "The shadow has changed: it is now version %d of %s. Look at it again.", compared.ShadowVersion, before.ShadowName)
		}
		done, err = s.org.Grants.save(ctx, tx, server, before, GrantInput{PolicyID: Update[uuid.UUID]{true, &seen.PolicyID}, ShadowID: Update[uuid.UUID]{Set: true}})
		done.before = &before
		return done, err
	})
}

func refuseIfShadow(ctx context.Context, tx *store.Tx, saved store.Policy) error {
	grants, err := tx.ShadowedBy(ctx, saved)
	if grants > 0 {
		return refuse(Conflict, "Grants have this policy as their shadow (%d). Take it off them first.", grants)
	}
	return err
}
