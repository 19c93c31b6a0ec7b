package stack

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

var client = &http.Client{
	Transport:     &http.Transport{MaxIdleConnsPerHost: 100, DisableCompression: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Reply is an HTTP reply, read to its end.
type Reply struct {
	Status int
	Header http.Header
	Body   string

	t testing.TB
}

// Open sends a request and returns as soon as the reply's head has come. header alternates names
// and values; an empty value leaves the header out.
func Open(t testing.TB, method, url, body string, header ...string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	for i := 0; i < len(header); i += 2 {
		if request.Header.Set(header[i], header[i+1]); header[i+1] == "" {
			request.Header.Del(header[i])
		}
	}
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	return client.Do(request)
}

// Try is [Open], and reads the reply.
func Try(t testing.TB, method, url, body string, header ...string) (Reply, error) {
	response, err := Open(t, method, url, body, header...)
	if err != nil {
		return Reply{t: t}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return Reply{Status: response.StatusCode, Header: response.Header, Body: string(text), t: t}, err
}

// Send is [Try] for a request that must get a reply. It may be called from any goroutine.
func Send(t testing.TB, method, url, body string, header ...string) Reply {
	t.Helper()
	reply, err := Try(t, method, url, body, header...)
	if err != nil {
		t.Errorf("%s %s: %v", method, url, err)
	}
	return reply
}

// Want ends the test unless the reply has this status.
func (r Reply) Want(status int) Reply {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("status %d, want %d: %.600s", r.Status, status, r.Body)
	}
	return r
}

// Get reads a gjson path from the body or, in an event stream, from the last event's data.
func (r Reply) Get(path string) gjson.Result {
	text := r.Body
	if strings.HasPrefix(r.Header.Get("Content-Type"), "text/event-stream") {
		text = text[max(strings.LastIndex("\n"+text, "\ndata: "), 0):]
		text = strings.TrimPrefix(text, "data: ")
	}
	return gjson.Get(text, path)
}

// Text is [Reply.Get] as a string. Objects and arrays come as JSON.
func (r Reply) Text(path string) string { return r.Get(path).String() }

// Has fails the test unless each path has its value. pairs alternates paths and values.
func (r Reply) Has(pairs ...string) Reply {
	r.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := r.Text(pairs[i]); got != pairs[i+1] {
			r.t.Errorf("%s is %.200q, want %.200q, in: %.600s", pairs[i], got, pairs[i+1], r.Body)
		}
	}
	return r
}

// Says fails the test unless the body holds each text.
func (r Reply) Says(texts ...string) Reply {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.Body, text) {
			r.t.Errorf("no %q in: %.600s", text, r.Body)
		}
	}
	return r
}

// Omits fails the test if the body holds text.
func (r Reply) Omits(text string) Reply {
	r.t.Helper()
	if strings.Contains(r.Body, text) {
		r.t.Errorf("%q is in: %.600s", text, r.Body)
	}
	return r
}

// Code is the decision behind a proxy URL's reply: "allowed" for any result of the server's own,
// and "" for an error that carries no decision.
func (r Reply) Code() string {
	for _, place := range []string{"result._meta", "error.data"} {
		if code := r.Text(place + `.dev\.toolgate/decision.code`); code != "" {
			return code
		}
	}
	if r.Get("result").Exists() {
		return "allowed"
	}
	return ""
}

// Decided fails the test unless [Reply.Code] is code.
func (r Reply) Decided(code string) Reply {
	r.t.Helper()
	if got := r.Code(); got != code {
		r.t.Errorf("decision %q, want %q: status %d, %.600s", got, code, r.Status, r.Body)
	}
	return r
}

// Fields is a JSON object to send.
type Fields map[string]any

// JSON encodes value. A string is taken to be JSON already.
func JSON(t testing.TB, value any) string {
	t.Helper()
	if text, ok := value.(string); ok || value == nil {
		return text
	}
	text, err := json.Marshal(value)
	check(t, err)
	return string(text)
}
