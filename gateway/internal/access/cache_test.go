package access_test

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/toolgate/toolgate/gateway/internal/access"
	"github.com/toolgate/toolgate/gateway/internal/gatewaytest"
	"github.com/toolgate/toolgate/internal/testenv"
	"github.com/toolgate/toolgate/internal/testenv/stack"
	"github.com/toolgate/toolgate/policy"
)

func TestATokenLeadsToItsCallerUntilSomethingChanges(t *testing.T) {
	n := gatewaytest.Start(t)
	rules := n.Server.Policy(stack.AllowAll)
	agent, neighbour := n.Server.Grant(rules), n.Server.Grant(rules)
	caller := n.Caller(agent)
	if caller.GrantID.String() != agent.Grant.ID || !caller.Catalogue.Has("read") || caller.Endpoint.URL.String() != n.Upstream.URL {
		t.Fatalf("the caller is %+v", caller)
	}
	if other := n.Caller(neighbour); other.Policies[0].Policy != caller.Policies[0].Policy || other.Catalogue != caller.Catalogue {
		t.Error("two grants do not share their policy and catalogue")
	}
	for name, c := range map[string]struct {
		token  string
		target access.Target
	}{
		"nonsense":             {"nonsense", n.Target()},
		"another server":       {agent.Token, access.Target{Org: n.Team.Slug, Server: "other"}},
		"another organisation": {agent.Token, access.Target{Org: "other", Server: n.Server.Slug}},
	} {
		if _, err := n.Callers.Authenticate(t.Context(), c.token, c.target); !errors.Is(err, access.ErrBadToken) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := n.Callers.AuthenticateBridge(t.Context(), agent.Token, n.Target()); !errors.Is(err, access.ErrBadToken) {
		t.Errorf("a grant's token as a bridge's: %v", err)
	}

	rules.Save(`{"version":"1","default":"allow","hide":["read"]}`)
	read := policy.Tool{Name: "read"}
	testenv.Eventually(t, "the edit to be heard of", func() bool { return !n.Callers.Refresh(t.Context(), caller).Lists(read) })
	if caller.Current() || !caller.Lists(read) {
		t.Error("the old caller should be unchanged, and no longer current")
	}
	agent.Grant.Do(http.MethodDelete, "", nil)
	testenv.Eventually(t, "the revocation", func() bool {
		_, err := n.Callers.Authenticate(t.Context(), agent.Token, n.Target())
		return errors.Is(err, access.ErrBadToken)
	})
}

func TestTheCacheDropsOldVersionsAndTheHeaviestOrganisation(t *testing.T) {
	n := gatewaytest.Start(t)
	large := func(version int) string {
		return `{"version":"1","default":"allow","hide":["` + strconv.Itoa(version) + strings.Repeat(`","padding`, 500) + `"]}`
	}
	rules := n.Server.Policy(large(0))
	var afterFirst int
	for version := 1; version <= 5; version++ {
		rules.Save(large(version))
		n.Caller(n.Server.Grant(rules)) // each version has a caller of its own
		if afterFirst = cmp.Or(afterFirst, n.Callers.Bytes()); n.Callers.Bytes() != afterFirst {
			t.Fatalf("after version %d the cache holds %d bytes, and after the first it held %d", version, n.Callers.Bytes(), afterFirst)
		}
	}

	team := n.Stack.SignUp()
	server := team.Register(n.Upstream.URL)
	token := server.Agent(stack.AllowAll).Token
	neighbour := func() *access.Caller {
		return gatewaytest.Must(n.Callers.Authenticate(t.Context(), token, access.Target{Org: team.Slug, Server: server.Slug}))(t)
	}
	before := neighbour()
	for i := range 2 * gatewaytest.CacheBytes / afterFirst {
		if n.Caller(n.Server.Agent(large(i))); n.Callers.Bytes() > gatewaytest.CacheBytes {
			t.Fatalf("the cache holds %d bytes", n.Callers.Bytes())
		}
	}
	if neighbour() != before {
		t.Error("a small organisation lost its place to a large one")
	}
}
