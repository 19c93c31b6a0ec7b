// Package config holds the settings of a Toolgate node and reads them from
// flags and the environment.
package config

import (
	"errors"
	"log/slog"
	"net/netip"
	"time"

	"github.com/toolgate/toolgate/internal/egress"
	"github.com/toolgate/toolgate/internal/mail"
)

// Role says which parts of Toolgate a node runs.
type Role string

// The roles that a node can take.
const (
	RoleAll     Role = "all"
	RoleAPI     Role = "api"
	RoleGateway Role = "gateway"
)

// Config is the settings of one node.
type Config struct {
	Role   Role
	Listen string
	// MetricsListen is the address of the metrics endpoint. Empty means none.
	MetricsListen string
	LogLevel      slog.Level

	// TLSCertFile and TLSKeyFile make the listener speak HTTPS.
	TLSCertFile, TLSKeyFile string
	// TrustedProxies are the peers whose X-Forwarded-For is believed.
	TrustedProxies []netip.Prefix
	// A stopping node goes on taking calls for DrainDelay, and then gives them DrainTimeout to finish.
	DrainDelay, DrainTimeout time.Duration

	DatabaseURL string
	// RedisURL may be empty only in development, where counters are then kept in memory.
	RedisURL string
	// SecretKey is a comma-separated list, which package secret parses.
	SecretKey string

	// PublicURL and GatewayURL have no final slash. Empty means the bound address.
	PublicURL  string
	GatewayURL string
	// AdvertiseURL is where other nodes reach this one.
	AdvertiseURL string
	// AllowNetworks is a comma-separated list, which package egress parses.
	AllowNetworks string
	EgressProxy   egress.Proxy

	// AllowedOrigins are the web pages that may call proxy URLs, and AllowedHosts the further names
	// by which a gateway is reached. Both are in lower case.
	AllowedOrigins, AllowedHosts []string

	// NoClientDocument makes Toolgate register at servers' issuers, and not name itself by its metadata document.
	NoClientDocument bool

	OIDC OIDC
	Mail mail.Settings
	// Quotas for each organisation. Zero is none.
	MaxServers, MaxGrants, MaxRequestRate, MaxStreams int
	// MaxOrganisations is how many one account may found. Zero is any number.
	MaxOrganisations int
	// RetentionDays is how long the decision log is kept.
	RetentionDays int

	OpenSignup   bool
	MaxBodyBytes int64
	// DynamicClientsOnly has OAuth clients register, and not name themselves by a metadata document.
	DynamicClientsOnly bool
	// MaxStale is how long cached grants are served without Postgres.
	MaxStale time.Duration
}

// Default returns the settings of a node that was told nothing.
func Default() Config {
	return Config{
		Role:         RoleAll,
		Listen:       "127.0.0.1:8080",
		MaxBodyBytes: 8 << 20,
		MaxStale:     5 * time.Minute,
		DrainTimeout: 30 * time.Second,

		MaxOrganisations: 10, MaxServers: 1000, MaxGrants: 100_000, RetentionDays: 90,
		OIDC: OIDC{GroupsClaim: "groups", Scopes: []string{"email"}},
	}
}

// CheckForServing reports every setting that a production node needs and lacks.
func (c Config) CheckForServing() error {
	var missing []error
	if c.DatabaseURL == "" {
		missing = append(missing, ErrNoDatabase)
	}
	if c.RedisURL == "" {
		missing = append(missing, errors.New("TOOLGATE_REDIS_URL is not set: give the address of Redis, such as redis://host:6379"))
	}
	if c.SecretKey == "" {
		missing = append(missing, errors.New("TOOLGATE_SECRET_KEY is not set: make one with `openssl rand -base64 32`"))
	}
	if c.OIDC.Issuer != "" && c.OIDC.ClientID == "" {
		missing = append(missing, errors.New("TOOLGATE_OIDC_CLIENT_ID is not set: single sign-on needs the id of Toolgate's client at TOOLGATE_OIDC_ISSUER"))
	}
	return errors.Join(missing...)
}

// ErrNoDatabase says that the address of Postgres is missing.
var ErrNoDatabase = errors.New("TOOLGATE_DATABASE_URL is not set: give the address of Postgres, such as postgres://user:password@host/toolgate")
