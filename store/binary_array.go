package store

import (
	"encoding/binary"
	"math"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype"
)

const (
	nullLength    = math.MaxUint32
	postgresEpoch = 946_684_800_000_000 // the year 2000, in Unix microseconds
)

// arrays writes fields of every row as arrays in Postgres's binary format, end to end in one buffer.
// pgx would allocate for each element, and the log has some thirty for every call.
type arrays struct {
	rows   []*Decision
	buffer []byte
	ends   []int
}

// A sync.Pool would lose the buffer to the collections between one write and the next.
var spareArrays atomic.Pointer[arrays]

const maxSpareBytes = 12 << 20

func arraysOf(rows []*Decision) *arrays {
	a := spareArrays.Swap(nil)
	if a == nil {
		a = new(arrays)
	}
	a.rows, a.buffer, a.ends = rows, a.buffer[:0], a.ends[:0]
	return a
}

func (a *arrays) release() {
	if a.rows = nil; cap(a.buffer) <= maxSpareBytes {
		spareArrays.Store(a)
	}
}

// each returns the arrays that have been written. They are good until release.
func (a *arrays) each() [][]byte {
	each, start := make([][]byte, len(a.ends)), 0
	for i, end := range a.ends {
		each[i], start = a.buffer[start:end], end
	}
	return each
}

// add writes an array. put appends a row's element, or returns nil for a null.
func (a *arrays) add(element uint32, put func(to []byte, row *Decision) []byte) {
	const dimensions, mayHoldNulls, firstIndex = 1, 1, 1
	buffer := a.buffer
	for _, word := range [...]uint32{dimensions, mayHoldNulls, element, uint32(len(a.rows)), firstIndex} {
		buffer = binary.BigEndian.AppendUint32(buffer, word)
	}
	for _, row := range a.rows {
		buffer = binary.BigEndian.AppendUint32(buffer, nullLength)
		if longer := put(buffer, row); longer != nil {
			binary.BigEndian.PutUint32(longer[len(buffer)-4:], uint32(len(longer)-len(buffer)))
			buffer = longer
		}
	}
	a.buffer, a.ends = buffer, append(a.ends, len(buffer))
}

func (a *arrays) uuids(field func(*Decision) *uuid.UUID) {
	a.add(pgtype.UUIDOID, func(to []byte, row *Decision) []byte {
		if id := field(row); id != nil {
			return append(to, id[:]...)
		}
		return nil
	})
}

func (a *arrays) times(field func(*Decision) *time.Time) {
	a.add(pgtype.TimestamptzOID, func(to []byte, row *Decision) []byte {
		if at := field(row); at != nil {
			return binary.BigEndian.AppendUint64(to, uint64(at.UnixMicro()-postgresEpoch))
		}
		return nil
	})
}

func (a *arrays) integers(field func(*Decision) *int) {
	a.add(pgtype.Int4OID, func(to []byte, row *Decision) []byte {
		if n := field(row); n != nil {
			return binary.BigEndian.AppendUint32(to, uint32(min(*n, math.MaxInt32)))
		}
		return nil
	})
}

func (a *arrays) texts(field func(*Decision) string) {
	a.add(pgtype.TextOID, func(to []byte, row *Decision) []byte { return append(to, field(row)...) })
}

// names writes empty text as null.
func (a *arrays) names(field func(*Decision) string) {
	a.add(pgtype.TextOID, func(to []byte, row *Decision) []byte {
		if name := field(row); name != "" {
			return append(to, name...)
		}
		return nil
	})
}

// documents writes empty JSON as null.
func (a *arrays) documents(field func(*Decision) []byte) {
	a.add(pgtype.JSONOID, func(to []byte, row *Decision) []byte {
		if text := field(row); len(text) > 0 {
			return append(to, text...)
		}
		return nil
	})
}
