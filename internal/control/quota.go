package control

import "context"

// Bounds on what an organisation holds. They are far above real use, and have no setting.
const (
	maxAPIKeys         = 1000
	maxInvitations     = 10_000
	maxPolicies        = 10_000
	maxPolicyMebibytes = 32
	maxAgents          = 200_000
	maxGroups          = 20_000
	maxGroupMembers    = 1_000_000
	maxOwnedAccounts   = 200_000
	maxTrusts          = 200
	maxSpentAssertions = 100_000
	// maxTrustTokens is for each trust, and counts those that have not expired.
	maxTrustTokens = 10_000
	// maxOpenings is for each server.
	maxOpenings = 1000
	// maxAuthorisations is for each person.
	maxAuthorisations = 1000
)

// checkQuota refuses a change that has left more than most of something. Zero is no quota.
func checkQuota(ctx context.Context, count func(context.Context) (int, error), most int, what string) error {
	if most <= 0 {
		return nil
	}
	have, err := count(ctx)
	if have > most {
		return refuse(Conflict, "The organisation has reached its quota of %s (%d). Remove one, or ask the operator to raise it.", what, most)
	}
	return err
}

// checkBound is [checkQuota] for a bound that has no setting.
func checkBound(ctx context.Context, count func(context.Context) (int, error), most int, what string) error {
	have, err := count(ctx)
	if have > most {
		return refuse(Conflict, "An organisation can have %d %s. Remove some first.", most, what)
	}
	return err
}
