package upstream

import (
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/store"
)

func TestAnIdentityIsReusedUntilNearExpiryAndOutlastsARotation(t *testing.T) {
	t.Parallel()
	old, next, org, now := secret.NewKey(), secret.NewKey(), uuid.New(), time.Now()
	ring := func(list string) *secret.Keyring {
		keys, err := secret.ParseKeys(list)
		if err != nil {
			t.Fatal(err)
		}
		return keys
	}
	signer := identitySigner{pool: NewPool(nil, ring(old), nil, nil), org: org}.of(nil)
	first, _ := signer.token(now)
	if again, _ := signer.token(now.Add(3 * time.Minute)); first == "" || again != first {
		t.Error("a token with time left was replaced")
	}
	if late, _ := signer.token(now.Add(4 * time.Minute)); late == first {
		t.Error("a token was sent in its last minute")
	}
	want := slices.Concat(ring(next).IdentityKeys(org), ring(old).IdentityKeys(org))
	if got := ring(next + "," + old).IdentityKeys(org); !slices.Equal(got, want) || got[0].ID == got[1].ID {
		t.Errorf("during a rotation the keys are %v", got)
	}
	bridged := store.Server{OrgID: org, ID: uuid.New(), Bridge: true}
	if scope := ScopeOf("https://toolgate.example", bridged); scope.Audience != scope.Issuer+"/servers/"+bridged.ID.String() {
		t.Errorf("a bridged server's scope is %+v", scope)
	}
}
