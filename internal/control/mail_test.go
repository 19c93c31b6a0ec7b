package control

import (
	"testing"
	"time"

	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

func TestAMailedLinkExpires(t *testing.T) {
	t.Parallel()
	keys, err := secret.ParseKeys(secret.NewKey())
	if err != nil {
		t.Fatal(err)
	}
	s := &Service{keys: keys}
	for age, want := range map[time.Duration]bool{MailLinkLifetime - time.Minute: true, MailLinkLifetime: false} {
		if _, ok := s.openLink(resetLink, s.linkToken(resetLink, store.User{ID: store.NewID()}, time.Now().Add(-age))); ok != want {
			t.Errorf("a link of %v works: %t", age, ok)
		}
	}
}
