package api_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/toolgate/toolgate/internal/testenv/plane"
)

const (
	orgPath    = "/orgs/{org_id}"
	serverPath = orgPath + "/servers/{server_id}"
)

type client struct {
	t     *testing.T
	plane *plane.Plane
	token string
}

type response struct {
	t    *testing.T
	body string
}

// expect sends a request such as "GET /orgs" and checks its status. Headers come as name, value.
func (c client) expect(status int, line, body string, headers ...string) response {
	c.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.plane.URL+"/api/v1"+path, strings.NewReader(body))
	if err != nil {
		c.t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		c.t.Fatal(err)
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	if err != nil || reply.StatusCode != status {
		c.t.Errorf("%s: got %d %s (%v), want %d", line, reply.StatusCode, text, err, status)
	}
	if kind := reply.Header.Get("Content-Type"); status >= 400 && kind != "application/problem+json" {
		c.t.Errorf("%s: an error came as %s", line, kind)
	}
	return response{c.t, string(text)}
}

func (r response) has(parts ...string) response {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(r.body, part) {
			r.t.Errorf("no %s in %s", part, r.body)
		}
	}
	return r
}

func (r response) lacks(part string) response {
	r.t.Helper()
	if strings.Contains(r.body, part) {
		r.t.Errorf("%s is in %s", part, r.body)
	}
	return r
}

func (r response) text(field string) (value string) {
	r.t.Helper()
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(r.body), &fields) != nil || json.Unmarshal(fields[field], &value) != nil {
		r.t.Fatalf("no text %s in %s", field, r.body)
	}
	return value
}
