package control

import (
	"context"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/policy"
	"github.com/toolgate/toolgate/store"
)

// policyAudience reads what a policy's warnings need to know of the organisation's people. The id is
// zero for a policy that is not saved yet.
func policyAudience(ctx context.Context, tx *store.Tx, server, id uuid.UUID) (audience policy.Audience, err error) {
	if audience.Groups, err = tx.GroupSlugs(ctx); err != nil {
		return audience, err
	}
	if audience.Members, err = tx.PolicyGovernsMembers(ctx, server, id); err != nil {
		return audience, err
	}
	audience.Unverified, err = tx.HasUnverifiedMembers(ctx)
	return audience, err
}
