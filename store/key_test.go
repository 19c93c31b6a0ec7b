package store

import (
	"testing"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/toolgate/toolgate/internal/testenv"
	"github.com/toolgate/toolgate/migrations"
)

func TestEarlierKeysGetTheirMakerFromTheChangeLog(t *testing.T) {
	t.Parallel()
	ctx, url := t.Context(), testenv.Postgres(t)
	db := must(Open(ctx, url))
	t.Cleanup(db.Close)
	must(must(goose.NewProvider(goose.DialectPostgres, stdlib.OpenDBFromPool(db.pool), migrations.Files)).UpTo(ctx, 14))
	org, admin, parent := NewID(), NewID(), NewID()
	check(t, db.CreateUser(ctx, User{ID: admin}, false, org, func(tx *Tx) error {
		check(t, exec(ctx, tx.conn, `INSERT INTO organisations VALUES ($1, 'Acme', 'acme')`, org))
		return exec(ctx, tx.conn, `INSERT INTO members VALUES ($1, $2, 'admin')`, org, admin)
	}))
	for name, ids := range map[string][2]uuid.UUID{"parent": {parent, admin}, "child": {NewID(), parent}, "orphan": {NewID(), NewID()}} {
		check(t, db.InOrg(ctx, org, func(tx *Tx) error {
			check(t, tx.RecordChange(ctx, Change{Action: "api_key.create", TargetID: ids[0], ActorID: &ids[1]}))
			return exec(ctx, tx.conn, `INSERT INTO api_keys VALUES ($1, $2, $3, $4, 'admin', false, NULL, '')`, ids[0], org, []byte(name), name)
		}))
	}
	check(t, Migrate(ctx, url))
	for name, want := range map[string]bool{"parent": true, "child": true, "orphan": false} {
		if maker := must(db.APIKey(ctx, []byte(name))).MakerID; (maker != nil) != want || want && *maker != admin {
			t.Errorf("%s has the maker %v", name, maker)
		}
	}
}
