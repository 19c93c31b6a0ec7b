package issuer

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/toolgate/toolgate/internal/egress"
	"github.com/toolgate/toolgate/internal/testenv/mockissuer"
)

type claims = map[string]any

// start returns a cache in which only acme may reach loopback, and a check of what it says of a token.
func start(t *testing.T) (*mockissuer.Issuer, *Cache, func(token, cause string)) {
	guard, err := egress.NewGuard("acme=127.0.0.0/8")
	if err != nil {
		t.Fatal(err)
	}
	mock, cache := mockissuer.Start(t), NewCache(guard)
	return mock, cache, func(token, cause string) {
		t.Helper()
		_, err := cache.Verify(t.Context(), "acme", token, Expected{mock.URL, "us"})
		if (err == nil) != (cause == "") || !strings.Contains(fmt.Sprint(err), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestEachRefusalNamesItsCause(t *testing.T) {
	t.Parallel()
	mock, cache, expect := start(t)
	us, now := claims{"aud": "us"}, time.Now().Unix()
	for cause, changed := range map[string]claims{
		"": {"aud": []string{"them", "us"}, "nbf": now + 10}, "issuer is": {"iss": mock.URL + "/"}, "audience is": {"aud": "them"},
		"expired": {"exp": now - 60}, "not yet valid": {"nbf": now + 120}, "no expiry": {"exp": nil}, "no subject": {"sub": nil},
	} {
		expect(mock.Sign("JWT", us, changed), cause)
	}
	good := mock.Sign("JWT", us)
	_, rest, _ := strings.Cut(good, ".")
	for _, algorithm := range []string{"none", "HS256"} {
		expect(base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"`+algorithm+`"}`))+"."+rest, "algorithm")
	}
	expect(mockissuer.Start(t).Sign("JWT", us, claims{"iss": mock.URL}), "signature")
	expect("a.b.c", "not a signed JWT")
	if _, err := cache.Verify(t.Context(), "rival", good, Expected{mock.URL, "us"}); !strings.Contains(fmt.Sprint(err), "TOOLGATE_ALLOW_NETWORKS") {
		t.Errorf("an organisation that may not reach the issuer got %v", err)
	}
	if _, err := cache.Discover(t.Context(), "acme", mock.URL+"/other"); !strings.Contains(fmt.Sprint(err), "names the issuer") {
		t.Errorf("another issuer's metadata gave %v", err)
	}
}

func TestKeysFollowARotationWithoutAFlood(t *testing.T) {
	t.Parallel()
	mock, cache, expect := start(t)
	var ahead time.Duration
	cache.now = func() time.Time { return time.Now().Add(ahead) }
	us := claims{"aud": "us"}
	for _, id := range []string{"second", "", ""} {
		mock.Rotate(id)
		expect(mock.Sign("JWT", us), "")
	}
	token, other := mock.Sign("JWT", us), mockissuer.Start(t)
	for i := range 50 {
		other.Rotate(fmt.Sprint(i))
		expect(other.Sign("JWT", us, claims{"iss": mock.URL}), "signature")
		expect(token, "")
	}
	if fetches := mock.KeyFetches.Load(); fetches > fetchBurst+3 {
		t.Errorf("the keys were fetched %d times", fetches)
	}
	mock.Rotate("last")
	ahead += lifetime
	expect(token, "signature")
	mock.Close()
	ahead += lifetime
	expect(mock.Sign("JWT", us), "unreachable")
}

func TestFetchesGoThroughTheOutboundProxy(t *testing.T) {
	t.Parallel()
	mock, cache, expect := start(t)
	var asked atomic.Value
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Store(r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	defer proxy.Close()
	cache.guard.Proxy.URL = &url.URL{Scheme: "http", Host: proxy.Listener.Addr().String()}
	expect(mock.Sign("JWT", claims{"aud": "us"}), "unreachable")
	if asked.Load() != mock.Listener.Addr().String() {
		t.Errorf("the proxy was asked for %v", asked.Load())
	}
}
