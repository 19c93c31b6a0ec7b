package api

import (
	"context"
	"net/http"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/store"
)

const webhookPath = orgPath + "/webhooks/{webhook_id}"

// InWebhook is the path of a webhook.
type InWebhook struct {
	InOrg
	Webhook string `path:"webhook_id"`
}

type webhookSettings struct {
	Name      *string              `json:"name,omitempty" doc:"By default, the URL's host"`
	URL       *string              `json:"url,omitempty" doc:"Needed for a new webhook. Sealed, and never shown again."`
	Format    *store.WebhookFormat `json:"format,omitempty" enum:"json,slack"`
	Events    *[]string            `json:"events,omitempty" doc:"Any of approval.requested, limit.reached and tools.changed. By default, or if empty, all."`
	ServerIDs *[]string            `json:"server_ids,omitempty" doc:"The servers to hear of, by id or slug. By default, or if empty, all."`
	Paused    *bool                `json:"paused,omitempty"`
}

func webhookRoutes(rs routes) {
	handle(rs, get(orgPath+"/webhooks", "List webhooks"), func(ctx context.Context, in *struct {
		InOrg
		Paging
	}) (store.List[store.Webhook], error) {
		return org(ctx).Webhooks.List(ctx, in.page())
	})
	handle(rs, create(orgPath+"/webhooks", "Create a webhook"), func(ctx context.Context, in *struct {
		InOrg
		Body webhookSettings
	}) (control.IssuedWebhook, error) {
		return org(ctx).Webhooks.Create(ctx, control.WebhookInput(in.Body))
	})
	handle(rs, get(webhookPath, "Get a webhook"), func(ctx context.Context, in *InWebhook) (store.Webhook, error) {
		return org(ctx).Webhooks.Get(ctx, in.Webhook)
	})
	handle(rs, patch(webhookPath, "Update a webhook"), func(ctx context.Context, in *struct {
		InWebhook
		Body webhookSettings
	}) (store.Webhook, error) {
		return org(ctx).Webhooks.Update(ctx, in.Webhook, control.WebhookInput(in.Body))
	})
	handle(rs, post(webhookPath+"/rotate", "Rotate the secret of a webhook"), func(ctx context.Context, in *struct {
		InWebhook
		Body rotation
	}) (control.IssuedWebhook, error) {
		return org(ctx).Webhooks.Rotate(ctx, in.Webhook, in.Body.overlap())
	})
	handleDelete(rs, webhookPath, "Delete a webhook", func(ctx context.Context, in *InWebhook) error {
		return org(ctx).Webhooks.Delete(ctx, in.Webhook)
	})
	handle(rs, route{http.MethodPost, webhookPath + "/test", http.StatusAccepted, "Test a webhook"}, func(ctx context.Context, in *InWebhook) (store.Delivery, error) {
		return org(ctx).Webhooks.SendTest(ctx, in.Webhook)
	})
	handle(rs, get(webhookPath+"/deliveries", "List deliveries"), func(ctx context.Context, in *struct {
		InWebhook
		Paging
	}) (store.List[store.Delivery], error) {
		return org(ctx).Webhooks.Deliveries(ctx, in.Webhook, in.page())
	})
}
