package store

import (
	"context"
	"fmt"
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
	var after Decision
	if page.Cursor == FeedNow {
		after.Written = horizon
	} else if page.Cursor != "" {
		written, id, _ := strings.Cut(page.Cursor, ".")
		if after.Written, err = strconv.ParseUint(written, 10, 64); err == nil {
			after.ID, err = uuid.Parse(id)
		}
		if err != nil || after.Written > horizon {
			return Feed{}, ErrBadCursor
		}
	}
	where, size := tx.matching(filter), page.size()
	where.add(true, "(written, id) > (%s, %s) AND written < %s", after.Written, after.ID, horizon)
	rows, err := tx.namedDecisions(ctx, where.rows("written, id", size+1), "d.written, d.id", where.args)
	if len(rows) > size {
		return Feed{Items: rows[:size], NextCursor: rows[size-1].FeedCursor(), More: true}, err
	}
	return Feed{Items: orEmpty(rows), NextCursor: Decision{Written: horizon}.FeedCursor()}, err
}
