package handle

import (
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/policy"
)

func newCodec(t *testing.T, keys string, grant uuid.UUID) *Codec {
	t.Helper()
	ring, err := secret.ParseKeys(keys)
	if err != nil {
		t.Fatal(err)
	}
	return &Codec{Keys: ring, Scope: grant}
}

func TestAHandleOpensOnlyAsItsKindAndForItsGrant(t *testing.T) {
	t.Parallel()
	key, grant := secret.NewKey(), uuid.New()
	maker := newCodec(t, key, grant)
	handles := map[string]string{
		"session": maker.WrapSession("server-id", ""), "event": string(maker.WrapEvent([]byte("server-id"), ResultRules{})),
		"task": maker.WrapTask("server-id"), "state": maker.WrapState([32]byte{}, Payment{}, []byte("server-id")),
	}
	openers := map[string]func(*Codec, string) bool{
		"session": func(c *Codec, h string) bool { return c.OpenSession(h) == nil && c.Session.ID == "server-id" },
		"event":   func(c *Codec, h string) bool { return c.OpenEvent(h) == nil && c.LastEvent.ID == "server-id" },
		"task": func(c *Codec, h string) bool {
			id, ok := c.OpenTask(h)
			return ok && id == "server-id" && c.KnowsTask(id)
		},
		"state": func(c *Codec, h string) bool {
			opened, err := c.OpenState(h, [32]byte{})
			return err == nil && string(opened.ServerState) == "server-id"
		},
	}
	for kind, handle := range handles {
		for as, opens := range openers {
			if opens(newCodec(t, key, grant), handle) != (kind == as) || opens(newCodec(t, key, uuid.New()), handle) || strings.Contains(handle, "server-id") {
				t.Errorf("a %s handle, opened as a %s", kind, as)
			}
		}
	}
}

func TestAClientGetsItsOwnHandlesBackAfterKeysRotate(t *testing.T) {
	t.Parallel()
	old, grant := secret.NewKey(), uuid.New()
	session, task := newCodec(t, old, grant).WrapSession("s", ""), newCodec(t, old, grant).WrapTask("t")
	rotated := newCodec(t, secret.NewKey()+","+old, grant)
	if _, ok := rotated.OpenTask(task); !ok || rotated.OpenSession(session) != nil || rotated.WrapSession("s", "") != session || rotated.WrapTask("t") != task {
		t.Error("a handle changed")
	}
}

func TestAnEventCarriesItsCallsRules(t *testing.T) {
	t.Parallel()
	codec := newCodec(t, secret.NewKey(), uuid.New())
	want := Event{"7\n8", ResultRules{Call: uuid.New(), Request: "r", Redact: policy.PII, Marks: []policy.Mark{{Name: "seen", TTL: time.Hour}}}}
	if err := codec.OpenEvent(string(codec.WrapEvent([]byte(want.ID), want.Rules))); err != nil || !reflect.DeepEqual(codec.LastEvent, want) {
		t.Errorf("the event is %+v: %v", codec.LastEvent, err)
	}
}

func TestAStateContinuesOnlyItsOwnCallAndOnlyInTime(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		codec, digest, paid := newCodec(t, secret.NewKey(), uuid.New()), [32]byte{1}, Payment{Call: uuid.New(), At: 5}
		state := codec.WrapState(digest, paid, nil)
		if opened, err := codec.OpenState(state, digest); err != nil || opened.Paid != paid || opened.ServerState != nil {
			t.Errorf("its own call: %+v, %v", opened, err)
		}
		if opened, err := codec.OpenState(state, [32]byte{2}); opened != nil || err != nil {
			t.Errorf("another call: %+v, %v", opened, err)
		}
		time.Sleep(ContinuationLifetime)
		if opened, err := codec.OpenState(state, digest); opened != nil || err != nil {
			t.Errorf("too late: %+v, %v", opened, err)
		}
	})
}
