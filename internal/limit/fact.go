package limit

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"
)

// The value tells a repeat of one command, after a lost reply, from a second caller.
var (
	rememberScript = redis.NewScript(`
if redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) or redis.call('GET', KEYS[1]) == ARGV[1] then return 1 end
return 0`)
	recallScript = redis.NewScript(`return redis.call('EXISTS', KEYS[1])`)
)

// Remember implements Store.
func (r *Redis) Remember(ctx context.Context, org uuid.UUID, key string, ttl time.Duration) (bool, error) {
	return r.fact(ctx, rememberScript, org, key, uuid.NewString(), ttl.Milliseconds())
}

// Recall implements Store.
func (r *Redis) Recall(ctx context.Context, org uuid.UUID, key string) (bool, error) {
	return r.fact(ctx, recallScript, org, key)
}

func (r *Redis) fact(ctx context.Context, script *redis.Script, org uuid.UUID, key string, args ...any) (bool, error) {
	answer, err := r.calls.run(ctx, script, []string{orgPrefix(org) + "fact:" + key}, args...).Bool()
	if err != nil {
		return false, fmt.Errorf("ask Redis: %w", err)
	}
	return answer, nil
}

type orgKey struct {
	org uuid.UUID
	key string
}

// Remember implements Store.
func (m *Memory) Remember(_ context.Context, org uuid.UUID, key string, ttl time.Duration) (bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := m.now()
	if len(m.facts)%1024 == 0 {
		maps.DeleteFunc(m.facts, func(_ orgKey, until time.Time) bool { return !now.Before(until) })
	}
	if now.Before(m.facts[orgKey{org, key}]) {
		return false, nil
	}
	m.facts[orgKey{org, key}] = now.Add(ttl)
	return true, nil
}

// Recall implements Store.
func (m *Memory) Recall(_ context.Context, org uuid.UUID, key string) (bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.now().Before(m.facts[orgKey{org, key}]), nil
}
