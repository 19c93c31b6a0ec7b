// Package admit takes a caller's parsed calls, and gives each a [Refusal] or a [Ticket]. It is the
// only part of the live path that touches counters, marks, approvals and the decision log. It knows
// nothing of HTTP.
//
// [Calls.Admit] makes every verdict, and [Ticket.Finish] ends every call that was admitted.
package admit

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/maypok86/otter/v2"
	"golang.org/x/time/rate"

	"github.com/toolgate/toolgate/gateway/internal/shadow"
	"github.com/toolgate/toolgate/internal/approval"
	"github.com/toolgate/toolgate/internal/audit"
	"github.com/toolgate/toolgate/internal/fair"
	"github.com/toolgate/toolgate/internal/limit"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/internal/telemetry"
	"github.com/toolgate/toolgate/internal/webhook"
)

// admissionsPerCPU is enough to keep a processor busy while the others wait for Redis.
const admissionsPerCPU = 32

// Dependencies are what an [Admitter] is built from.
type Dependencies struct {
	Counters  limit.Counters
	Marks     limit.Marks
	Values    limit.Values
	Approvals *approval.Service
	Checker   *webhook.Checker
	Recorder  *audit.Recorder
	Shadows   *shadow.Queue
	Keys      *secret.Keyring
	Telemetry *telemetry.Telemetry
}

// Admitter is what all of a node's calls share.
type Admitter struct {
	Dependencies
	metrics *metrics
	retries *retryQueue
	// admitting bounds the calls that are being judged and charged. In a flood the rest wait here, by
	// organisation, and not in the scheduler, where everyone would wait behind them.
	admitting fair.Pool
	// approvalRates has a limiter for each grant.
	approvalRates  *otter.Cache[uuid.UUID, *rate.Limiter]
	serverSessions *otter.Cache[limit.Key, string]
	warnings       rate.Sometimes
}

// New returns an admitter. It needs [Admitter.Run].
func New(deps Dependencies) *Admitter {
	return &Admitter{
		Dependencies: deps, metrics: newMetrics(deps.Telemetry), retries: newRetryQueue(), warnings: rate.Sometimes{Interval: 10 * time.Second},
		admitting: fair.Pool{Capacity: admissionsPerCPU * fair.CPU.Capacity}, serverSessions: newServerSessionCache(),
		approvalRates: otter.Must(&otter.Options[uuid.UUID, *rate.Limiter]{
			MaximumSize: 20_000, ExpiryCalculator: otter.ExpiryWriting[uuid.UUID, *rate.Limiter](time.Hour),
		}),
	}
}

// Run repeats the writes that Redis did not take, until ctx ends.
func (a *Admitter) Run(ctx context.Context) {
	if lost := a.retries.run(ctx); lost > 0 {
		a.Telemetry.Log.Error("the node stopped before Redis took some refunds and renewals of marks", "count", lost)
	}
}

// LogFull reports whether the organisation's calls must wait, because more could not be recorded.
func (a *Admitter) LogFull(org uuid.UUID) bool { return a.Recorder.Full(org) }

// warn logs a failure, but not so often that an outage floods the log.
func (a *Admitter) warn(ctx context.Context, message string, err error) {
	a.warnings.Do(func() { a.Telemetry.Log.ErrorContext(ctx, message, "error", err) })
}
