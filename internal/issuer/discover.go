package issuer

import (
	"context"
	"crypto/rsa"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	json "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/egress"
)

const (
	fetchTimeout     = 5 * time.Second
	maxDocumentBytes = 128 << 10
	maxURLBytes      = 2000
	maxKeys          = 100
	maxRSABits       = 8192
)

// Metadata is what an issuer says of itself. One that signs only for workloads has no endpoints.
type Metadata struct {
	Issuer           string   `json:"issuer"`
	AuthURL          string   `json:"authorization_endpoint"`
	TokenURL         string   `json:"token_endpoint"`
	UserInfoURL      string   `json:"userinfo_endpoint"`
	Scopes           []string `json:"scopes_supported"`
	TokenAuthMethods []string `json:"token_endpoint_auth_methods_supported"`
}

type document struct {
	Metadata
	KeysURL string `json:"jwks_uri"`
}

type keySet []jose.JSONWebKey

// CheckURL refuses what cannot be an issuer's URL.
func CheckURL(issuerURL string) error {
	if !secure(issuerURL) {
		return errors.New("the issuer must be an https URL with no user name, or an http one on loopback")
	}
	if strings.ContainsAny(issuerURL, "?# ") {
		return errors.New("the issuer must have no query, fragment or space")
	}
	return nil
}

func secure(address string) bool {
	u, err := url.Parse(address)
	return err == nil && len(address) <= maxURLBytes && u.Hostname() != "" && u.User == nil &&
		(u.Scheme == "https" || u.Scheme == "http" && egress.IsLoopback(u.Hostname()))
}

// Discover returns an issuer's metadata. orgSlug is empty for the installation's own provider.
func (c *Cache) Discover(ctx context.Context, orgSlug, issuerURL string) (Metadata, error) {
	found, err := c.document(ctx, orgSlug, issuerURL)
	if err != nil {
		return Metadata{}, err
	}
	found.Scopes, found.TokenAuthMethods = slices.Clone(found.Scopes), slices.Clone(found.TokenAuthMethods)
	return found.Metadata, nil
}

func (c *Cache) document(ctx context.Context, orgSlug, issuerURL string) (document, error) {
	if err := CheckURL(issuerURL); err != nil {
		return document{}, err
	}
	return c.entry(orgSlug, issuerURL).document.get(ctx, c.now, time.Time{}, func(ctx context.Context) (found document, _ error) {
		if err := c.fetch(ctx, orgSlug, strings.TrimSuffix(issuerURL, "/")+"/.well-known/openid-configuration", &found); err != nil {
			return found, fmt.Errorf("the issuer's metadata cannot be fetched: %w", err)
		}
		return found, found.check(issuerURL)
	})
}

func (d document) check(issuerURL string) error {
	if d.Issuer != issuerURL {
		return fmt.Errorf("the metadata names the issuer %.200q, not %q", d.Issuer, issuerURL)
	}
	if d.KeysURL == "" {
		return errors.New("the issuer's metadata has no jwks_uri, so its keys cannot be fetched")
	}
	for _, address := range []string{d.KeysURL, d.AuthURL, d.TokenURL, d.UserInfoURL} {
		if address != "" && !secure(address) {
			return errors.New("the issuer's metadata names an endpoint that is not an https URL")
		}
	}
	return nil
}

func (c *Cache) keys(ctx context.Context, orgSlug, issuerURL string, since time.Time) (keySet, error) {
	return c.entry(orgSlug, issuerURL).keys.get(ctx, c.now, since, func(ctx context.Context) (keySet, error) {
		found, err := c.document(ctx, orgSlug, issuerURL)
		if err != nil {
			return nil, fmt.Errorf("the keys are unreachable, as %w", err)
		}
		var published struct {
			Keys []jsontext.Value `json:"keys"`
		}
		if err := c.fetch(ctx, orgSlug, found.KeysURL, &published); err != nil {
			return nil, fmt.Errorf("the issuer's keys are unreachable: %w", err)
		}
		return signingKeys(published.Keys), nil
	})
}

// signingKeys skips what it cannot use, so that one key of a new kind does not spoil the others.
func signingKeys(published []jsontext.Value) (keys keySet) {
	for _, text := range published[:min(len(published), maxKeys)] {
		var key jose.JSONWebKey
		if key.UnmarshalJSON(text) != nil || !key.IsPublic() || key.Use != "" && key.Use != "sig" {
			continue
		}
		if public, ok := key.Key.(*rsa.PublicKey); !ok || public.N.BitLen() <= maxRSABits {
			keys = append(keys, jose.JSONWebKey{Key: key.Key, KeyID: key.KeyID, Algorithm: key.Algorithm})
		}
	}
	return keys
}

func (c *Cache) fetch(ctx context.Context, orgSlug, address string, into any) error {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept", "application/json, application/jwk-set+json")
	transport := c.guard.Transport(orgSlug)
	transport.DisableKeepAlives = true
	response, err := egress.Client(transport).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered with status %d", request.URL.Host, response.StatusCode)
	}
	switch body, err := io.ReadAll(io.LimitReader(response.Body, maxDocumentBytes+1)); {
	case err != nil:
		return err
	case len(body) > maxDocumentBytes:
		return fmt.Errorf("the answer is over %d KiB", maxDocumentBytes>>10)
	case json.Unmarshal(body, into) != nil:
		return errors.New("the answer is not the expected JSON")
	}
	return nil
}
