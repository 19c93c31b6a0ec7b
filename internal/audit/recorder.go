// Package audit brings every judged call to the decision log: in batches, off the call's path, and
// again after a failure.
package audit

import (
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/singleflight"

	"github.com/toolgate/toolgate/internal/fair"
	"github.com/toolgate/toolgate/internal/limit"
	"github.com/toolgate/toolgate/store"
)

// How much may wait in memory for Postgres before calls are refused.
const (
	maxOrgBacklog = 64 << 20
	maxBacklog    = 512 << 20
)

// writerConnections lets a write, a heartbeat and a rebuild go on side by side.
const writerConnections = 3

// Journal is what a recorder needs of Redis.
type Journal interface {
	limit.Journal
	limit.Rebuilder
}

// Recorder gathers a node's decisions. [Recorder.Run] writes them.
type Recorder struct {
	db *store.DB
	// writer serves writes and rebuilds. A call may wait for those while it holds a connection of db's.
	writer  *store.DB
	journal Journal
	log     *slog.Logger

	mu                sync.Mutex
	ready             []*store.Decision
	readyBytes        int
	running           map[uuid.UUID]*store.Decision // forwarded, and not yet shown as running
	denials           map[uuid.UUID]*denialGroups   // by grant
	backlog           fair.Pool
	unsettled         limit.Calls             // written, and still in the journal
	amendments        map[uuid.UUID]amendment // by call
	amending          fair.Pool               // counts those that wait or are being written
	droppedAmendments int
	admitting         *sync.WaitGroup

	limitEvents chan *store.Decision
	batchFull   chan struct{} // ready has reached flushBytes

	// The node's registration.
	node                     uuid.UUID
	registered               atomic.Bool
	askedRound, flushedRound atomic.Int64
	flushDue, heartbeatDue   chan struct{}
	inFlight                 singleflight.Group

	// These belong to Run.
	limitsQueued map[string]time.Time
	unwritten    []*store.Decision
}

// NewRecorder returns a recorder that drops a call from journal once db has it, and that
// rebuilds from db what journal loses.
func NewRecorder(db *store.DB, journal Journal, log *slog.Logger) *Recorder {
	r := &Recorder{
		db: db, writer: db.SeparatePool(writerConnections), journal: journal, log: log,
		running: map[uuid.UUID]*store.Decision{}, denials: map[uuid.UUID]*denialGroups{},
		limitEvents: make(chan *store.Decision, 1000), limitsQueued: map[string]time.Time{}, batchFull: make(chan struct{}, 1),
		backlog: fair.Pool{PerOrg: maxOrgBacklog, Capacity: min(maxBacklog, fair.Memory()/5)}, unsettled: limit.Calls{},
		amendments: map[uuid.UUID]amendment{}, amending: fair.Pool{Capacity: maxAmendments},
		admitting: new(sync.WaitGroup), node: uuid.New(), flushDue: make(chan struct{}, 1), heartbeatDue: make(chan struct{}, 1),
	}
	journal.RebuildFrom(r.rebuildState)
	return r
}

// Full reports whether the organisation's calls must wait, because more could not be recorded.
func (r *Recorder) Full(org uuid.UUID) bool { return r.backlog.Full(org) }

// RecordRefusal records a call that was not forwarded, and returns the id of the row that stands for it.
func (r *Recorder) RecordRefusal(row *store.Decision) uuid.UUID {
	row.Outcome, row.Charges, row.Marks = store.OutcomeRefused, nil, nil
	r.mu.Lock()
	defer r.mu.Unlock()
	grant := r.denials[row.GrantID]
	if grant == nil {
		grant = newDenialGroups()
		r.denials[row.GrantID] = grant
	}
	if shared := grant.merge(row); shared != nil {
		return shared.ID
	}
	r.enqueue(row)
	return row.ID
}

// RecordStart notes a forwarded call, which shows as running if it takes long. row must not change after this.
func (r *Recorder) RecordStart(row *store.Decision) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running[row.ID] = row
}

// RecordFinish records a forwarded call with its outcome. row is a copy of the one that was started.
func (r *Recorder) RecordFinish(row *store.Decision) {
	row.DurationMS = int(time.Since(row.At).Milliseconds())
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.running, row.ID)
	r.enqueue(row)
}

func (r *Recorder) enqueue(row *store.Decision) {
	r.ready = append(r.ready, row)
	before := r.readyBytes
	if r.readyBytes += r.addToBacklog(row, 1); before < flushBytes && r.readyBytes >= flushBytes {
		signal(r.batchFull)
	}
}

// addToBacklog adds a row's rough size in memory to the backlog, or takes it away, and returns the change.
func (r *Recorder) addToBacklog(row *store.Decision, sign int) int {
	size := sign * (700 + len(row.Arguments) + len(row.Result) + len(row.Message) + len(row.Tool))
	r.backlog.Add(row.OrgID, size)
	return size
}

// Backlog is roughly how many bytes wait in memory for Postgres.
func (r *Recorder) Backlog() int { return r.backlog.Total() }
