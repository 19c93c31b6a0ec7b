package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/toolgate/toolgate/internal/egress"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

const sendTimeout = 15 * time.Second

// retryAfter is the wait after each failed attempt. The one that follows the last is final.
var retryAfter = []time.Duration{2 * time.Second, 15 * time.Second, time.Minute, 5 * time.Minute, 30 * time.Minute, 2 * time.Hour, 6 * time.Hour, 15 * time.Hour}

// Sender makes attempts at deliveries.
type Sender struct {
	DB        *store.DB
	Keys      *secret.Keyring
	Guard     *egress.Guard
	PublicURL string
}

// Attempt sends a claimed delivery and writes how that went. A receiver's failure is not an error.
func (s *Sender) Attempt(ctx context.Context, due store.DueDelivery) error {
	var delivery store.Delivery
	hook, err := store.InTx(ctx, s.DB, due.OrgID, func(tx *store.Tx) (_ store.Webhook, err error) {
		if delivery, err = tx.Delivery(ctx, due.ID); err != nil {
			return store.Webhook{}, err
		}
		return tx.Webhook(ctx, delivery.WebhookID)
	})
	if err != nil {
		return err
	}
	delivery.Status, delivery.Error, delivery.NextAttemptAt = store.DeliveryDone, "", nil
	if hook.Paused && delivery.Event != EventTest {
		delivery.Status, delivery.Error = store.DeliveryFailed, store.SkippedWhilePaused
	} else if delivery.ResponseStatus, err = s.send(ctx, due.OrgSlug, hook, delivery); err != nil {
		delivery.Status, delivery.Error = store.DeliveryFailed, store.CleanText(err.Error(), 300)
		if delivery.Attempts <= len(retryAfter) {
			delivery.Status, delivery.NextAttemptAt = store.DeliveryPending, new(time.Now().Add(retryAfter[delivery.Attempts-1]))
		}
	}
	return s.DB.InOrg(ctx, due.OrgID, func(tx *store.Tx) error { return tx.FinishAttempt(ctx, delivery) })
}

func (s *Sender) send(ctx context.Context, orgSlug string, hook store.Webhook, delivery store.Delivery) (status int, _ error) {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	request, err := s.signedRequest(ctx, hook, delivery)
	if err != nil {
		return 0, err
	}
	transport := s.Guard.Transport(orgSlug)
	transport.DisableKeepAlives = true
	// A bare transport follows no redirect.
	response, err := transport.RoundTrip(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return response.StatusCode, fmt.Errorf("the receiver answered with status %d", response.StatusCode)
	}
	return response.StatusCode, nil
}

func (s *Sender) signedRequest(ctx context.Context, hook store.Webhook, delivery store.Delivery) (*http.Request, error) {
	target, err := OpenTarget(s.Keys, hook.ID, hook.Sealed)
	if err != nil {
		return nil, err
	}
	content, err := body(delivery.Payload, hook.Format, s.PublicURL)
	if err != nil {
		return nil, err
	}
	return target.post(ctx, delivery.ID.String(), content)
}

// post returns a signed request to the target.
func (t Target) post(ctx context.Context, id string, content []byte) (*http.Request, error) {
	now := time.Now()
	signature, err := t.sign(id, now, content)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, t.URL, bytes.NewReader(content))
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		return nil, quoting.Err
	} else if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Toolgate")
	request.Header.Set(standard.HeaderWebhookID, id)
	request.Header.Set(standard.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standard.HeaderWebhookSignature, signature)
	return request, nil
}
