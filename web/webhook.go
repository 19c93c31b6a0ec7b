package web

import (
	"cmp"
	"strings"

	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/webhook"
	"github.com/toolgate/toolgate/store"
	"github.com/toolgate/toolgate/web/ui"
)

var (
	webhookFormats = []ui.Option{{Value: string(store.WebhookJSON), Label: "JSON"}, {Value: string(store.WebhookSlack), Label: "Slack message"}}
	webhookEvents  = []ui.Option{
		{Value: webhook.EventApprovalRequested, Label: "A call needs approval"},
		{Value: webhook.EventLimitReached, Label: "An agent reaches a limit"},
		{Value: webhook.EventToolsChanged, Label: "A server's tools change"},
	}
	deliveryTones = map[store.DeliveryStatus]ui.Tone{store.DeliveryPending: ui.Warning, store.DeliveryDone: ui.Good, store.DeliveryFailed: ui.Bad}
)

func webhooksPage(r *request) error {
	hooks, err := r.org.Webhooks.List(r.Context(), store.Page{})
	if err != nil {
		return err
	}
	servers, err := serverChoices(r, nil)
	if err != nil {
		return err
	}
	return r.render(webhooksView(r, hooks.Items, store.Webhook{Events: webhook.EventTypes}, servers))
}

func webhookScope(hook store.Webhook) string {
	events := cmp.Or(strings.Join(hook.Events, ", "), "All events")
	if len(hook.ServerIDs) == 0 {
		return events
	}
	return events + " on " + pluralise(len(hook.ServerIDs), "server", "servers")
}

func webhookPage(r *request) error {
	hook, err := r.org.Webhooks.Get(r.Context(), r.PathValue("webhook"))
	if err != nil {
		return err
	}
	deliveries, err := r.org.Webhooks.Deliveries(r.Context(), r.PathValue("webhook"), store.Page{Limit: 20, Cursor: r.listPage().Cursor})
	if err != nil {
		return err
	}
	servers, err := serverChoices(r, hook.ServerIDs)
	if err != nil {
		return err
	}
	return r.render(webhookView(r, hook, deliveries, servers))
}

func (r *request) webhookInput() control.WebhookInput {
	in := control.WebhookInput{Name: r.changed("name"), Events: r.changedChoices("events"), Format: changedChoice[store.WebhookFormat](r, "format")}
	in.ServerIDs = r.changedChoices("server_ids")
	if url := r.PostFormValue("url"); url != "" {
		in.URL = &url
	}
	return in
}

func (r *request) webhookURL(segments ...string) string {
	return r.orgURL(append([]string{"webhooks", r.PathValue("webhook")}, segments...)...)
}

func createWebhook(r *request) error {
	issued, err := r.org.Webhooks.Create(r.Context(), r.webhookInput())
	if err != nil {
		return err
	}
	return r.render(webhookSecretView(r, issued, "The webhook has been added."))
}

func rotateWebhook(r *request) error {
	overlap, err := r.overlap()
	if err != nil {
		return err
	}
	issued, err := r.org.Webhooks.Rotate(r.Context(), r.PathValue("webhook"), overlap)
	if err != nil {
		return err
	}
	return r.render(webhookSecretView(r, issued, "The webhook has a new secret."))
}

func updateWebhook(r *request) error {
	_, err := r.org.Webhooks.Update(r.Context(), r.PathValue("webhook"), r.webhookInput())
	return r.redirectOnSuccess(err, r.webhookURL(), "Webhook saved.")
}

func pauseWebhook(r *request) error {
	_, err := r.org.Webhooks.Update(r.Context(), r.PathValue("webhook"), control.WebhookInput{Paused: r.paused()})
	if *r.paused() {
		return r.redirectOnSuccess(err, r.webhookURL(), "Webhook paused. It misses the events until you resume it.")
	}
	return r.redirectOnSuccess(err, r.webhookURL(), "Webhook resumed.")
}

func testWebhook(r *request) error {
	_, err := r.org.Webhooks.SendTest(r.Context(), r.PathValue("webhook"))
	return r.redirectOnSuccess(err, r.webhookURL(), "A test is on its way.")
}

func deleteWebhook(r *request) error {
	return r.redirectOnSuccess(r.org.Webhooks.Delete(r.Context(), r.PathValue("webhook")), r.orgURL("webhooks"), "Webhook deleted.")
}
