package limit

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"
)

// Usage implements Store.
func (r *Redis) Usage(ctx context.Context, org uuid.UUID, counters []Counter) ([]int64, error) {
	ctx, cancel := context.WithTimeout(ctx, backgroundTimeout)
	defer cancel()
	prefix, pipeline := orgPrefix(org), r.client.Pipeline()
	var replies []*redis.Cmd
	for batch := range slices.Chunk(counters, batchSize) {
		keys := make([]string, len(batch))
		for i, counter := range batch {
			keys[i] = counterKey(prefix, counter)
		}
		// A pipeline cannot fall back from a script's hash to its text, so it sends the text.
		replies = append(replies, r.scripts.usage.Eval(ctx, pipeline, keys))
	}
	_, _ = pipeline.Exec(ctx) // Each reply carries the error too.
	totals := make([]int64, 0, len(counters))
	for _, reply := range replies {
		batch, err := reply.Int64Slice()
		if err != nil {
			return nil, fmt.Errorf("read counters in Redis: %w", err)
		}
		totals = append(totals, batch...)
	}
	return totals, nil
}

// Reset implements Store.
func (r *Redis) Reset(ctx context.Context, org uuid.UUID, counter Counter) error {
	ctx, cancel := context.WithTimeout(ctx, backgroundTimeout)
	defer cancel()
	if err := r.client.Del(ctx, counterKey(orgPrefix(org), counter)).Err(); err != nil {
		return fmt.Errorf("reset a counter in Redis: %w", err)
	}
	return nil
}

// Usage implements Store.
func (m *Memory) Usage(_ context.Context, org uuid.UUID, counters []Counter) ([]int64, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now, totals := m.now().UnixMicro(), make([]int64, len(counters))
	for i, counter := range counters {
		for _, b := range m.counters[orgCounter{org, counter}].live(now) {
			totals[i] += b.amount
		}
	}
	return totals, nil
}

// Reset implements Store.
func (m *Memory) Reset(_ context.Context, org uuid.UUID, counter Counter) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.counters, orgCounter{org, counter})
	return nil
}
