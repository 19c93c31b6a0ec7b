package deploy

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/toolgate/toolgate/internal/testenv"
)

// pool returns the URL of a PgBouncer in front of database, which hands each transaction the next of three connections.
func pool(t *testing.T, database string) string {
	direct, err := pgx.ParseConfig(database)
	check(t, err)
	address := testenv.FreeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	cmd := command(nil, "pgbouncer", write(t, filepath.Join(t.TempDir(), "pgbouncer.ini"), fmt.Sprintf(`[databases]
toolgate = host=%s port=%d dbname=%s user=%s password=%s
[pgbouncer]
listen_addr = %s
listen_port = %s
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
`, direct.Host, direct.Port, direct.Database, direct.User, direct.Password, host, port)))
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--user=nobody") // it refuses to run as root
	}
	start(t, cmd, address)
	return "postgres://anyone@" + address + "/toolgate?sslmode=disable"
}

func TestEverythingWorksBehindPgBouncer(t *testing.T) {
	t.Parallel()
	database, toolgate := testenv.Postgres(t), testenv.Binary(t)
	env := settings(t, pool(t, database))

	// These race the first node to migrate the empty database.
	var migrations sync.WaitGroup
	for range 4 {
		migrations.Go(func() {
			if out, err := command(env, toolgate, "migrate").CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	defer migrations.Wait()
	first, second := testenv.FreeAddress(t), testenv.FreeAddress(t)
	serve(t, toolgate, first, env)
	serve(t, toolgate, second, env, "TOOLGATE_ROLE=gateway")

	k := keepSecrets(t, at(t, first))
	k.stillOpen(t, k.Team)
	k.Decisions("", 5)
	output(t, command(env, toolgate, "reseal"))

	agent := k.Agent.Via("http://" + second)
	agent.Call("list_jobs", "").Decided("allowed")
	agent.Grant.Do(http.MethodDelete, "", nil).Want(http.StatusNoContent)
	testenv.Eventually(t, "the revocation to reach the other node", func() bool { return agent.Request("ping", "").Status == http.StatusUnauthorized })

	migrations.Wait()
	conn := connect(t, database)
	testenv.Eventually(t, "no lock to be left on the pooler's connections", func() bool {
		return query[bool](t, conn, `SELECT count(*) = 0 FROM pg_locks JOIN pg_database d ON d.oid = database WHERE locktype = 'advisory' AND datname = current_database()`)
	})
}
