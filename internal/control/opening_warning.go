package control

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
)

// checkOpenings reads the openings' policies, and leaves the work of finding what is doubtful in them.
func checkOpenings(ctx context.Context, tx *store.Tx, server uuid.UUID, items []OpeningItem) (computation[OpeningList], error) {
	var policies []store.Policy
	for _, item := range items {
		if slices.ContainsFunc(policies, func(saved store.Policy) bool { return saved.ID == item.PolicyID }) {
			continue
		}
		saved, err := tx.Policy(ctx, server, item.PolicyID)
		if err != nil {
			return nil, err
		}
		policies = append(policies, saved)
	}
	return func() (OpeningList, error) {
		list := OpeningList{Items: items, Warnings: []string{}}
		if everyone := IndexOfOpening(items, uuid.Nil); everyone >= 0 && everyone < len(items)-1 {
			list.Warnings = append(list.Warnings, "The opening for every member fits everyone, so those after it never apply. Put it last.")
		}
		for _, saved := range policies {
			parsed, err := parsePolicy(saved.Document)
			if err != nil {
				return list, err
			}
			for _, warning := range waysRound(parsed) {
				if len(items) > 1 {
					warning = saved.Name + ": " + warning
				}
				list.Warnings = append(list.Warnings, warning)
			}
		}
		return list, nil
	}, nil
}

// waysRound says how a member could get round a policy's rules.
func waysRound(parsed *policy.Policy) []string {
	warnings := mapSlice(parsed.LimitsPerAgent(), perGrantWarning)
	for _, path := range parsed.MemberChosenPaths() {
		warnings = append(warnings, fmt.Sprintf("The policy tests %s, which a member can change by making another grant. Test user.email or user.groups instead.", path))
	}
	return warnings
}

func perGrantWarning(charge policy.Charge) string {
	advice := `Give it "scope": "owner" to count each person once.`
	if strings.HasPrefix(charge.Counter, "rate_limit") {
		advice = `Add a limit with "scope": "owner" to count each person once.`
	}
	return fmt.Sprintf("The limit %q is counted for each %s, so a member can multiply it by making more agents. %s", charge.Counter, charge.Scope, advice)
}
