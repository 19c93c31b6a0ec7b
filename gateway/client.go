package gateway

import (
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/toolgate/toolgate/internal/mcp"
)

const (
	keepAliveEvery = 15 * time.Second
	// A client must take writeChunk bytes within writeTimeout, or lose its connection.
	writeChunk   = 256 << 10
	writeTimeout = 30 * time.Second
)

// clientWriter sends one reply, whole or as a stream of events.
type clientWriter struct {
	http.ResponseWriter

	// mu keeps keep-alive comments from falling inside an event.
	mu        sync.Mutex
	keepAlive *time.Timer
	claimed   bool
}

func (w *clientWriter) sendJSON(status int, body []byte) { w.send(status, mcp.MediaJSON, body) }

func (w *clientWriter) send(status int, contentType string, body []byte) {
	header := w.Header()
	if len(body) > 0 {
		header.Set("Content-Type", contentType)
	}
	header.Set("Content-Length", strconv.Itoa(len(body)))
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = w.write(body) // a client that has gone needs no telling
}

func (w *clientWriter) write(data []byte) error {
	connection := http.NewResponseController(w.ResponseWriter)
	for chunk := range slices.Chunk(data, writeChunk) {
		_ = connection.SetWriteDeadline(time.Now().Add(writeTimeout))
		if _, err := w.Write(chunk); err != nil {
			return err
		}
	}
	return nil
}

// claim keeps hold from doing anything more, and reports whether the reply has begun as a stream.
func (w *clientWriter) claim() (streaming bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.claimed = true
	return w.keepAlive != nil
}

// hold begins the reply as a stream unless it was claimed. Any goroutine may call it.
func (w *clientWriter) hold() {
	if !w.mu.TryLock() {
		return // it is being written to
	}
	defer w.mu.Unlock()
	if !w.claimed {
		w.begin()
	}
}

func (w *clientWriter) beginStream() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.begin()
}

func (w *clientWriter) begin() {
	if w.keepAlive != nil {
		return
	}
	header := w.Header()
	header.Set("Content-Type", mcp.MediaSSE)
	header.Set("Cache-Control", "no-store, no-transform")
	header.Set("X-Accel-Buffering", "no")
	w.WriteHeader(http.StatusOK)
	_ = http.NewResponseController(w.ResponseWriter).Flush()
	w.keepAlive = time.AfterFunc(keepAliveEvery, func() { _ = w.sendEvent(mcp.Event{}) })
}

func (w *clientWriter) sendEvent(event mcp.Event) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.keepAlive == nil {
		return http.ErrAbortHandler
	}
	w.keepAlive.Reset(keepAliveEvery)
	if err := w.write(event.Append(nil)); err != nil {
		return err
	}
	return http.NewResponseController(w.ResponseWriter).Flush()
}

// close ends all writing, as the handler is about to return.
func (w *clientWriter) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.claimed = true; w.keepAlive != nil {
		w.keepAlive.Stop()
		w.keepAlive = nil
		// The stream's last bytes must not fall foul of the deadline of an old write.
		_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(writeTimeout))
	}
}
