package limit

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

const (
	pingTimeout = time.Second
	// backgroundTimeout bounds one command that no call waits for.
	backgroundTimeout = 2 * time.Second

	batchSize = 500 // keeps any one script short
)

// Redis is a Store that all nodes share. Each value is one node.
type Redis struct {
	client     redis.UniversalClient
	calls      *pipeline
	scripts    scripts
	journalCap int

	node        uuid.UUID
	leases      sync.Map // organisation → time.Time until which this node surely holds it
	lastTrouble atomic.Pointer[time.Time]
	stopRenewal func()
	stopCalls   func()
}

// NewRedis returns a store for the Redis at rawURL, which need not be up yet.
// The node keeps its leases until Close, even once ctx has ended, so that calls
// can finish during a shutdown.
func NewRedis(ctx context.Context, rawURL string) (*Redis, error) {
	return newRedis(ctx, rawURL, clockLua)
}

func newRedis(ctx context.Context, rawURL, clock string) (*Redis, error) {
	options, err := redis.ParseURL(rawURL)
	if _, quotesPassword := errors.AsType[*url.Error](err); quotesPassword {
		return nil, errors.New("the Redis URL is malformed: use redis://:password@host:6379, with special characters percent-encoded")
	}
	if err != nil {
		return nil, fmt.Errorf("the Redis URL is not usable: %w", err)
	}
	options.ContextTimeoutEnabled = true
	options.MaxRetries, options.DialerRetries = 1, 1
	options.Protocol = 2
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	r := &Redis{client: redis.NewClient(options), scripts: newScripts(clock), journalCap: journalBytes, node: uuid.New()}

	r.calls = newPipeline(r.client)
	r.stopCalls = spawn(ctx, pipelines, r.calls.serve)
	r.stopRenewal = spawn(ctx, 1, r.keepLeases)
	return r, nil
}

// spawn runs copies of work until stop is called.
func spawn(ctx context.Context, copies int, work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	for range copies {
		running.Go(func() { work(ctx) })
	}
	return func() { cancel(); running.Wait() }
}

// Reserve implements Store. After an error other than ErrJournalFull or
// ErrCancelled, the reservation may yet land: Cancel it.
func (r *Redis) Reserve(ctx context.Context, res Reservation) (Result, error) {
	if err := checkCharges(res.Charges); err != nil {
		return Result{}, err
	}
	var entry []byte
	if len(res.Entry) > 0 {
		if err := r.holdLease(ctx, res.Org); err != nil {
			return Result{}, fmt.Errorf("take a lease in Redis: %w", err)
		}
		entry = slices.Concat(r.node[:], res.Entry)
	}
	keys, args := callArguments(res.Org, res.Call, entry, res.Charges)
	reply, err := r.calls.run(ctx, r.scripts.reserve, keys, append(args, r.journalCap)...).Int64Slice()
	if err != nil {
		return Result{}, fmt.Errorf("reserve in Redis: %w", err)
	}
	switch at := time.UnixMicro(reply[1]); reply[0] {
	case statusAdmitted:
		return Result{Admitted: true, At: at}, nil
	case statusRefused:
		return Result{Exceeded: int(reply[2]), RetryAfter: time.Duration(reply[3]) * time.Microsecond, At: at}, nil
	case statusFull:
		return Result{}, ErrJournalFull
	case statusCancelled:
		return Result{}, ErrCancelled
	}
	return Result{}, fmt.Errorf("reserve in Redis: unknown status %d", reply[0])
}

// Cancel implements Store.
func (r *Redis) Cancel(ctx context.Context, res Reservation) error {
	return r.undo(ctx, res.Org, res.Call, "", res.Charges)
}

// Refund implements Store.
func (r *Redis) Refund(ctx context.Context, org, call uuid.UUID, at time.Time, charges []Charge) error {
	return r.undo(ctx, org, call, fmt.Sprint(at.UnixMicro()), charges)
}

func (r *Redis) undo(ctx context.Context, org, call uuid.UUID, at string, charges []Charge) error {
	if err := checkCharges(charges); err != nil {
		return err
	}
	keys, args := callArguments(org, call, at, charges)
	if err := r.run(ctx, r.scripts.undo, keys, args...).Err(); err != nil {
		return fmt.Errorf("give charges back in Redis: %w", err)
	}
	return nil
}

// Settle implements Store.
func (r *Redis) Settle(ctx context.Context, org uuid.UUID, calls []uuid.UUID) error {
	for batch := range slices.Chunk(calls, batchSize) {
		args := make([]any, len(batch))
		for i := range batch {
			args[i] = batch[i][:]
		}
		if err := r.run(ctx, r.scripts.settle, []string{journalKey(org)}, args...).Err(); err != nil {
			return fmt.Errorf("settle the journal in Redis: %w", err)
		}
	}
	return nil
}

// Ping implements Store.
func (r *Redis) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	return r.client.Ping(ctx).Err()
}

// Close gives up the node's leases, so that what it has not settled is swept at once.
func (r *Redis) Close() error {
	r.stopCalls()
	r.stopRenewal()
	ctx, cancel := context.WithTimeout(context.Background(), pingTimeout)
	defer cancel()
	_ = r.renew(ctx, r.run, 0, r.leasedOrgs()) // failing that, they lapse by themselves
	return r.client.Close()
}

func (r *Redis) run(ctx context.Context, script *redis.Script, keys []string, args ...any) *redis.Cmd {
	ctx, cancel := context.WithTimeout(ctx, backgroundTimeout)
	defer cancel()
	return script.Run(ctx, r.client, keys, args...)
}
