package audit

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/toolgate/toolgate/internal/limit"
	"github.com/toolgate/toolgate/internal/testenv/storetest"
	"github.com/toolgate/toolgate/store"
)

// fixture is a recorder that the test drives by hand, and a grant whose calls it records.
type fixture struct {
	*testing.T
	db       storetest.DB
	recorder *Recorder
	log      *storetest.Log
	grant    store.Access
}

func newFixture(t *testing.T, db storetest.DB) fixture {
	log := new(storetest.Log)
	recorder := NewRecorder(db.DB, limit.NewMemory(time.Now), log.Logger())
	t.Cleanup(recorder.writer.Close)
	return fixture{t, db, recorder, log, db.Grant(t)}
}

func (f fixture) call() *store.Decision {
	id := store.NewID()
	return &store.Decision{
		OrgID: f.grant.OrgID, ID: id, At: store.DecisionTime(id), ChargedAt: new(time.Now()), GrantID: f.grant.GrantID, Tool: "pay",
		Arguments: json.RawMessage(`{"note": "private"}`), Decision: "allow", Outcome: store.OutcomeOK, Count: 1,
		Charges: Charges([]limit.Charge{{Counter: limit.Counter{Key: "spend", Window: time.Hour}, Cost: 1}}, 1),
	}
}

func (f fixture) expectRows(want int, condition string) {
	f.Helper()
	if got := f.db.SQL(f, `SELECT FROM decisions WHERE org_id = $1 AND `+condition, f.grant.OrgID); got != want {
		f.Errorf("%d rows have %s, want %d", got, condition, want)
	}
}

func (f fixture) expectLogged(texts ...string) {
	f.Helper()
	for _, text := range texts {
		if !strings.Contains(f.log.String(), text) || strings.Contains(f.log.String(), "private") {
			f.Errorf("the log should have %q, and no arguments:\n%s", text, f.log)
		}
	}
}

func TestWhatPostgresRejectsHoldsUpNothingAndIsLogged(t *testing.T) {
	t.Parallel()
	db := storetest.Open(t)
	db.SQL(t, `ALTER TABLE decisions ADD CHECK (count <> 13)`)
	for name, test := range map[string]func(fixture){
		"decisions": rejectedDecisions, "journal entries": rejectedOrphans, "amendments": rejectedAmendments, "too many amendments": excessAmendments,
	} {
		t.Run(name, func(t *testing.T) { t.Parallel(); test(newFixture(t, db)) })
	}
}

func rejectedDecisions(f fixture) {
	badText, badCharge, hopeless := f.call(), f.call(), f.call()
	badText.Tool, badCharge.Charges, hopeless.Count = "pay\x00", json.RawMessage(`[{"window_seconds": "long"}]`), 13
	for _, row := range []*store.Decision{f.call(), badText, f.call(), badCharge, hopeless, f.call()} {
		f.recorder.RecordFinish(row)
	}
	storetest.Check(f, f.recorder.flush(f.Context()))
	f.expectRows(5, `outcome = 'ok'`)
	f.expectRows(3, `arguments::text LIKE '%private%'`)
	f.expectRows(4, `charges IS NOT NULL`)
	f.expectLogged(badText.ID.String(), badCharge.ID.String(), hopeless.ID.String())
	if backlog, settled := f.recorder.Backlog(), len(f.recorder.unsettled[f.grant.OrgID]); backlog != 0 || settled != 6 {
		f.Errorf("%d bytes still wait, and %d calls will leave the journal", backlog, settled)
	}
}

func rejectedOrphans(f fixture) {
	bad := f.call()
	bad.Message = "\x00"
	entries := [][]byte{appendEntry(nil, bad), []byte(`{"arguments": "private`), appendEntry(nil, f.call())}
	storetest.Check(f, f.recorder.recordOrphans(f.Context(), f.grant.OrgID, entries))
	f.expectRows(2, `outcome = 'unknown'`)
	f.expectLogged(bad.ID.String(), "journal entry")
}

func rejectedAmendments(f fixture) {
	good, bad, absent := f.call(), f.call(), f.call()
	good.Outcome = store.OutcomeUnknown
	storetest.Check(f, f.db.RecordDecisions(f.Context(), []*store.Decision{good, bad}))
	f.recorder.Amend(store.Amendment{OrgID: f.grant.OrgID, ID: good.ID, Outcome: store.OutcomeToolError})
	f.recorder.Amend(store.Amendment{OrgID: f.grant.OrgID, ID: bad.ID, Outcome: "\x00"})
	f.recorder.Amend(store.Amendment{OrgID: f.grant.OrgID, ID: absent.ID, Outcome: store.OutcomeOK})
	for range amendTries {
		storetest.Check(f, f.recorder.writeAmendments(f.Context()))
	}
	f.expectRows(1, `outcome = 'tool_error'`)
	f.expectLogged(bad.ID.String(), absent.ID.String())
	if waiting := len(f.recorder.amendments); waiting != 0 {
		f.Errorf("%d amendments still wait", waiting)
	}
}

func excessAmendments(f fixture) {
	const share = maxAmendments * 7 / 8
	for range share + 3 {
		f.recorder.Amend(store.Amendment{OrgID: f.grant.OrgID, ID: store.NewID()})
	}
	ended, cancel := context.WithCancel(f.Context())
	cancel()
	if err := f.recorder.writeAmendments(ended); err == nil || len(f.recorder.amendments) != share {
		f.Errorf("after %v, %d amendments wait", err, len(f.recorder.amendments))
	}
	f.expectLogged("dropped=3")
	if f.recorder.Amend(store.Amendment{OrgID: store.NewID(), ID: store.NewID()}); len(f.recorder.amendments) != share+1 {
		f.Error("another organisation's amendment was dropped")
	}
}

func TestAnOutageLosesNoRowAndIsLogged(t *testing.T) {
	t.Parallel()
	f := newFixture(t, storetest.Open(t))
	functions := []string{"record_decisions", "register_node", "amend_decision"}
	for _, function := range functions {
		f.db.SQL(t, `ALTER FUNCTION `+function+` RENAME TO hidden_`+function)
	}
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error, 1)
	go func() { stopped <- f.recorder.Run(ctx) }()
	row := f.call()
	row.Outcome = store.OutcomeUnknown
	f.recorder.RecordFinish(row)
	f.recorder.Amend(store.Amendment{OrgID: row.OrgID, ID: row.ID, Outcome: store.OutcomeOK})
	for _, function := range functions {
		f.log.Await(t, function)
		f.db.SQL(t, `ALTER FUNCTION hidden_`+function+` RENAME TO `+function)
	}
	stop()
	storetest.Check(t, <-stopped)
	f.expectRows(1, `outcome = 'ok' AND arguments::text LIKE '%private%'`)
}
