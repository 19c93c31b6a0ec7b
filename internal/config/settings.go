package config

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/toolgate/toolgate/internal/egress"
)

// A setting is one flag and its environment variable.
type setting struct {
	name  string // the flag; the variable is derived from it
	usage string // a word in backquotes names the value in --help
	// A secret can also be read from a file, and is never quoted in an error.
	secret bool
	set    func(c *Config, value string) error
	// show gives the default for --help, where there is one.
	show func(c Config) string
}

var settings = slices.Concat(nodeSettings, deploymentSettings, teamSettings, mailSettings)

var nodeSettings = []setting{
	{
		name: "role", usage: "`ROLE` of this node: all, api or gateway",
		show: func(c Config) string { return string(c.Role) },
		set: func(c *Config, v string) error {
			c.Role = Role(strings.ToLower(v))
			if c.Role != RoleAll && c.Role != RoleAPI && c.Role != RoleGateway {
				return errors.New("use all, api or gateway")
			}
			return nil
		},
	},
	{
		name: "listen", usage: "`ADDR` to listen on",
		show: func(c Config) string { return c.Listen },
		set:  func(c *Config, v string) error { c.Listen = v; return checkAddress(v) },
	},
	{
		name: "database-url", usage: "`URL` of Postgres", secret: true,
		set: func(c *Config, v string) error { c.DatabaseURL = v; return nil },
	},
	{
		name: "redis-url", usage: "`URL` of Redis", secret: true,
		set: func(c *Config, v string) error { c.RedisURL = v; return nil },
	},
	{
		name: "secret-key", usage: "`KEYS` of 32 random bytes in base64, comma-separated; the first one encrypts", secret: true,
		set: func(c *Config, v string) error { c.SecretKey = v; return nil },
	},
	{
		name: "public-url", usage: "base `URL` of dashboard links, if not the listen address",
		set: func(c *Config, v string) (err error) { c.PublicURL, err = baseURL(v); return err },
	},
	{
		name: "gateway-url", usage: "base `URL` of proxy URLs, if not the public URL",
		set: func(c *Config, v string) (err error) { c.GatewayURL, err = baseURL(v); return err },
	},
	{
		name: "advertise-url", usage: "`URL` at which other nodes reach this one, if not the listen address",
		set: func(c *Config, v string) (err error) { c.AdvertiseURL, err = baseURL(v); return err },
	},
	{
		name: "allow-networks", usage: "private `CIDRS` that servers may be in, comma-separated; slug=CIDR opens one to one organisation",
		set: func(c *Config, v string) error {
			c.AllowNetworks = v
			_, err := egress.NewGuard(v)
			return err
		},
	},
	{
		name: "allowed-origins", usage: "`ORIGINS` of browser clients that may call proxy URLs, comma-separated",
		set: func(c *Config, v string) error {
			c.AllowedOrigins = list(v)
			for i, origin := range c.AllowedOrigins {
				c.AllowedOrigins[i] = strings.TrimSuffix(origin, "/")
				if u, err := url.Parse(origin); err != nil || u.Host == "" || strings.Contains(origin, "*") || u.Scheme+"://"+u.Host != c.AllowedOrigins[i] {
					return errors.New("use a scheme and a host with no path or *, such as https://app.example.com")
				}
			}
			return nil
		},
	},
	{
		name: "allowed-hosts", usage: "further host `NAMES` by which gateways are reached, comma-separated",
		set: func(c *Config, v string) error {
			if c.AllowedHosts = list(v); strings.ContainsAny(v, ":/*") {
				return errors.New("use names with no scheme, port or *, such as toolgate.internal")
			}
			return nil
		},
	},
	eitherOr("signup", "`MODE` of sign-up: open, or invite, where only the first account signs up freely", "open", "invite", func(c *Config) *bool { return &c.OpenSignup }),
	eitherOr("client-registration", "`MODE` in which OAuth clients name themselves: any, or dynamic where nodes cannot reach the clients' metadata documents on the internet",
		"dynamic", "any", func(c *Config) *bool { return &c.DynamicClientsOnly }),
	eitherOr("client-document", "`MODE` of Toolgate's own client metadata document: on, or off where servers' issuers cannot reach this installation",
		"off", "on", func(c *Config) *bool { return &c.NoClientDocument }),
	{
		name: "max-body-bytes", usage: "size of the largest message that a client may send, in `BYTES`",
		show: func(c Config) string { return strconv.FormatInt(c.MaxBodyBytes, 10) },
		set: func(c *Config, v string) (err error) {
			if c.MaxBodyBytes, err = strconv.ParseInt(v, 10, 64); err != nil || c.MaxBodyBytes <= 0 {
				return errors.New("use a whole number above zero, such as 8388608")
			}
			return nil
		},
	},
	{
		name: "max-stale", usage: "`DURATION` for which cached grants are served without Postgres",
		show: func(c Config) string { return c.MaxStale.String() },
		set: func(c *Config, v string) (err error) {
			if c.MaxStale, err = time.ParseDuration(v); err != nil || c.MaxStale <= 0 {
				return errors.New("use a duration above zero, such as 90s or 5m")
			}
			return nil
		},
	},
}

func list(text string) []string {
	return strings.Fields(strings.ReplaceAll(strings.ToLower(text), ",", " "))
}

func checkAddress(address string) error {
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return errors.New("use host:port, such as 127.0.0.1:8080 or :8080")
	}
	return nil
}

func baseURL(text string) (string, error) {
	u, err := url.Parse(text)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" {
		return "", errors.New("use an http or https URL, such as https://toolgate.example.com")
	}
	if u.User != nil || strings.ContainsAny(text, "?#") {
		return "", fmt.Errorf("use a URL without user, query or fragment, such as %s://%s", u.Scheme, u.Host)
	}
	return strings.TrimRight(u.String(), "/"), nil
}

// eitherOr is a setting that takes one of two words, of which the first makes its field true.
func eitherOr(name, usage, whenTrue, whenFalse string, field func(*Config) *bool) setting {
	return setting{
		name: name, usage: usage,
		show: func(c Config) string {
			if *field(&c) {
				return whenTrue
			}
			return whenFalse
		},
		set: func(c *Config, v string) error {
			if *field(c) = strings.EqualFold(v, whenTrue); !*field(c) && !strings.EqualFold(v, whenFalse) {
				return errors.New("use " + whenTrue + " or " + whenFalse)
			}
			return nil
		},
	}
}
