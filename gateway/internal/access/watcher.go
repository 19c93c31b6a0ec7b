package access

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/wait"
)

const watchEvery = 250 * time.Millisecond

// Why a [Watcher] cancels a request.
var (
	ErrRevoked  = errors.New("the grant has ended")
	ErrStale    = errors.New("the grant can no longer be confirmed")
	ErrReplaced = errors.New("the credential has been replaced")
	ErrDraining = errors.New("the node is stopping")
)

// Watcher cancels the open requests of grants that end. One goroutine watches them all, so each
// costs no timer.
type Watcher struct {
	reload func(context.Context, *Caller) (*Caller, error)

	mu   sync.Mutex
	open map[*watched]struct{}
	// reloading holds the organisations whose callers are being read again.
	reloading map[uuid.UUID]bool
	draining  bool
}

type watched struct {
	caller       *Caller
	listens      bool
	cancel       context.CancelCauseFunc
	toolsChanged func()
}

// NewWatcher returns a watcher of the cache's callers. It needs [Watcher.Run].
func NewWatcher(cache *Cache) *Watcher {
	return newWatcher(cache.reload)
}

func newWatcher(reload func(context.Context, *Caller) (*Caller, error)) *Watcher {
	return &Watcher{reload: reload, open: map[*watched]struct{}{}, reloading: map[uuid.UUID]bool{}}
}

// Watch cancels a request if its grant ends before stop is called. One that only listens for
// notifications also ends with its token or its credential, when its grant cannot be confirmed, and when the node drains.
// toolsChanged, if it is set, hears when the caller's list of tools changes. It must not wait.
func (w *Watcher) Watch(caller *Caller, listens bool, cancel context.CancelCauseFunc, toolsChanged func()) (stop func()) {
	request := &watched{caller, listens, cancel, toolsChanged}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.open[request] = struct{}{}
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.open, request)
	}
}

// Count is how many requests are watched.
func (w *Watcher) Count() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.open)
}

// Drain ends the requests that only listen, from now on.
func (w *Watcher) Drain() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.draining = true
}

// Draining reports whether Drain has been called.
func (w *Watcher) Draining() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.draining
}

// Run watches until ctx ends. Each organisation's callers are read again in a goroutine of its own,
// so that a slow one delays no other's revocations.
func (w *Watcher) Run(ctx context.Context) {
	var reloads sync.WaitGroup
	defer reloads.Wait()
	for wait.For(ctx, watchEvery) {
		for org, outdated := range w.cancelEnded() {
			reloads.Go(func() { w.reloadOrg(ctx, org, outdated) })
		}
	}
}

// cancelEnded cancels what is known to have ended, and returns the requests that need Postgres to tell.
func (w *Watcher) cancelEnded() (outdated map[uuid.UUID][]*watched) {
	outdated = map[uuid.UUID][]*watched{}
	w.mu.Lock()
	defer w.mu.Unlock()
	for request := range w.open {
		switch caller := request.caller; {
		case request.listens && w.draining:
			request.cancel(ErrDraining)
		case caller.confirmed():
			request.cancelIfExpired()
		case !w.reloading[caller.OrgID]:
			outdated[caller.OrgID] = append(outdated[caller.OrgID], request)
		}
	}
	for org := range outdated {
		w.reloading[org] = true
	}
	return outdated
}

// cancelIfExpired lets the calls of a token that has only been replaced finish.
func (r *watched) cancelIfExpired() {
	if passed(r.caller.ExpiresAt) || r.listens && r.caller.expired() {
		r.cancel(ErrRevoked)
	}
}

func (w *Watcher) reloadOrg(ctx context.Context, org uuid.UUID, requests []*watched) {
	var now *Caller
	var err error
	for _, request := range requests {
		// Once Postgres has failed, the rest of this round does not wait for it.
		if err == nil || errors.Is(err, ErrBadToken) {
			now, err = w.reload(ctx, request.caller)
		}
		if err == nil && request.toolsChanged != nil && !request.caller.sameTools(now) {
			request.toolsChanged()
		}
		if err == nil && request.listens && now.Server != nil && (request.caller.Credential != now.Credential || request.caller.Server.Credentials != now.Server.Credentials) {
			request.cancel(ErrReplaced)
		}
		w.mu.Lock()
		if err == nil {
			request.caller = now
		}
		w.mu.Unlock()
		if errors.Is(err, ErrBadToken) {
			request.cancel(ErrRevoked)
		}
		if request.cancelIfExpired(); err != nil && request.listens && !request.caller.confirmed() {
			request.cancel(ErrStale)
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.reloading, org)
}
