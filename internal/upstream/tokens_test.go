package upstream

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/toolgate/toolgate/internal/testenv/storetest"
	"github.com/toolgate/toolgate/internal/upstream/oauth"
	"github.com/toolgate/toolgate/store"
)

func TestWhyTheTokenStoreFailedGoesToTheLogAndNotToTheCaller(t *testing.T) {
	t.Parallel()
	db, log := storetest.Open(t), new(storetest.Log)
	db.SQL(t, `ALTER TABLE server_connections RENAME TO hidden`)
	source := &tokenSource{log: log.Logger(), db: db.DB, keys: db.Keys, org: store.NewID(), connection: store.ServerConnection{ID: store.NewID()}}
	if _, err := source.load(t.Context(), oauth.Requester{}, ""); !errors.Is(err, errTokenStore) {
		t.Errorf("the caller is told %v", err)
	}
	source.saveWantedScopes(t.Context(), http.Header{"Www-Authenticate": {`Bearer error="insufficient_scope", scope="jobs:write"`}})
	if strings.Count(log.String(), "server_connections") != 2 {
		t.Errorf("the log says %q", log)
	}
}
