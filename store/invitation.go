package store

import (
	"context"
	"time"

	"github.com/google/uuid"
)

// Invitation lets one person join an organisation.
type Invitation struct {
	ID        uuid.UUID `json:"id"`
	OrgID     uuid.UUID `json:"-"`
	Hash      []byte    `json:"-"`
	Email     string    `json:"email" doc:"If it is set, no other address can accept"`
	Role      Role      `json:"role"`
	InviterID uuid.UUID `json:"-"`
	InvitedBy string    `json:"invited_by"`
	ExpiresAt time.Time `json:"expires_at"`
	CreatedAt time.Time `json:"created_at"`
}

const invitationColumns = `id, org_id, hash, email, role, inviter_id, invited_by, expires_at, created_at`

const selectInvitations = `SELECT ` + invitationColumns + ` FROM invitations WHERE org_id = $1 AND expires_at > now() `

// Invitation finds an open invitation by its hash, in any organisation.
func (db *DB) Invitation(ctx context.Context, hash []byte) (Invitation, error) {
	org, err := db.finders.invitations.find(ctx, db, "org_for_invitation", hash)
	if err != nil {
		return Invitation{}, err
	}
	return InTx(ctx, db, org, func(tx *Tx) (Invitation, error) {
		return one[Invitation](ctx, tx.conn, selectInvitations+`AND hash = $2`, org, hash)
	})
}

// Invitations lists those that are open, oldest first.
func (tx *Tx) Invitations(ctx context.Context, page Page) (List[Invitation], error) {
	return paged(page, func(i Invitation) uuid.UUID { return i.ID }, func(after uuid.UUID, limit int) ([]Invitation, error) {
		return many[Invitation](ctx, tx.conn, selectInvitations+`AND id > $2 ORDER BY id LIMIT $3`, tx.org, after, limit)
	})
}

// CreateInvitation adds an invitation, and clears away the lapsed ones.
func (tx *Tx) CreateInvitation(ctx context.Context, i Invitation) (Invitation, error) {
	return one[Invitation](ctx, tx.conn, `
		WITH lapsed AS (DELETE FROM invitations WHERE org_id = $1 AND expires_at <= now())
		INSERT INTO invitations (org_id, id, hash, email, role, inviter_id, invited_by, expires_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8) RETURNING `+invitationColumns, tx.org, NewID(), i.Hash, i.Email, i.Role, i.InviterID, i.InvitedBy, i.ExpiresAt)
}

// DeleteInvitation removes an invitation and returns it. All but the first to try get [ErrNotFound].
func (tx *Tx) DeleteInvitation(ctx context.Context, id uuid.UUID) (Invitation, error) {
	return one[Invitation](ctx, tx.conn, `DELETE FROM invitations WHERE org_id = $1 AND id = $2 RETURNING `+invitationColumns, tx.org, id)
}

// WithdrawInvitations removes those of some people or API keys.
func (tx *Tx) WithdrawInvitations(ctx context.Context, inviters ...uuid.UUID) error {
	return exec(ctx, tx.conn, `DELETE FROM invitations WHERE org_id = $1 AND inviter_id = ANY ($2)`, tx.org, inviters)
}

// InvitationFor finds the newest open invitation that is confined to an address.
func (tx *Tx) InvitationFor(ctx context.Context, email string) (Invitation, error) {
	return one[Invitation](ctx, tx.conn, selectInvitations+`AND email = $2 AND email <> '' ORDER BY id DESC LIMIT 1`, tx.org, email)
}

// OrgsInviting returns some of the organisations that have such an invitation.
func (db *DB) OrgsInviting(ctx context.Context, email string) ([]uuid.UUID, error) {
	return askForStranger[[]uuid.UUID](ctx, db, `SELECT orgs_inviting($1)`, email)
}
