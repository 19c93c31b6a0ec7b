package egress

import (
	"errors"
	"net/netip"
	"strings"
	"testing"
)

// decide asks the dialer's hook about an address, and sends nothing.
func decide(t *testing.T, allow, org, address string) error {
	t.Helper()
	guard, err := NewGuard(allow)
	if err != nil {
		t.Fatal(err)
	}
	return guard.control(org)("tcp", netip.AddrPortFrom(netip.MustParseAddr(address), 443).String(), nil)
}

func TestClosedRanges(t *testing.T) {
	t.Parallel()
	for kind, addresses := range map[string][]string{
		"loopback":          {"127.0.0.1", "127.255.255.254", "::1", "::ffff:127.0.0.1", "64:ff9b::7f00:1", "2002:7f00:1::", "::1%lo"},
		"private":           {"10.0.0.1", "172.16.0.0", "172.31.255.255", "192.168.1.1", "fd00::1", "::ffff:10.0.0.1", "64:ff9b::a00:1%eth0"},
		"link-local":        {"169.254.0.1", "fe80::1", "fe80::1%eth0", "2002:a9fe:1::1"},
		"carrier-grade NAT": {"100.64.0.0", "100.127.255.255"},
		"unspecified":       {"0.0.0.0", "0.1.2.3", "::", "::ffff:0.0.0.0"},
		"multicast":         {"224.0.0.1", "ff02::1"},
		"reserved":          {"255.255.255.255", "192.0.0.1", "::127.0.0.1", "::ffff:0:127.0.0.1", "fec0::1", "100::1"},
		"local NAT64":       {"64:ff9b:1::a00:1"},
		"Teredo":            {"2001::1"},
	} {
		for _, address := range addresses {
			blocked, ok := errors.AsType[*BlockedError](decide(t, "", "acme", address))
			if !ok || blocked.Kind != kind {
				t.Errorf("%s: got %v, want it blocked as %s", address, blocked, kind)
			} else if text := blocked.Error(); !strings.Contains(text, blocked.Range.String()) || !strings.Contains(text, "TOOLGATE_ALLOW_NETWORKS") {
				t.Errorf("%q does not name the range and the setting", text)
			}
		}
	}
}

func TestPublicAddressesAreOpen(t *testing.T) {
	t.Parallel()
	for _, address := range []string{"9.255.255.255", "172.32.0.0", "100.128.0.0", "2600::1", "::ffff:11.0.0.1", "64:ff9b::b00:1", "2002:b00:1::1"} {
		if err := decide(t, "", "acme", address); err != nil {
			t.Error(err)
		}
	}
}

func TestAllowedNetworks(t *testing.T) {
	t.Parallel()
	const allow = " 10.1.0.0/16, acme = 10.2.0.0/16,::1,,192.168.0.7,"
	for _, c := range []struct {
		org, address string
		open         bool
	}{
		{"other", "10.1.2.3", true}, {"other", "::ffff:10.1.2.3", true}, {"other", "::1", true},
		{"acme", "10.2.0.1", true}, {"other", "10.2.0.1", false}, {"", "10.2.0.1", false}, {"acme", "10.3.0.1", false},
		{"acme", "192.168.0.7", true}, {"acme", "192.168.0.8", false},
	} {
		if err := decide(t, allow, c.org, c.address); (err == nil) != c.open {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestDoubtfulNetworksAreRefused(t *testing.T) {
	t.Parallel()
	for _, allow := range []string{"localhost", "10.0.0.0/33", "10.1.2.3/8", "=10.0.0.0/8", "Acme Ltd=10.0.0.0/8", "acme=", "::ffff:10.0.0.0/104", "fe80::1%eth0"} {
		if _, err := NewGuard(allow); err == nil {
			t.Errorf("%q was accepted", allow)
		}
	}
}
