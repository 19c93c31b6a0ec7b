package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Failures that a caller can explain to a user.
var (
	ErrNotFound  = errors.New("not found")
	ErrDuplicate = errors.New("already exists")
	ErrBadText   = errors.New("text holds a NUL or is not valid UTF-8")
	ErrBadCursor = errors.New("the cursor is not one that this list gave out")
)

func translate(err error) error {
	if errors.Is(err, pgx.ErrNoRows) {
		return ErrNotFound
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch refusal.Code {
		case "23505": // unique_violation
			return ErrDuplicate
		case "22021", "22P05": // character_not_in_repertoire, untranslatable_character
			return ErrBadText
		}
	}
	return err
}

// pgx reports a failed Query through its rows too, so the helpers below check once.

func one[T any](ctx context.Context, conn pgx.Tx, sql string, args ...any) (T, error) {
	rows, _ := conn.Query(ctx, sql, args...)
	row, err := pgx.CollectExactlyOneRow(rows, pgx.RowToStructByNameLax[T])
	return row, translate(err)
}

func many[T any](ctx context.Context, conn pgx.Tx, sql string, args ...any) ([]T, error) {
	rows, _ := conn.Query(ctx, sql, args...)
	all, err := pgx.CollectRows(rows, pgx.RowToStructByNameLax[T])
	return all, translate(err)
}

func scalar[T any](ctx context.Context, conn pgx.Tx, sql string, args ...any) (T, error) {
	var value T
	err := conn.QueryRow(ctx, sql, args...).Scan(&value)
	return value, translate(err)
}

func exec(ctx context.Context, conn pgx.Tx, sql string, args ...any) error {
	_, err := conn.Exec(ctx, sql, args...)
	return translate(err)
}

// execOne is exec for a statement that must find its row.
func execOne(ctx context.Context, conn pgx.Tx, sql string, args ...any) error {
	tag, err := conn.Exec(ctx, sql, args...)
	if err == nil && tag.RowsAffected() == 0 {
		return ErrNotFound
	}
	return translate(err)
}

// orEmpty keeps a nil slice from being written as NULL.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
