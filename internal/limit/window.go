package limit

import "time"

const (
	day           = 24 * time.Hour
	week          = 7 * day
	longestWindow = 36525 * day
	firstMonday   = 4 * day // after the Unix epoch, a Thursday

	rollingBuckets = 60
)

// A schedule says when a charge stops counting. Time is cut into steps, counted
// from an origin, and a charge lapses a tail after the end of its step. All are
// in microseconds.
//
// A calendar window is one step with no tail. A rolling window is a tail after
// a short step: a charge counts for the whole window, and at most a step longer.
type schedule struct{ origin, step, tail int64 }

func (c Counter) schedule() schedule {
	window := c.Window.Microseconds()
	switch {
	case !c.Calendar:
		return schedule{step: window / rollingBuckets, tail: window}
	case c.Window%week == 0:
		return schedule{origin: firstMonday.Microseconds(), step: window}
	default:
		return schedule{step: window}
	}
}

// lapse returns when a charge made at the given time stops counting.
func (s schedule) lapse(at int64) int64 {
	into := (at - s.origin) % s.step
	if into < 0 {
		into += s.step
	}
	return at - into + s.step + s.tail
}
