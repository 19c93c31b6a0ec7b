package store

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
)

// Organisation is a tenant.
type Organisation struct {
	ID           uuid.UUID `json:"id"`
	Name         string    `json:"name"`
	Slug         string    `json:"slug"`
	MaxTokenDays *int      `json:"max_token_days" doc:"The longest life of new tokens, API keys and clients' authorisations"`
	Version      int64     `json:"-"`
	CreatedAt    time.Time `json:"created_at"`
}

const organisationColumns = `id, name, slug, version, created_at, max_token_days`

// CreateOrganisation adds the transaction's organisation. A slug that is taken gives
// [ErrNotFound] and leaves the transaction usable.
func (tx *Tx) CreateOrganisation(ctx context.Context, name, slug string) (Organisation, error) {
	return one[Organisation](ctx, tx.conn, `
		INSERT INTO organisations (id, name, slug) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING RETURNING `+organisationColumns,
		tx.org, name, slug)
}

// InNewOrg is [DB.InOrg] for an organisation that work is to make. It draws on the founder's share of connections.
func (db *DB) InNewOrg(ctx context.Context, founder uuid.UUID, work func(*Tx) error) error {
	org := NewID()
	return db.inShareOf(ctx, founder, org, uuid.Nil, func(conn pgx.Tx) error { return work(&Tx{conn: conn, org: org}) })
}

// SetFounder records who made the organisation, and returns how many of theirs there now are.
// One account's foundings wait for each other here, so none goes uncounted.
func (tx *Tx) SetFounder(ctx context.Context, account uuid.UUID) (founded int, _ error) {
	if err := exec(ctx, tx.conn, `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, "founder "+account.String()); err != nil {
		return 0, err
	}
	if err := execOne(ctx, tx.conn, `UPDATE organisations SET founder_id = $2 WHERE id = $1`, tx.org, account); err != nil {
		return 0, err
	}
	return scalar[int](ctx, tx.conn, `SELECT orgs_founded_by($1)`, account)
}

// Organisation returns the transaction's organisation.
func (tx *Tx) Organisation(ctx context.Context) (Organisation, error) {
	return one[Organisation](ctx, tx.conn, `SELECT `+organisationColumns+` FROM organisations WHERE id = $1`, tx.org)
}

// UpdateOrganisation writes the name and the bound on tokens. The slug stays.
func (tx *Tx) UpdateOrganisation(ctx context.Context, o Organisation) error {
	return execOne(ctx, tx.conn, `UPDATE organisations SET name = $2, max_token_days = $3 WHERE id = $1`, tx.org, o.Name, o.MaxTokenDays)
}

// DeleteOrganisation removes the organisation with everything that refers to it.
func (tx *Tx) DeleteOrganisation(ctx context.Context) error {
	return execOne(ctx, tx.conn, `DELETE FROM organisations WHERE id = $1`, tx.org)
}
