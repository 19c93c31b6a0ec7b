package app

import (
	"context"
	"errors"
	"net"
	"net/http"
	"runtime"
	"sync"
	"time"

	"github.com/toolgate/toolgate/internal/config"
)

// heapFloor is allocated and never touched, so it takes no memory itself. Without it, a node whose
// live heap is a few megabytes would collect garbage dozens of times a second.
const heapFloor = 24 << 20

// Run serves until ctx ends. It then lets calls in flight finish, and writes the rest of the log.
func (a *App) Run(ctx context.Context) error {
	defer runtime.KeepAlive(make([]byte, heapFloor))
	defer a.db.Close()
	defer a.counters.Close()
	defer a.telemetry.Close(ctx)
	defer a.outbox.Close()
	stopMetrics, err := a.serveMetrics(ctx)
	if err != nil {
		return err
	}
	defer stopMetrics() //nolint:errcheck // nothing is left to lose

	// The background outlives ctx, because draining calls still need it.
	background, stopBackground := context.WithCancel(context.WithoutCancel(ctx))
	var workers sync.WaitGroup
	var logErr error
	workers.Go(func() { a.gateway.Run(background) })
	workers.Go(func() { a.recorder.Sweep(background) })
	workers.Go(func() { a.recorder.AnnounceLimits(background) })
	workers.Go(func() { logErr = a.recorder.Run(background) })

	if a.Config.Role != config.RoleGateway {
		workers.Go(func() { a.jobs.Run(background) })
	}

	serveErr := a.serve(ctx)
	stopBackground()
	workers.Wait()
	return errors.Join(serveErr, logErr)
}

func (a *App) serve(ctx context.Context) error {
	requests, cancelRequests := context.WithCancelCause(context.WithoutCancel(ctx))
	abandon := func() { cancelRequests(http.ErrServerClosed) }
	defer abandon()
	server := newServer(requests, trustProxies(a.Config.TrustedProxies, a.retireConnections(a.routes())), a.log)
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(a.listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	a.stopping.Store(true)
	// A balancer needs time to see that readiness has dropped, and sends calls until it does.
	time.Sleep(a.Config.DrainDelay)
	a.gateway.Drain()
	a.bridges.Drain(requests)
	if a.Config.DrainDelay > 0 && a.listener.Close() == nil {
		if err := <-failed; !errors.Is(err, net.ErrClosed) {
			a.log.Warn("the listener had failed before it was closed", "error", err)
		}
		time.Sleep(lastRequests)
	}
	// Calls that outlast the drain are cancelled, and get a moment to be recorded.
	defer time.AfterFunc(a.Config.DrainTimeout, abandon).Stop()
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), a.Config.DrainTimeout+2*time.Second)
	defer cancel()
	defer a.bridges.Close(requests)
	if server.Shutdown(patience) != nil {
		return server.Close()
	}
	return nil
}
