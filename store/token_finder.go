package store

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
)

const (
	maxLookups     = 2000
	lookupTimeout  = 3 * time.Second
	pauseAfterMiss = 50 * time.Millisecond
)

var errTooManyLookups = errors.New("too many tokens are waiting to be looked up")

// tokenFinder finds the organisations that one kind of token belongs to. Anyone can send tokens, so
// those that arrive together share a query, one query runs at a time, and it pauses after a miss. A
// flood then costs Postgres 20 queries a second, and delays a good token by one pause.
type tokenFinder struct {
	querying sync.Mutex

	mu   sync.Mutex
	next *lookups
}

type tokenFinders struct {
	grants, bridges, keys, invitations, directories tokenFinder
}

type lookups struct {
	orgs map[string]uuid.UUID // by hash; nil for a token that does not exist
	err  error
	done chan struct{}
}

// find asks function, which takes a hash and returns its organisation.
func (f *tokenFinder) find(ctx context.Context, db *DB, function string, hash []byte) (uuid.UUID, error) {
	f.mu.Lock()
	if f.next == nil {
		f.next = &lookups{orgs: map[string]uuid.UUID{}, done: make(chan struct{})}
		go f.runBatch(context.WithoutCancel(ctx), db, function)
	}
	batch := f.next
	if len(batch.orgs) >= maxLookups {
		f.mu.Unlock()
		return uuid.Nil, errTooManyLookups
	}
	batch.orgs[string(hash)] = uuid.Nil
	f.mu.Unlock()

	select {
	case <-ctx.Done():
		return uuid.Nil, ctx.Err()
	case <-batch.done:
	}
	org := batch.orgs[string(hash)]
	if org == uuid.Nil && batch.err == nil {
		return org, ErrNotFound
	}
	return org, batch.err
}

func (f *tokenFinder) runBatch(ctx context.Context, db *DB, function string) {
	f.querying.Lock()
	defer f.querying.Unlock()
	f.mu.Lock()
	batch := f.next
	f.next = nil
	f.mu.Unlock()

	type owner struct {
		Hash []byte
		Org  uuid.UUID
	}
	var hashes [][]byte
	for hash := range batch.orgs {
		hashes = append(hashes, []byte(hash))
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	var found []owner
	found, batch.err = asAccount(ctx, db, uuid.Nil, func(conn pgx.Tx) ([]owner, error) {
		return many[owner](ctx, conn, `SELECT hash, org FROM unnest($1::bytea[]) AS hash, `+function+`(hash) AS found(org)`, hashes)
	})
	for _, token := range found {
		batch.orgs[string(token.Hash)] = token.Org
	}
	close(batch.done)
	if len(found) < len(hashes) {
		time.Sleep(pauseAfterMiss)
	}
}
