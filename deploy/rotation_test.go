package deploy

import (
	"errors"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/google/uuid"

	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/internal/testenv"
	"github.com/toolgate/toolgate/internal/testenv/mockissuer"
	"github.com/toolgate/toolgate/internal/testenv/oauthserver"
	"github.com/toolgate/toolgate/internal/testenv/stack"
	"github.com/toolgate/toolgate/store"
)

const oauthClient = `"client_id": "` + oauthserver.ClientID + `", "client_secret": "` + oauthserver.ClientSecret + `"`

// secrets is a tenant with a value in every sealed column.
type secrets struct {
	stack.Tenant
	authority          *oauthserver.Server
	withOAuth, withKey stack.Agent
	asPerson           stack.Agent
	keyed              *stack.Upstream
}

func keepSecrets(t *testing.T, s *stack.Stack) secrets {
	k := secrets{Tenant: s.Tenant("Acme").Staffed(), keyed: stack.NewUpstream(t, "run"), authority: oauthserver.Protect(t, stack.NewUpstream(t, "run"))}
	k.withKey = k.Register(k.keyed.URL, stack.Fields{"headers": stack.Fields{"X-Server": "one"}}).
		Agent(stack.AllowAll, stack.Fields{"headers": stack.Fields{"X-Grant": "two"}})
	protected := k.Register(k.authority.URL)
	protected.Expect(http.StatusOK, "POST /connection", `{"grant_type": "client_credentials", `+oauthClient+`}`)
	protected.Expect(http.StatusOK, "POST /connection", `{`+oauthClient+`}`).Says("sign_in_url")
	k.withOAuth = protected.Agent(stack.AllowAll)
	k.Register(k.authority.URL, stack.Fields{"credentials": "personal"}).Expect(http.StatusOK, "PUT /personal-client", `{`+oauthClient+`}`)
	personal := k.Register(k.keyed.URL, stack.Fields{"credentials": "personal"})
	personal.Open(stack.Fields{"policy_id": personal.Policy(stack.AllowAll).ID})
	personal.Expect(http.StatusOK, "PUT /my-credential", `{"headers": {"X-Person": "three"}}`)
	k.asPerson = k.Connect(personal)
	k.Expect(http.StatusOK, "PUT /sso", stack.Fields{"issuer": mockissuer.Start(t).URL, "client_id": "toolgate", "client_secret": "four"})
	k.Guardrail(stack.AllowAll, stack.Fields{"server_ids": []string{k.Register(k.keyed.URL).ID}, "check": stack.Fields{"url": k.keyed.URL}})
	return k
}

// stillOpen uses the secrets, as the team.
func (k secrets) stillOpen(t *testing.T, team stack.Team) {
	t.Helper()
	k.authority.Expire()
	k.withOAuth.Call("run", "").Says("done")
	k.asPerson.Call("run", "").Says("done")
	k.withKey.Call("run", "").Says("done")
	if calls := k.keyed.Seen("tools/call"); calls[len(calls)-1].Header.Get("X-Server")+calls[len(calls)-1].Header.Get("X-Grant") != "onetwo" {
		t.Error("the credentials did not reach the server")
	}
	team.Get(k.Path("/approvals/{approval}")).Has("arguments", "{}")
	team.Expect(http.StatusAccepted, k.Path("POST /webhooks/{webhook}/test"), nil)
	testenv.Eventually(t, "a delivery", func() bool {
		return team.Get(k.Path("/webhooks/{webhook}/deliveries")).Text("items.0.status") == "delivered"
	})
}

func TestTheKeyIsRotatedWhileNodesRun(t *testing.T) {
	t.Parallel()
	address, toolgate, database := testenv.FreeAddress(t), testenv.Binary(t), testenv.Postgres(t)
	env, old, fresh := settings(t, database), secret.NewKey(), secret.NewKey()
	keys := func(list ...string) string { return "TOOLGATE_SECRET_KEY=" + strings.Join(list, ",") }
	reseal := func(list ...string) []string { return []string{"TOOLGATE_DATABASE_URL=" + database, keys(list...)} }

	node := serve(t, toolgate, address, env, keys(old))
	k := keepSecrets(t, at(t, address))
	admin, session := k.Key("admin"), k.Agent.Initialize()
	node.stop(t)
	refuses(t, command(reseal(fresh), toolgate, "reseal"), "credentials: no key opens")

	// A renewal of the OAuth tokens is under way, on a node that still seals with the old key.
	node = serve(t, toolgate, address, env, keys(old, fresh))
	renewing, proceed := make(chan struct{}), make(chan struct{})
	k.authority.Set(func(s *oauthserver.Settings) { s.BeforeToken = sync.OnceFunc(func() { close(renewing); <-proceed }) })
	k.authority.Expire()
	var work sync.WaitGroup
	work.Go(func() { k.withOAuth.Call("run", "").Says("done") })
	<-renewing
	conn := connect(t, database)
	const tokens = `SELECT encode(sealed, 'hex') FROM server_connections`
	before, report := query[string](t, conn, tokens), new(strings.Builder)
	cmd := command(reseal(fresh, old), toolgate, "reseal")
	cmd.Stdout, cmd.Stderr = report, t.Output()
	check(t, cmd.Start())
	testenv.Eventually(t, "reseal to finish the credentials", func() bool {
		return query[bool](t, conn, `SELECT NOT EXISTS (
			SELECT FROM credentials c, server_connections s WHERE substring(c.sealed FOR 5) = substring(s.sealed FOR 5))`)
	})
	if !isLeftAlone(t, database) || query[string](t, conn, tokens) != before {
		t.Error("the tokens were replaced during their renewal, which would lose the new ones")
	}
	close(proceed)
	work.Wait()
	check(t, cmd.Wait())
	for _, table := range query[[]string](t, conn, `SELECT array_agg(table_name::text) FROM information_schema.columns WHERE column_name LIKE '%sealed%'`) {
		if !strings.Contains(report.String(), table+": ") || strings.Contains(report.String(), table+": 0") {
			t.Errorf("nothing in %s was resealed:\n%s", table, report)
		}
	}
	node.stop(t)

	node = serve(t, toolgate, address, env, keys(fresh, old))
	session.Call("list_jobs", "").Decided("allowed")
	k.Get("/servers")
	node.stop(t)
	if again := output(t, command(reseal(fresh), toolgate, "reseal")); strings.Count(again, ": 0 resealed") != strings.Count(again, "\n") {
		t.Errorf("a second run found work:\n%s", again)
	}

	serve(t, toolgate, address, env, keys(fresh))
	k.stillOpen(t, admin)
	session.Call("list_jobs", "").Want(http.StatusNotFound)
	k.Expect(http.StatusUnauthorized, "GET /servers", nil)
}

// isLeftAlone tries to replace the one connection's tokens, whether or not reseal has got to them yet.
func isLeftAlone(t *testing.T, database string) bool {
	db, err := store.Open(t.Context(), database)
	check(t, err)
	defer db.Close()
	values, err := db.SealedUnderOtherKeys(t.Context(), store.SealedConnections, []byte("no key"), uuid.Nil)
	check(t, err)
	return errors.Is(db.ReplaceSealed(t.Context(), store.SealedConnections, values[0], values[0].Sealed), store.ErrNotFound)
}
