package store

import (
	"context"
	"time"

	"github.com/google/uuid"
)

// WebhookFormat is the shape of what a webhook is sent.
type WebhookFormat string

// The choices for [WebhookFormat].
const (
	WebhookJSON  WebhookFormat = "json"
	WebhookSlack WebhookFormat = "slack"
)

// WebhookStatus is how a webhook's newest delivery has gone, of those that were tried.
type WebhookStatus string

// The values of [WebhookStatus].
const (
	WebhookUntried WebhookStatus = "untried"
	WebhookOK      WebhookStatus = "ok"
	WebhookFailing WebhookStatus = "failing"
	WebhookPaused  WebhookStatus = "paused"
)

// SkippedWhilePaused is the error of a delivery that was not tried.
const SkippedWhilePaused = "the webhook was paused"

// Webhook is an address that hears of an organisation's events.
type Webhook struct {
	ID           uuid.UUID     `json:"id"`
	OrgID        uuid.UUID     `json:"-"`
	Name         string        `json:"name"`
	Origin       string        `json:"origin" doc:"The URL's scheme and host. The rest may be a secret, and is never shown."`
	Sealed       []byte        `json:"-"`
	Format       WebhookFormat `json:"format" enum:"json,slack"`
	Events       []string      `json:"events" doc:"Empty for all"`
	ServerIDs    []uuid.UUID   `json:"server_ids" db:"server_ids" doc:"Empty for all. A deleted server stays in the list"`
	Paused       bool          `json:"paused"`
	Status       WebhookStatus `json:"status" enum:"untried,ok,failing,paused" doc:"By its newest delivery that has been tried"`
	StatusDetail string        `json:"status_detail" doc:"Why that delivery failed"`
	CreatedAt    time.Time     `json:"created_at"`
}

// lastDeliveryError is empty after a success, and null if nothing has been tried.
const lastDeliveryError = `(
	SELECT d.error FROM deliveries d WHERE d.webhook_id = webhooks.id AND (d.status = 'delivered' OR d.error NOT IN ('', '` + SkippedWhilePaused + `'))
	ORDER BY d.created_at DESC LIMIT 1)`

const webhookColumns = `id, org_id, name, origin, sealed, format, events, server_ids, paused, created_at,
	CASE WHEN paused THEN 'paused' ELSE CASE ` + lastDeliveryError + ` = '' WHEN true THEN 'ok' WHEN false THEN 'failing' ELSE 'untried' END END AS status,
	coalesce(` + lastDeliveryError + `, '') AS status_detail`

// Webhooks lists the organisation's webhooks, oldest first.
func (tx *Tx) Webhooks(ctx context.Context, page Page) (List[Webhook], error) {
	return paged(page, func(w Webhook) uuid.UUID { return w.ID }, func(after uuid.UUID, limit int) ([]Webhook, error) {
		return many[Webhook](ctx, tx.conn, `SELECT `+webhookColumns+` FROM webhooks WHERE org_id = $1 AND id > $2 ORDER BY id LIMIT $3`, tx.org, after, limit)
	})
}

// Webhook finds one webhook.
func (tx *Tx) Webhook(ctx context.Context, id uuid.UUID) (Webhook, error) {
	return one[Webhook](ctx, tx.conn, `SELECT `+webhookColumns+` FROM webhooks WHERE org_id = $1 AND id = $2`, tx.org, id)
}

// SaveWebhook adds a webhook, or replaces the one with its id.
func (tx *Tx) SaveWebhook(ctx context.Context, w Webhook) (Webhook, error) {
	return one[Webhook](ctx, tx.conn, `
		INSERT INTO webhooks (org_id, id, name, origin, sealed, format, events, paused, server_ids) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (org_id, id) DO UPDATE SET name = $3, origin = $4, sealed = $5, format = $6, events = $7, paused = $8, server_ids = $9
		RETURNING `+webhookColumns, tx.org, w.ID, w.Name, w.Origin, w.Sealed, w.Format, orEmpty(w.Events), w.Paused, orEmpty(w.ServerIDs))
}

// DeleteWebhook removes a webhook with its deliveries.
func (tx *Tx) DeleteWebhook(ctx context.Context, id uuid.UUID) error {
	return execOne(ctx, tx.conn, `DELETE FROM webhooks WHERE org_id = $1 AND id = $2`, tx.org, id)
}
