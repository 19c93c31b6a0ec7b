package limit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"
)

// A node holds a lease on its part of each journal that it writes to. They are
// kept in one sorted set, as "node/organisation" scored by the end of the
// lease, which tells a sweeper both who has gone and where to look.
const (
	leasesKey  = "tg:leases"
	leaseTerm  = 10 * time.Second
	renewEvery = 2 * time.Second
	// leaseGrace keeps a lapsed lease listed, in case a last reservation lands after a sweep.
	leaseGrace = time.Minute

	renewLua = `
local ends = string.format('%d', now + ARGV[1])
for i = 2, #ARGV do redis.call('ZADD', KEYS[1], ends, ARGV[i]) end
return 0`
	lapsedLua  = `return redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', string.format('%d', now))`
	releaseLua = `
local ends = redis.call('ZSCORE', KEYS[1], ARGV[2])
if ends and ends + ARGV[1] <= now then redis.call('ZREM', KEYS[1], ARGV[2]) end
return 0`
)

// holdLease makes sure that an entry written now would be found if this node
// died. It asks Redis only for an organisation's first call, or after an outage.
func (r *Redis) holdLease(ctx context.Context, org uuid.UUID) error {
	if until, ok := r.leases.Load(org); ok && time.Until(until.(time.Time)) > renewEvery {
		return nil
	}
	return r.renew(ctx, r.calls.run, leaseTerm, []uuid.UUID{org})
}

type runner func(ctx context.Context, script *redis.Script, keys []string, args ...any) *redis.Cmd

func (r *Redis) renew(ctx context.Context, run runner, term time.Duration, orgs []uuid.UUID) error {
	for batch := range slices.Chunk(orgs, batchSize) {
		until, args := time.Now().Add(term), []any{term.Microseconds()}
		for _, org := range batch {
			args = append(args, r.node.String()+"/"+org.String())
		}
		if err := run(ctx, r.scripts.renew, []string{leasesKey}, args...).Err(); err != nil {
			return err
		}
		for _, org := range batch {
			r.leases.Store(org, until)
		}
	}
	return nil
}

func (r *Redis) leasedOrgs() (orgs []uuid.UUID) {
	for org := range r.leases.Range {
		orgs = append(orgs, org.(uuid.UUID))
	}
	return orgs
}

func (r *Redis) keepLeases(ctx context.Context) {
	ticker := time.NewTicker(renewEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			// The ping lets a node that only sweeps notice an outage too.
			if errors.Join(r.renew(ctx, r.run, leaseTerm, r.leasedOrgs()), r.Ping(ctx)) != nil {
				r.lastTrouble.Store(new(time.Now()))
			}
		}
	}
}

// Sweep implements Store.
func (r *Redis) Sweep(ctx context.Context, record func(ctx context.Context, org uuid.UUID, entries [][]byte) error) error {
	// After an outage every lease has lapsed. Live nodes get time to renew theirs.
	if trouble := r.lastTrouble.Load(); trouble != nil && time.Since(*trouble) < 2*renewEvery {
		return nil
	}
	lapsed, err := r.run(ctx, r.scripts.lapsed, []string{leasesKey}).StringSlice()
	if err != nil {
		return fmt.Errorf("list lapsed leases in Redis: %w", err)
	}
	var failures []error // one organisation's trouble must not hold up the others
	for _, lease := range lapsed {
		if err := r.sweepLease(ctx, lease, record); err != nil {
			failures = append(failures, fmt.Errorf("sweep %s: %w", lease, err))
		}
	}
	return errors.Join(failures...)
}

func (r *Redis) sweepLease(ctx context.Context, lease string, record func(context.Context, uuid.UUID, [][]byte) error) error {
	nodeText, orgText, _ := strings.Cut(lease, "/")
	node, nodeErr := uuid.Parse(nodeText)
	org, orgErr := uuid.Parse(orgText)
	if err := errors.Join(nodeErr, orgErr); err != nil || node == r.node {
		return err
	}
	for cursor, more := uint64(0), true; more; more = cursor != 0 {
		fields, next, err := r.client.HScan(ctx, journalKey(org), cursor, "", batchSize).Result()
		if err != nil {
			return err
		}
		cursor = next
		var calls []uuid.UUID
		var entries [][]byte
		for pair := range slices.Chunk(fields, 2) {
			call, err := uuid.FromBytes([]byte(pair[0])) // fails for the journal's size
			if entry, theirs := strings.CutPrefix(pair[1], string(node[:])); err == nil && theirs {
				calls, entries = append(calls, call), append(entries, []byte(entry))
			}
		}
		if len(calls) == 0 {
			continue
		}
		if err := record(ctx, org, entries); err != nil {
			return err
		}
		if err := r.Settle(ctx, org, calls); err != nil {
			return err
		}
	}
	return r.run(ctx, r.scripts.release, []string{leasesKey}, leaseGrace.Microseconds(), lease).Err()
}
