package control

import (
	"context"
	"strings"
	"time"

	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/internal/webhook"
	"github.com/toolgate/toolgate/store"
)

const maxWebhooks = 20

// Webhooks manages where the organisation's events are sent.
type Webhooks struct{ org *Org }

// WebhookInput holds a webhook's settings. A nil field keeps its value, or takes its default.
type WebhookInput struct {
	Name, URL *string
	Format    *store.WebhookFormat
	// Events and ServerIDs are filters, and mean all when they are empty. A server may be given by its slug.
	Events    *[]string
	ServerIDs *[]string
	Paused    *bool
}

var errLostTarget = refuse(Conflict, "The webhook's address and secret were sealed with a key that Toolgate no longer has. Delete it and add it again.")

// IssuedWebhook is a webhook with its new secret, which cannot be had again.
type IssuedWebhook struct {
	store.Webhook
	Secret string `json:"secret" doc:"Verifies its signatures. Shown only this once."`
}

func withWebhook[T any](ctx context.Context, ref string, work func(*store.Tx, store.Webhook) (T, error)) func(*store.Tx) (T, error) {
	return func(tx *store.Tx) (none T, _ error) {
		id, err := parseID(ref)
		if err != nil {
			return none, err
		}
		hook, err := tx.Webhook(ctx, id)
		if err != nil {
			return none, err
		}
		return work(tx, hook)
	}
}

// List returns the organisation's webhooks.
func (w Webhooks) List(ctx context.Context, page store.Page) (store.List[store.Webhook], error) {
	return read(ctx, w.org, ManageOrg, func(tx *store.Tx) (store.List[store.Webhook], error) { return tx.Webhooks(ctx, page) })
}

// Get finds one webhook.
func (w Webhooks) Get(ctx context.Context, ref string) (store.Webhook, error) {
	return read(ctx, w.org, ManageOrg, withWebhook(ctx, ref, func(_ *store.Tx, hook store.Webhook) (store.Webhook, error) { return hook, nil }))
}

// Create adds a webhook, which by default hears of everything, as JSON.
func (w Webhooks) Create(ctx context.Context, in WebhookInput) (IssuedWebhook, error) {
	target := webhook.Target{Secret: webhook.NewSecret()}
	hook, err := change(ctx, w.org, ManageOrg, "webhook.create", func(tx *store.Tx) (done edit[store.Webhook], _ error) {
		others, err := tx.Webhooks(ctx, store.Page{})
		if err != nil {
			return done, err
		}
		if len(others.Items) >= maxWebhooks {
			return done, refuse(Conflict, "An organisation can have %d webhooks. Delete one first.", maxWebhooks)
		}
		return w.save(ctx, tx, store.Webhook{ID: store.NewID(), Format: store.WebhookJSON, Events: webhook.EventTypes}, target, in)
	})
	return IssuedWebhook{hook, target.Secret}, err
}

// Update changes a webhook's settings. Its secret stays.
func (w Webhooks) Update(ctx context.Context, ref string, in WebhookInput) (store.Webhook, error) {
	return change(ctx, w.org, ManageOrg, "webhook.update", withWebhook(ctx, ref, func(tx *store.Tx, before store.Webhook) (done edit[store.Webhook], _ error) {
		target, err := webhook.OpenTarget(w.org.service.keys, before.ID, before.Sealed)
		if err != nil {
			return done, errLostTarget
		}
		done, err = w.save(ctx, tx, before, target, in)
		done.before = &before
		return done, err
	}))
}

// Rotate gives a webhook a new secret. Its earlier ones sign too for overlap more.
func (w Webhooks) Rotate(ctx context.Context, ref string, overlap time.Duration) (IssuedWebhook, error) {
	var target webhook.Target
	hook, err := change(ctx, w.org, ManageOrg, "webhook.rotate", withWebhook(ctx, ref, func(tx *store.Tx, before store.Webhook) (done edit[store.Webhook], err error) {
		if overlap < 0 || overlap > maxOverlap {
			return done, errOverlap
		}
		if target, err = webhook.OpenTarget(w.org.service.keys, before.ID, before.Sealed); err != nil {
			return done, errLostTarget
		}
		target = target.Rotate(time.Now(), overlap)
		done, err = w.save(ctx, tx, before, target, WebhookInput{})
		done.before = &before
		return done, err
	}))
	if err != nil {
		return IssuedWebhook{}, err
	}
	return IssuedWebhook{hook, target.Secret}, nil
}

func (w Webhooks) save(ctx context.Context, tx *store.Tx, hook store.Webhook, target webhook.Target, in WebhookInput) (done edit[store.Webhook], _ error) {
	assign(&target.URL, in.URL)
	assign(&hook.Name, in.Name)
	assign(&hook.Format, in.Format)
	assign(&hook.Paused, in.Paused)
	target.URL = strings.TrimSpace(target.URL)
	address, err := upstream.ParseURL(target.URL)
	if err != nil {
		return done, invalid("url", "The URL must begin with https:// or http://, name a host, and hold no user name or password.")
	}
	if in.Name == nil && hook.Name == "" {
		hook.Name = store.CleanText(address.Hostname(), maxNameLength-1)
	}
	if hook.Name, err = cleanName("name", hook.Name); err != nil {
		return done, err
	}
	if hook.Format != store.WebhookJSON && hook.Format != store.WebhookSlack {
		return done, invalid("format", "The format is %q; it must be json or slack.", hook.Format)
	}
	if hook.Events, err = chooseEvents(ctx, tx, hook.Events, in.Events); err != nil {
		return done, err
	}
	if hook.ServerIDs, err = chooseWebhookServers(ctx, tx, hook.ServerIDs, in.ServerIDs); err != nil {
		return done, err
	}
	hook.Origin, hook.Sealed = address.Scheme+"://"+address.Host, target.Seal(w.org.service.keys, hook.ID)
	hook, err = tx.SaveWebhook(ctx, hook)
	return edit[store.Webhook]{id: hook.ID, name: hook.Name, after: &hook}, err
}

// Delete removes a webhook, with what it has yet to be sent.
func (w Webhooks) Delete(ctx context.Context, ref string) error {
	_, err := change(ctx, w.org, ManageOrg, "webhook.delete", withWebhook(ctx, ref, func(tx *store.Tx, hook store.Webhook) (edit[store.Webhook], error) {
		return edit[store.Webhook]{id: hook.ID, name: hook.Name, before: &hook}, tx.DeleteWebhook(ctx, hook.ID)
	}))
	return err
}

// SendTest queues a test event for one webhook.
func (w Webhooks) SendTest(ctx context.Context, ref string) (store.Delivery, error) {
	return change(ctx, w.org, ManageOrg, "webhook.test", withWebhook(ctx, ref, func(tx *store.Tx, hook store.Webhook) (done edit[store.Delivery], _ error) {
		notice, err := webhook.Event{
			Type: webhook.EventTest, Summary: "This is a test of the webhook " + hook.Name + ".",
			Path: "/orgs/" + w.org.Slug + "/webhooks/" + hook.ID.String(), Data: hook,
		}.Queued()
		if err != nil {
			return done, err
		}
		delivery, err := tx.QueueDelivery(ctx, hook.ID, notice)
		return edit[store.Delivery]{id: hook.ID, name: hook.Name, after: &delivery}, err
	}))
}

// Deliveries lists what a webhook was sent, newest first.
func (w Webhooks) Deliveries(ctx context.Context, ref string, page store.Page) (store.List[store.Delivery], error) {
	return read(ctx, w.org, ManageOrg, withWebhook(ctx, ref, func(tx *store.Tx, hook store.Webhook) (store.List[store.Delivery], error) {
		return tx.Deliveries(ctx, hook.ID, page)
	}))
}
