package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/approval"
	"github.com/toolgate/toolgate/internal/control"
	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/internal/upstream"
	"github.com/toolgate/toolgate/internal/webhook"
	"github.com/toolgate/toolgate/store"
)

// A value that is in use is tried again for longer than a renewal of OAuth tokens may hold it.
const (
	resealPause    = 250 * time.Millisecond
	resealAttempts = 240
)

type sealedKind struct {
	table  store.SealedTable
	reseal func(*secret.Keyring, store.SealedValue) ([]byte, error)
}

var sealedKinds = []sealedKind{
	{store.SealedCredentials, upstream.ResealCredential},
	{store.SealedConnections, upstream.ResealConnection},
	{store.SealedPersonal, upstream.ResealPersonal},
	{store.SealedClients, upstream.ResealClient},
	{store.SealedSignIns, upstream.ResealSignIn},
	{store.SealedWebhooks, webhook.Reseal},
	{store.SealedProviders, control.ResealProvider},
	{store.SealedChecks, webhook.Reseal},
	{store.SealedApprovals, approval.Reseal},
}

// Resealed is what [Reseal] did in one table.
type Resealed struct {
	Table string
	Count int
	// Unreadable are the values that no key opens. They are left as they are.
	Unreadable []store.SealedValue
}

// Reseal puts every sealed value in the database under the ring's first key, and reports on each
// table. Nodes may be running, and it may be stopped and run again.
func Reseal(ctx context.Context, db *store.DB, keys *secret.Keyring, report func(Resealed)) error {
	for _, kind := range sealedKinds {
		done := Resealed{Table: kind.table.Name}
		for attempt := 1; ; attempt++ {
			busy, err := kind.resealTable(ctx, db, keys, &done)
			if err != nil {
				return fmt.Errorf("%s: %w", done.Table, err)
			}
			if busy == 0 {
				break
			}
			if attempt == resealAttempts {
				return fmt.Errorf("%s: %d values stayed in use: run this again", done.Table, busy)
			}
			time.Sleep(resealPause)
		}
		report(done)
	}
	return nil
}

// resealTable goes through the table once, and returns how many values it could not replace just now.
func (k sealedKind) resealTable(ctx context.Context, db *store.DB, keys *secret.Keyring, done *Resealed) (busy int, _ error) {
	done.Unreadable = nil
	for after := uuid.Nil; ; {
		values, err := db.SealedUnderOtherKeys(ctx, k.table, keys.SealHeader(), after)
		if err != nil || len(values) == 0 {
			return busy, err
		}
		for _, value := range values {
			after = value.ID
			sealed, err := k.reseal(keys, value)
			if err == nil {
				err = db.ReplaceSealed(ctx, k.table, value, sealed)
			}
			switch {
			case err == nil:
				done.Count++
			case errors.Is(err, secret.ErrUnreadable):
				value.Sealed = nil
				done.Unreadable = append(done.Unreadable, value)
			case errors.Is(err, store.ErrNotFound):
				busy++
			default:
				return busy, err
			}
		}
	}
}
