package devdb

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net/url"
	"path/filepath"

	"github.com/jackc/pgx/v5"
)

// Postgres is a running private server. It listens on loopback and asks for a password.
type Postgres struct {
	// Binaries is the folder that its programs came from.
	Binaries string

	child             *child
	address, password string
}

// StartPostgres starts the folder's Postgres, making its data on first use.
// Each setting is "name=value".
func (f *Folder) StartPostgres(ctx context.Context, log *slog.Logger, settings ...string) (*Postgres, error) {
	c := cluster{home: filepath.Join(f.Path, "postgres"), as: postgresAccount()}
	major, err := c.major()
	if err != nil {
		return nil, err
	}
	if c.binaries, err = newFinder(f, c.as, log).find(ctx, major); err != nil {
		return nil, err
	}
	p := &Postgres{Binaries: c.binaries}
	if p.password, err = f.Secret("postgres-password", rand.Text); err != nil {
		return nil, err
	}
	if err := c.open(ctx); err != nil {
		return nil, err
	}
	defer c.handle.Close()
	if major == 0 {
		if err := c.create(ctx, p.password); err != nil {
			return nil, err
		}
	}
	p.child, p.address, err = serve(ctx, func(port string) (*child, error) {
		cmd := c.command("postgres", "-D", c.path("data"), "-h", "127.0.0.1", "-p", port, "-c", "unix_socket_directories=")
		for _, s := range settings {
			cmd.Args = append(cmd.Args, "-c", s)
		}
		return spawn(ctx, cmd, c.home, c.as)
	}, func(ctx context.Context, address string) error {
		conn, err := pgx.Connect(ctx, postgresURL(address, "postgres", p.password))
		if err != nil {
			return err
		}
		return conn.Close(ctx)
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

// Stop shuts the server down and waits for it.
func (p *Postgres) Stop() error { return p.child.stop() }

// Database returns the URL of the named database, which it makes on first use.
// Its owner is a role of the same name with no special rights, as a hosted
// Postgres would give; a superuser would not be bound by row-level security.
func (p *Postgres) Database(ctx context.Context, name string) (string, error) {
	conn, err := pgx.Connect(ctx, postgresURL(p.address, "postgres", p.password))
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	var statements []string
	err = conn.QueryRow(ctx, `SELECT array_remove(ARRAY[
		CASE WHEN NOT EXISTS (SELECT FROM pg_roles WHERE rolname = $1::text) THEN format('CREATE ROLE %I LOGIN PASSWORD %L', $1, $2::text) END,
		CASE WHEN NOT EXISTS (SELECT FROM pg_database WHERE datname = $1::text) THEN format('CREATE DATABASE %I OWNER %I', $1, $1) END
	], NULL)`, name, p.password).Scan(&statements)
	for _, statement := range statements {
		if err == nil {
			_, err = conn.Exec(ctx, statement)
		}
	}
	if err != nil {
		return "", fmt.Errorf("make the database %s: %w", name, err)
	}
	return postgresURL(p.address, name, p.password), nil
}

// Drop removes a database, even one that is in use.
func (p *Postgres) Drop(ctx context.Context, name string) error {
	conn, err := pgx.Connect(ctx, postgresURL(p.address, "postgres", p.password))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, "DROP DATABASE "+pgx.Identifier{name}.Sanitize()+" WITH (FORCE)")
	return err
}

func postgresURL(address, name, password string) string {
	u := url.URL{Scheme: "postgres", User: url.UserPassword(name, password), Host: address, Path: name, RawQuery: "sslmode=disable"}
	return u.String()
}
