package egress

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"testing"
)

func client(t *testing.T, allow string) *http.Client {
	t.Helper()
	guard, err := NewGuard(allow)
	if err != nil {
		t.Fatal(err)
	}
	return Client(guard.Transport("acme"))
}

func unreachable(t *testing.T) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request arrived") }))
	t.Cleanup(server.Close)
	return server
}

func TestNameIsCheckedByWhatItResolvesTo(t *testing.T) {
	t.Parallel()
	_, err := client(t, "").Get(strings.Replace(unreachable(t).URL, "127.0.0.1", "localhost", 1))
	if _, ok := errors.AsType[*BlockedError](err); !ok {
		t.Errorf("got %v", err)
	}
}

func TestRedirects(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if status, err := strconv.Atoi(r.URL.Query().Get("status")); err == nil {
			w.Header().Set("Location", r.URL.Query().Get("to"))
			w.WriteHeader(status)
			return
		}
		_, _ = io.Copy(w, r.Body)
	}))
	defer server.Close()
	for query, want := range map[string]string{
		"status=307&to=/echo":                 "the body",
		"status=308&to=/echo":                 "the body",
		"status=302&to=/echo":                 "turn the POST into a GET",
		"status=307&to=" + unreachable(t).URL: "another origin",
		"status=307&to=%23again":              "more than 5 times",
	} {
		var got string
		if reply, err := client(t, "127.0.0.1").Post(server.URL+"?"+query, "text/plain", strings.NewReader("the body")); err != nil {
			got = err.Error()
		} else {
			body, _ := io.ReadAll(reply.Body)
			reply.Body.Close()
			got = string(body)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
}

func TestSameOrigin(t *testing.T) {
	t.Parallel()
	base, _ := url.Parse("https://kit.example/mcp")
	for text, want := range map[string]bool{
		"HTTPS://KIT.example:443/other": true, "http://kit.example:443": false, "https://kit.example:444": false,
		"https://a.kit.example": false, "https://kit.example@other.example": false, "https://\u212Ait.example": false,
	} {
		if other, _ := url.Parse(text); SameOrigin(base, other) != want {
			t.Errorf("%s: want %v", text, want)
		}
	}
}
