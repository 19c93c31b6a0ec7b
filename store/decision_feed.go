package store

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"sort"
	"strconv"
	"strings"

	"github.com/google/uuid"
)

// Feed is a stretch of the decision log, in the order of writing.
type Feed struct {
	Items      []Decision `json:"items"`
	NextCursor string     `json:"next_cursor" doc:"Never empty: keep it, and ask again with it"`
	More       bool       `json:"more" doc:"Whether further rows are ready now"`
}

// FeedNow is the cursor of a feed that skips the past.
const FeedNow = "now"

// FeedCursor is the place in the feed just after this row.
func (d Decision) FeedCursor() string { return fmt.Sprintf("%d.%s", d.Written, d.ID) }

// DecisionFeed returns the rows written after a cursor, or from the start if it is empty. It stops
// short of the oldest transaction that is still open, so nothing can later appear behind its cursor.
func (tx *Tx) DecisionFeed(ctx context.Context, filter DecisionFilter, page Page) (Feed, error) {
	horizon, err := scalar[uint64](ctx, tx.conn, `SELECT pg_snapshot_xmin(pg_current_snapshot())`)
	if err != nil {
		return Feed{}, err
	}
	var after feedPosition
	if page.Cursor == FeedNow {
		after.written = horizon
	} else if page.Cursor != "" {
		if after, err = parseFeedCursor(page.Cursor); err != nil || after.written > horizon {
			return Feed{}, ErrBadCursor
		}
	}
	rows, more, err := fillPage(after, page.Size(), DefaultPageSize, Decision.feedPosition, func(after feedPosition, limit int) ([]Decision, error) {
		where := tx.matching(filter)
		where.add(true, "(written, id) > (%s, %s) AND written < %s", after.written, after.id, horizon)
		return tx.namedDecisions(ctx, where.rows("written, id", limit), "d.written, d.id", where.args)
	})
	if more {
		return Feed{Items: rows, NextCursor: rows[len(rows)-1].FeedCursor(), More: true}, err
	}
	return Feed{Items: orEmpty(rows), NextCursor: Decision{Written: horizon}.FeedCursor()}, err
}

// After returns what follows cursor in a feed that was read from start. It reports false if the
// feed does not cover that.
func (f Feed) After(start, cursor string) (_ Feed, covered bool) {
	first, startErr := parseFeedCursor(start)
	after, cursorErr := parseFeedCursor(cursor)
	end, endErr := parseFeedCursor(f.NextCursor)
	if cmp.Or(startErr, cursorErr, endErr) != nil || after.before(first) || f.More && !after.before(end) {
		return Feed{}, false
	}
	f.Items = f.Items[sort.Search(len(f.Items), func(i int) bool { return after.before(f.Items[i].feedPosition()) }):]
	if end.before(after) {
		f.NextCursor = cursor
	}
	return f, true
}

type feedPosition struct {
	written uint64
	id      uuid.UUID
}

func (d Decision) feedPosition() feedPosition { return feedPosition{d.Written, d.ID} }

func (p feedPosition) before(other feedPosition) bool {
	return cmp.Or(cmp.Compare(p.written, other.written), bytes.Compare(p.id[:], other.id[:])) < 0
}

func parseFeedCursor(cursor string) (at feedPosition, err error) {
	written, id, _ := strings.Cut(cursor, ".")
	if at.written, err = strconv.ParseUint(written, 10, 64); err == nil {
		at.id, err = uuid.Parse(id)
	}
	return at, err
}
