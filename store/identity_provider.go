package store

import (
	"context"
	"time"

	"github.com/google/uuid"
)

// Joining says whom an organisation's provider may bring in.
type Joining string

// The ways to join by signing on.
const (
	JoinProvisioned Joining = "provisioned"
	JoinAnyone      Joining = "anyone"
)

// IdentityProvider is an organisation's own OpenID Connect provider.
type IdentityProvider struct {
	Issuer   string `json:"issuer"`
	ClientID string `json:"client_id"`
	// Sealed holds the client's secret.
	Sealed         []byte     `json:"-"`
	Scopes         []string   `json:"scopes" doc:"Asked for beside openid, email and profile"`
	GroupsClaim    string     `json:"groups_claim"`
	Required       bool       `json:"required" doc:"Whether a password no longer opens the organisation"`
	Joining        Joining    `json:"join" enum:"provisioned,anyone"`
	AllowedDomains []string   `json:"allowed_domains"`
	WorkedAt       *time.Time `json:"worked_at" doc:"The last sign-on that worked with this issuer and client"`
	FailedAt       *time.Time `json:"failed_at"`
	Failure        string     `json:"failure" doc:"Why the last sign-on that failed did so"`
}

// IdentityProvider returns the organisation's, or [ErrNotFound].
func (tx *Tx) IdentityProvider(ctx context.Context) (IdentityProvider, error) {
	return one[IdentityProvider](ctx, tx.conn, `
		SELECT issuer, client_id, sealed, scopes, groups_claim, required, joining, allowed_domains, worked_at, failed_at, failure
		FROM identity_providers WHERE org_id = $1`, tx.org)
}

// SaveIdentityProvider adds or overwrites the organisation's.
func (tx *Tx) SaveIdentityProvider(ctx context.Context, p IdentityProvider) error {
	return exec(ctx, tx.conn, `
		INSERT INTO identity_providers (org_id, issuer, client_id, sealed, scopes, groups_claim, required, joining, allowed_domains, worked_at, failed_at, failure)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12) ON CONFLICT (org_id) DO UPDATE SET
			(issuer, client_id, sealed, scopes, groups_claim, required, joining, allowed_domains, worked_at, failed_at, failure) = ($2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`,
		tx.org, p.Issuer, p.ClientID, p.Sealed, orEmpty(p.Scopes), p.GroupsClaim, p.Required, p.Joining, orEmpty(p.AllowedDomains), p.WorkedAt, p.FailedAt, p.Failure)
}

// DeleteIdentityProvider removes the organisation's. Its identities stay, in case it comes back.
func (tx *Tx) DeleteIdentityProvider(ctx context.Context) error {
	return execOne(ctx, tx.conn, `DELETE FROM identity_providers WHERE org_id = $1`, tx.org)
}

// NoteSignOn records that a sign-on through this provider worked or, with a failure, why it did not.
func (tx *Tx) NoteSignOn(ctx context.Context, p IdentityProvider, failure string) error {
	return exec(ctx, tx.conn, `
		UPDATE identity_providers SET worked_at = CASE WHEN $4 = '' THEN now() ELSE worked_at END,
			failed_at = CASE WHEN $4 = '' THEN failed_at ELSE now() END, failure = coalesce(nullif($4, ''), failure)
		WHERE org_id = $1 AND issuer = $2 AND client_id = $3`, tx.org, p.Issuer, p.ClientID, failure)
}

// UserWithIdentity finds whom the organisation's provider knows as subject.
func (tx *Tx) UserWithIdentity(ctx context.Context, issuer, subject string) (uuid.UUID, error) {
	return scalar[uuid.UUID](ctx, tx.conn, `SELECT user_id FROM identities WHERE org_id = $1 AND issuer = $2 AND subject = $3`, tx.org, issuer, subject)
}

// HasIdentity reports whether a user is linked to the organisation's present provider.
func (tx *Tx) HasIdentity(ctx context.Context, user uuid.UUID) (bool, error) {
	return scalar[bool](ctx, tx.conn, `SELECT EXISTS (
		SELECT FROM identities JOIN identity_providers USING (org_id, issuer) WHERE org_id = $1 AND user_id = $2)`, tx.org, user)
}

// AddIdentity links a subject to a user.
func (tx *Tx) AddIdentity(ctx context.Context, issuer, subject string, user uuid.UUID) error {
	return exec(ctx, tx.conn, `INSERT INTO identities (org_id, issuer, subject, user_id) VALUES ($1, $2, $3, $4)`, tx.org, issuer, subject, user)
}

// DeleteIdentities unlinks a user from the organisation's providers.
func (tx *Tx) DeleteIdentities(ctx context.Context, user uuid.UUID) error {
	return exec(ctx, tx.conn, `DELETE FROM identities WHERE org_id = $1 AND user_id = $2`, tx.org, user)
}

// OwnedAccount returns the organisation's own account with an address, which it makes if there is none.
func (tx *Tx) OwnedAccount(ctx context.Context, email string) (uuid.UUID, error) {
	return scalar[uuid.UUID](ctx, tx.conn, `
		INSERT INTO users (id, email, password_hash, owner_org_id) VALUES ($2, $3, '', $1)
		ON CONFLICT (owner_org_id, email) WHERE owner_org_id IS NOT NULL DO UPDATE SET email = $3 RETURNING id`, tx.org, NewID(), email)
}

// SetOwnedEmail changes the address of one of the organisation's own accounts.
func (tx *Tx) SetOwnedEmail(ctx context.Context, user uuid.UUID, email string) error {
	return execOne(ctx, tx.conn, `UPDATE users SET email = $3 WHERE owner_org_id = $1 AND id = $2`, tx.org, user, email)
}

// CountOwnedAccounts counts the organisation's own accounts, with those that it has removed.
func (tx *Tx) CountOwnedAccounts(ctx context.Context) (int, error) {
	return scalar[int](ctx, tx.conn, `SELECT count(*) FROM users WHERE owner_org_id = $1`, tx.org)
}

// GroupWithExternalID finds the group that the directory or the provider knows by an id.
func (tx *Tx) GroupWithExternalID(ctx context.Context, id string) (Group, error) {
	return one[Group](ctx, tx.conn, selectGroups+`AND g.external_id = $2`, tx.org, id)
}

// HasSignOnGroups reports whether any group gets its people from the provider's claim.
func (tx *Tx) HasSignOnGroups(ctx context.Context) (bool, error) {
	return scalar[bool](ctx, tx.conn, `SELECT EXISTS (SELECT FROM groups WHERE org_id = $1 AND source = 'sso' AND deleted_at IS NULL)`, tx.org)
}

// HasAdminWithOwnAccount reports whether some admin's account does not depend on the organisation's provider.
func (tx *Tx) HasAdminWithOwnAccount(ctx context.Context) (bool, error) {
	return scalar[bool](ctx, tx.conn, `SELECT EXISTS (`+selectMembers+`AND m.role = 'admin' AND u.owner_org_id IS NULL)`, tx.org)
}
