// Package webhook tells an organisation's own systems what has happened: signed, from a queue in
// Postgres, and again after a failure.
package webhook

import (
	"context"
	"encoding/json"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/store"
)

// The types of [Event].
const (
	EventApprovalRequested = "approval.requested"
	EventLimitReached      = "limit.reached"
	EventToolsChanged      = "tools.changed"
	// EventTest goes only to the webhook that is being tried.
	EventTest = "webhook.test"
)

// EventTypes are those that a webhook can ask for.
var EventTypes = []string{EventApprovalRequested, EventLimitReached, EventToolsChanged}

// Event is something that has happened.
type Event struct {
	Type string
	// ServerID is the server that it concerns.
	ServerID uuid.UUID
	// Summary is one plain sentence. It may hold strangers' text.
	Summary string
	// Details are further paragraphs of such text, for Slack alone.
	Details []string
	// Path is the dashboard's page for the event, from its root.
	Path string
	// Data is encoded as JSON.
	Data any
	// Subject, if set, keeps a webhook from hearing of the same thing twice within [QuietPeriod].
	Subject string
}

// QuietPeriod is how long a webhook hears no more of an event's subject.
const QuietPeriod = 10 * time.Minute

// message is an event as it is queued and sent.
type message struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Summary   string    `json:"summary"`
	Details   []string  `json:"details,omitempty"`
	// URL is a path while the message is in the queue.
	URL  string          `json:"url"`
	Data json.RawMessage `json:"data"`
}

// Announce queues an event for every webhook that wants it. It is sent only if tx commits.
func Announce(ctx context.Context, tx *store.Tx, event Event) error {
	notice, err := event.Queued()
	if err != nil {
		return err
	}
	return tx.QueueDeliveries(ctx, notice, event.ServerID, QuietPeriod)
}

// Queued returns the event as the queue holds it.
func (e Event) Queued() (store.QueuedEvent, error) {
	data, err := json.Marshal(e.Data)
	if err != nil {
		return store.QueuedEvent{}, err
	}
	payload, err := json.Marshal(message{e.Type, time.Now().UTC(), store.CleanText(e.Summary, 1000), e.Details, e.Path, data})
	return store.QueuedEvent{Event: e.Type, Subject: e.Subject, Payload: payload}, err
}
