package control

import (
	"context"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/fair"
	"github.com/toolgate/toolgate/store"
)

const (
	tailEvery = 300 * time.Millisecond
	// tailLifetime makes a reader present its token again now and then.
	tailLifetime = 5 * time.Minute
	maxTails     = 256
	// A stream that has fallen behind reads catchUpRows at a time, and so holds roughly tailBytes.
	catchUpRows = 16
	tailBytes   = 256 << 10
)

// tails are a node's live streams.
type tails struct {
	streams fair.Pool

	mu    sync.Mutex
	polls map[uuid.UUID]*sharedPoll
}

// sharedPoll is the latest stretch of an organisation's whole feed. Whichever stream finds it old reads the next.
type sharedPoll struct {
	streams int // under the lock of tails

	mu    sync.Mutex
	due   time.Time
	start string
	feed  store.Feed
	// confirmed are the callers whose access has been checked since the stretch was read.
	confirmed map[tailCaller]bool
}

type tailCaller struct {
	actor  uuid.UUID
	signIn string
	role   store.Role
}

func (t *tails) join(org uuid.UUID) (_ *sharedPoll, leave func(), _ error) {
	if acquired := t.streams.TryAcquire(org, 1); !acquired {
		return nil, nil, refuse(Busy, "Too many live streams are open. Close one, or read the feed.")
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.polls == nil {
		t.polls = map[uuid.UUID]*sharedPoll{}
	}
	if t.polls[org] == nil {
		t.polls[org] = &sharedPoll{}
	}
	poll := t.polls[org]
	poll.streams++
	return poll, func() {
		t.streams.Release(org, 1)
		t.mu.Lock()
		defer t.mu.Unlock()
		if poll.streams--; poll.streams == 0 {
			delete(t.polls, org)
		}
	}, nil
}

// Tail gives send the stretch of the feed after cursor and each that follows it, empty ones too. It
// ends after a few minutes, when the node stops, or when the caller loses access.
func (d Decisions) Tail(ctx context.Context, query DecisionQuery, cursor string, send func(store.Feed) error) error {
	filter, err := readLog(ctx, d.org, query, func(_ *store.Tx, filter store.DecisionFilter) (store.DecisionFilter, error) { return filter, nil })
	if err != nil {
		return err
	}
	poll, leave, err := d.org.service.tails.join(d.org.ID)
	if err != nil {
		return err
	}
	defer leave()
	var due time.Time
	feed, err := d.Feed(ctx, query, store.Page{Cursor: cursor, Limit: catchUpRows})
	for end := time.Now().Add(tailLifetime); err == nil && time.Now().Before(end) && !d.org.service.Stopping(); {
		if err := send(feed); err != nil {
			return err
		}
		cursor, covered := feed.NextCursor, false
		if !feed.More {
			select {
			case <-time.After(time.Until(due)):
			case <-ctx.Done():
				return nil
			}
			if feed, covered, due, err = d.readShared(ctx, poll, cursor); err != nil {
				return err
			}
			feed.Items = d.matching(feed.Items, filter)
		}
		if !covered {
			feed, err = d.Feed(ctx, query, store.Page{Cursor: cursor, Limit: catchUpRows})
		}
	}
	return err
}

func (d Decisions) matching(rows []store.Decision, filter store.DecisionFilter) (matches []store.Decision) {
	for _, row := range rows {
		if filter.Matches(row) {
			matches = append(matches, d.redact(row))
		}
	}
	return matches
}

// readShared returns everyone's rows after cursor, if the poll covers them, and when the next poll is due.
func (d Decisions) readShared(ctx context.Context, poll *sharedPoll, cursor string) (_ store.Feed, covered bool, due time.Time, _ error) {
	poll.mu.Lock()
	defer poll.mu.Unlock()
	caller, stale := tailCaller{d.org.Who.actorID(), d.org.Who.signIn, d.org.Role}, !time.Now().Before(poll.due)
	if stale || !poll.confirmed[caller] {
		start := poll.feed.NextCursor
		if start == "" || poll.feed.More {
			start = cursor
		}
		feed, err := read(ctx, d.org, ViewOwn, func(tx *store.Tx) (store.Feed, error) {
			if !stale {
				return store.Feed{}, nil
			}
			return tx.DecisionFeed(ctx, store.DecisionFilter{}, store.Page{Cursor: start, Limit: store.MaxPageSize})
		})
		if err != nil {
			return feed, false, due, err
		}
		if stale {
			poll.start, poll.feed, poll.due, poll.confirmed = start, feed, time.Now().Add(tailEvery), map[tailCaller]bool{}
		}
		poll.confirmed[caller] = true
	}
	feed, covered := poll.feed.After(poll.start, cursor)
	return feed, covered, poll.due, nil
}
