package control

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/toolgate/toolgate/internal/fair"
	"github.com/toolgate/toolgate/internal/replay"
	"github.com/toolgate/toolgate/store"
)

const (
	scansAtOnce      = 4
	scanQueueTimeout = 20 * time.Second
	scanTimeout      = 2 * time.Minute
	// scanTurn is how long a scan keeps a processor before others may have it.
	scanTurn = 20 * time.Millisecond
)

func (r Replays) acquireSlot(ctx context.Context) (release func(), _ error) {
	ctx, cancel := context.WithTimeout(ctx, scanQueueTimeout)
	defer cancel()
	scans := &r.org.service.scans
	switch err := scans.Acquire(ctx, r.org.ID, 1); {
	case err == nil:
		return func() { scans.Release(r.org.ID, 1) }, nil
	case slices.Contains(scans.FullOrgs(), r.org.ID):
		return nil, refuse(Busy, "Your organisation is already replaying or learning from its log. Try again when that has ended.")
	}
	return nil, refuse(Busy, "Too many replays are running. Try again shortly.")
}

type logReader interface {
	Scan() store.Scan
	Add(*store.PastCall) error
}

// scanLog feeds a reader the calls that it asks for. Each page has a short transaction of its
// own, and no connection is held while calls are judged or progress is reported. complete reads what
// the reader needs once prepare has made it.
func scanLog[R logReader](ctx context.Context, o *Org, progress func(replay.Progress) error, prepare func(*store.Tx) (computation[R], error), complete func(*store.Tx, R) error) (reader R, _ error) {
	if err := o.authorise(View); err != nil {
		return reader, err
	}
	release, err := o.Replays.acquireSlot(ctx)
	if err != nil {
		return reader, err
	}
	defer release()
	if reader, err = compute(ctx, o, View, prepare); err != nil {
		return reader, err
	}
	if _, err = read(ctx, o, View, func(tx *store.Tx) (R, error) { return reader, complete(tx, reader) }); err != nil {
		return reader, err
	}
	timed, cancel := context.WithTimeout(ctx, scanTimeout)
	defer cancel()
	switch err = o.Replays.scanPages(timed, reader, progress); {
	case errors.Is(err, replay.ErrTooManyCounters):
		err = invalidBecause("", err)
	case err != nil && timed.Err() != nil && ctx.Err() == nil:
		err = invalid("since", "These calls take over %.0f minutes to read. Choose a shorter period, or one grant.", scanTimeout.Minutes())
	}
	return reader, err
}

func (r Replays) scanPages(ctx context.Context, reader logReader, progress func(replay.Progress) error) (err error) {
	scan := reader.Scan()
	var done replay.Progress
	if done.Total, err = read(ctx, r.org, View, func(tx *store.Tx) (int, error) { return tx.EstimateCalls(ctx, scan) }); err != nil {
		return err
	}
	for more := true; more; {
		if done.Total = max(done.Total, done.Read); progress != nil {
			if err := progress(done); err != nil {
				return err
			}
		}
		var calls []store.PastCall
		more, err = read(ctx, r.org, View, func(tx *store.Tx) (more bool, err error) {
			calls, more, err = tx.NextCalls(ctx, &scan)
			return more, err
		})
		for len(calls) > 0 && err == nil {
			fair.CPU.Run(r.org.ID, func() {
				for end := time.Now().Add(scanTurn); len(calls) > 0 && err == nil && time.Now().Before(end); calls = calls[1:] {
					if scan.Covers(&calls[0]) {
						done.Read += calls[0].Count
					}
					err = reader.Add(&calls[0])
				}
			})
			err = cmp.Or(err, ctx.Err())
		}
		if err != nil {
			return err
		}
	}
	return nil
}
