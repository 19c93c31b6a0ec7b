package control

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	json "github.com/go-json-experiment/json"
	"github.com/maypok86/otter/v2"

	"github.com/toolgate/toolgate/internal/egress"
)

const (
	maxDocumentBytes = 16 << 10
	documentTimeout  = 5 * time.Second
	documentLifetime = 5 * time.Minute
	maxDocumentAge   = time.Hour
)

// clientDocuments reads the metadata of clients whose id is a URL.
type clientDocuments struct {
	guard *egress.Guard
	cache *otter.Cache[documentKey, cachedClient]
}

// documentKey has the organisation, because each may reach different networks.
type documentKey struct{ orgSlug, url string }

type cachedClient struct {
	oauthClient
	until time.Time
}

func newClientDocuments(guard *egress.Guard) clientDocuments {
	return clientDocuments{guard, otter.Must(&otter.Options[documentKey, cachedClient]{MaximumSize: 1000})}
}

func isDocumentURL(clientID string) bool {
	u := safeRedirect(clientID)
	return u != nil && u.Scheme == "https" && len(u.Path) > 1 &&
		!slices.ContainsFunc(strings.Split(u.Path, "/"), func(segment string) bool { return segment == "." || segment == ".." })
}

func (d clientDocuments) get(ctx context.Context, key documentKey) (oauthClient, error) {
	if held, ok := d.cache.GetIfPresent(key); ok && time.Now().Before(held.until) {
		return held.oauthClient, nil
	}
	body, header, err := d.fetch(ctx, key)
	if err != nil {
		return oauthClient{}, err
	}
	client, err := readClientDocument(body, key.url)
	if err == nil {
		d.cache.Set(key, cachedClient{client, time.Now().Add(freshFor(header))})
	}
	return client, err
}

func (d clientDocuments) fetch(ctx context.Context, key documentKey) ([]byte, http.Header, error) {
	ctx, cancel := context.WithTimeout(ctx, documentTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, key.url, nil)
	if err != nil {
		return nil, nil, err
	}
	request.Header.Set("Accept", "application/json")
	transport := d.guard.Transport(key.orgSlug)
	transport.DisableKeepAlives = true
	// No redirect is followed: an open one would let anyone speak in that host's name.
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, nil, fmt.Errorf("its host answered with status %d", response.StatusCode)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxDocumentBytes+1))
	if len(body) > maxDocumentBytes {
		err = fmt.Errorf("it is over %d KiB", maxDocumentBytes>>10)
	}
	return body, response.Header, err
}

func readClientDocument(body []byte, address string) (oauthClient, error) {
	var document struct {
		ClientMetadata
		Alternatives []string `json:"token_endpoint_auth_methods_supported"`
		Secret       *string  `json:"client_secret"`
	}
	switch err := json.Unmarshal(body, &document); {
	case err != nil:
		return oauthClient{}, errors.New("it is not a JSON object of client metadata")
	case document.ID != address:
		return oauthClient{}, errors.New("its client_id is not its own URL")
	case document.Secret != nil:
		return oauthClient{}, errors.New("it publishes a client_secret")
	case document.AuthMethod != "" && document.AuthMethod != "none" && !slices.Contains(document.Alternatives, "none"):
		return oauthClient{}, errors.New("its token_endpoint_auth_method is not none")
	}
	return document.client()
}

func freshFor(header http.Header) time.Duration {
	lifetime := documentLifetime
	for directive := range strings.SplitSeq(strings.ToLower(strings.Join(header.Values("Cache-Control"), ",")), ",") {
		switch name, value, _ := strings.Cut(strings.TrimSpace(directive), "="); name {
		case "no-store", "no-cache":
			return 0
		case "max-age":
			seconds, _ := strconv.ParseUint(value, 10, 32) // What cannot be read is stale.
			lifetime = min(time.Duration(seconds)*time.Second, maxDocumentAge)
		}
	}
	return lifetime
}
