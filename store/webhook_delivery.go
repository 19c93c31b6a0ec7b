package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
)

// DeliveryStatus is how far a delivery has come.
type DeliveryStatus string

// The values of [DeliveryStatus].
const (
	DeliveryPending DeliveryStatus = "pending"
	DeliveryDone    DeliveryStatus = "delivered"
	DeliveryFailed  DeliveryStatus = "failed"
)

// QueuedEvent is an event as the queue holds it.
type QueuedEvent struct {
	Event   string          `json:"event"`
	Subject string          `json:"-"`
	Payload json.RawMessage `json:"payload"`
}

// Delivery is one event on its way to one webhook.
type Delivery struct {
	ID        uuid.UUID `json:"id" doc:"Sent as webhook-id, on every attempt"`
	OrgID     uuid.UUID `json:"-"`
	WebhookID uuid.UUID `json:"webhook_id"`
	QueuedEvent
	Status         DeliveryStatus `json:"status" enum:"pending,delivered,failed"`
	Attempts       int            `json:"attempts"`
	ResponseStatus int            `json:"response_status" doc:"Of the last attempt; 0 if there was no reply"`
	Error          string         `json:"error"`
	NextAttemptAt  *time.Time     `json:"next_attempt_at"`
	ClaimedUntil   *time.Time     `json:"-"`
	CreatedAt      time.Time      `json:"created_at"`
}

func (d Delivery) bytes() int { return len(d.Payload) }

const deliveryColumns = `id, org_id, webhook_id, event, subject, payload, status, attempts, response_status, error,
	next_attempt_at, claimed_until, created_at`

// insertDeliveries queues an event for each webhook w that the rest of the statement picks. Where too
// many wait already, the delivery is recorded as failed.
const insertDeliveries = `
	INSERT INTO deliveries (org_id, webhook_id, event, subject, payload, status, error, next_attempt_at)
	SELECT org_id, id, $2::text, $3::text, $4::json, CASE WHEN overflows THEN 'failed' ELSE 'pending' END,
		CASE WHEN overflows THEN '10,000 deliveries were waiting already' ELSE '' END, CASE WHEN NOT overflows THEN now() END
	FROM webhooks w, LATERAL (
		SELECT count(*) >= 10000 AS overflows FROM deliveries WHERE webhook_id = w.id AND next_attempt_at IS NOT NULL) waiting
	WHERE org_id = $1 AND `

// QueueDeliveries queues a notice about a server for the webhooks that want it, but not for one that was queued
// the same subject within quiet.
func (tx *Tx) QueueDeliveries(ctx context.Context, n QueuedEvent, server uuid.UUID, quiet time.Duration) error {
	if n.Subject != "" {
		// Two nodes may have the same event at once.
		if err := exec(ctx, tx.conn, `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, tx.org.String()+n.Subject); err != nil {
			return err
		}
	}
	return exec(ctx, tx.conn, insertDeliveries+`NOT paused AND (events = '{}' OR $2 = ANY (events)) AND (server_ids = '{}' OR $6 = ANY (server_ids))
		AND ($3 = '' OR NOT EXISTS (
			SELECT FROM deliveries WHERE webhook_id = w.id AND created_at > now() - $5::interval AND event = $2 AND subject = $3))
		FOR KEY SHARE OF w`,
		tx.org, n.Event, n.Subject, n.Payload, quiet, server)
}

// QueueDelivery queues a notice for one webhook, whatever it has asked for.
func (tx *Tx) QueueDelivery(ctx context.Context, webhook uuid.UUID, n QueuedEvent) (Delivery, error) {
	return one[Delivery](ctx, tx.conn, insertDeliveries+`id = $5 RETURNING `+deliveryColumns, tx.org, n.Event, n.Subject, n.Payload, webhook)
}

// Deliveries lists a webhook's deliveries, newest first.
func (tx *Tx) Deliveries(ctx context.Context, webhook uuid.UUID, page Page) (List[Delivery], error) {
	return pagedByBytes(page, 20, func(d Delivery) logPosition { return logPosition{d.CreatedAt, d.ID} }, func(after logPosition, limit int) ([]Delivery, error) {
		return many[Delivery](ctx, tx.conn, `
			SELECT `+deliveryColumns+` FROM deliveries WHERE org_id = $1 AND webhook_id = $2 AND ($3 OR (created_at, id) < ($4, $5))
			ORDER BY created_at DESC, id DESC LIMIT $6`, tx.org, webhook, after.At.IsZero(), after.At, after.ID, limit)
	})
}

// Delivery finds one delivery.
func (tx *Tx) Delivery(ctx context.Context, id uuid.UUID) (Delivery, error) {
	return one[Delivery](ctx, tx.conn, `SELECT `+deliveryColumns+` FROM deliveries WHERE org_id = $1 AND id = $2`, tx.org, id)
}

// FinishAttempt writes how an attempt went, unless a later one has begun.
func (tx *Tx) FinishAttempt(ctx context.Context, d Delivery) error {
	return exec(ctx, tx.conn, `
		UPDATE deliveries SET status = $4, response_status = $5, error = $6, next_attempt_at = $7, claimed_until = NULL
		WHERE org_id = $1 AND id = $2 AND attempts = $3`, tx.org, d.ID, d.Attempts, d.Status, d.ResponseStatus, d.Error, d.NextAttemptAt)
}

// DueDelivery names a delivery that this node is to attempt.
type DueDelivery struct {
	OrgID, ID uuid.UUID
	OrgSlug   string
}

// ClaimDelivery takes a due delivery of any organisation but those skipped, or returns [ErrNotFound].
func (db *DB) ClaimDelivery(ctx context.Context, skipped []uuid.UUID) (DueDelivery, error) {
	return asAccount(ctx, db, uuid.Nil, func(conn pgx.Tx) (DueDelivery, error) {
		return one[DueDelivery](ctx, conn, `SELECT * FROM claim_delivery_except($1)`, orEmpty(skipped))
	})
}
