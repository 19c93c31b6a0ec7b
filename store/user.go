package store

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
)

// ErrNotFirst says that an account exists already, where only the first may sign up freely.
var ErrNotFirst = errors.New("not the first account")

// User is a person who can sign in.
type User struct {
	ID           uuid.UUID `json:"id"`
	Email        string    `json:"email"`
	PasswordHash string    `json:"-"`
	// SignOn is the issuer and subject by which an identity provider knows the user.
	SignOn *string `json:"-"`
	Epoch  int     `json:"-"`
	// OwnerOrgID is set for an account that an organisation's provider or directory made.
	OwnerOrgID *uuid.UUID `json:"-"`
	// EndedSignIns has, by id, when the token of each sign-in that has been ended expires.
	EndedSignIns map[string]int64 `json:"-"`
	CreatedAt    time.Time        `json:"created_at"`
}

const userColumns = `id, email, password_hash, sign_on, epoch, owner_org_id, ended_sign_ins, created_at`

// User finds a user by id.
func (db *DB) User(ctx context.Context, id uuid.UUID) (User, error) {
	return asAccount(ctx, db, id, func(conn pgx.Tx) (User, error) {
		return one[User](ctx, conn, `SELECT `+userColumns+` FROM users WHERE id = $1`, id)
	})
}

// UserByEmail finds a user by a lower-case address, among those that no organisation owns.
func (db *DB) UserByEmail(ctx context.Context, email string) (User, error) {
	return db.userBy(ctx, `SELECT account_for_email($1)`, email)
}

func (db *DB) userBy(ctx context.Context, function, key string) (User, error) {
	id, err := db.lookUp(ctx, function, key)
	if err != nil {
		return User{}, err
	}
	return db.User(ctx, id)
}

// AnyUser reports whether anyone has signed up.
func (db *DB) AnyUser(ctx context.Context) (bool, error) {
	return askForStranger[bool](ctx, db, `SELECT any_account()`)
}

// CreateUser adds a user and, in the same transaction, lets join place them in an organisation.
func (db *DB) CreateUser(ctx context.Context, user User, onlyIfFirst bool, org uuid.UUID, join func(*Tx) error) error {
	return db.inRestrictedTx(ctx, org, user.ID, func(conn pgx.Tx) error {
		if onlyIfFirst {
			if err := checkFirst(ctx, conn); err != nil {
				return err
			}
		}
		err := exec(ctx, conn, `INSERT INTO users (id, email, password_hash, sign_on, created_at) VALUES ($1, $2, $3, $4, $5)`,
			user.ID, user.Email, user.PasswordHash, user.SignOn, user.CreatedAt)
		if err != nil {
			return err
		}
		return join(&Tx{conn: conn, org: org})
	})
}

func checkFirst(ctx context.Context, conn pgx.Tx) error {
	if err := exec(ctx, conn, `SELECT pg_advisory_xact_lock(hashtext('toolgate first account'))`); err != nil {
		return err
	}
	taken, err := scalar[bool](ctx, conn, `SELECT any_account()`)
	if taken {
		return ErrNotFirst
	}
	return err
}

// UserBySignOn finds the user whom an identity provider knows as subject.
func (db *DB) UserBySignOn(ctx context.Context, subject string) (User, error) {
	return db.userBy(ctx, `SELECT account_for_sign_on($1)`, subject)
}

// ResetSignIn writes how a user signs in, and ends every sign-in so far. If that has been done since
// user was read, it gives [ErrNotFound], and so never brings back a password that was replaced.
func (db *DB) ResetSignIn(ctx context.Context, user User) (User, error) {
	return asAccount(ctx, db, user.ID, func(conn pgx.Tx) (User, error) {
		return one[User](ctx, conn, `
			UPDATE users SET password_hash = $2, sign_on = $3, epoch = epoch + 1 WHERE id = $1 AND epoch = $4 RETURNING `+userColumns,
			user.ID, user.PasswordHash, user.SignOn, user.Epoch)
	})
}

// maxEndedSignIns bounds what is kept of one user's sign-outs.
const maxEndedSignIns = 500

// EndSignIn ends one sign-in, whose token lasts until expires. After too many in a day, it ends them all.
func (db *DB) EndSignIn(ctx context.Context, user uuid.UUID, signIn string, expires time.Time) error {
	return db.inRestrictedTx(ctx, uuid.Nil, user, func(conn pgx.Tx) error {
		count, err := scalar[int](ctx, conn, `
			UPDATE users SET ended_sign_ins = jsonb_build_object($2::text, $3::bigint) ||
				coalesce((SELECT jsonb_object_agg(key, value) FROM jsonb_each(ended_sign_ins) WHERE value::bigint >= $4), '{}')
			WHERE id = $1 RETURNING (SELECT count(*) FROM jsonb_object_keys(ended_sign_ins))`, user, signIn, expires.Unix(), time.Now().Add(-time.Hour).Unix())
		if err != nil || count <= maxEndedSignIns {
			return err
		}
		return exec(ctx, conn, `UPDATE users SET epoch = epoch + 1, ended_sign_ins = '{}' WHERE id = $1`, user)
	})
}

// OrgForSlug finds an organisation that the operator names.
func (db *DB) OrgForSlug(ctx context.Context, slug string) (uuid.UUID, error) {
	return db.lookUp(ctx, `SELECT org_for_slug($1)`, slug)
}
