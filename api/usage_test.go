package api_test

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/tidwall/gjson"
)

func TestUsageAndReset(t *testing.T) {
	s, acme := start(t)
	acme.Policy.Save(`{"version": 1, "default": "deny", "tools": {"list_jobs": {"limits": [
		{"counter": "spend", "window": "hour", "max": 2},
		{"counter": "spend", "window": "day", "max": 100, "scope": "policy", "increment_from": "args.amount"}]}}}`)
	first, second := acme.Agent, acme.Server.Grant(acme.Policy)
	acme.Server.Grant(acme.Policy).Grant.Expect(204, "DELETE ", nil)
	first.Call("list_jobs", `{"amount": 0.1}`).Decided("allowed")
	first.Call("list_jobs", `{"amount": 0.2}`).Decided("allowed")
	first.Call("list_jobs", `{"amount": 5}`).Decided("rate_limited")
	second.Call("list_jobs", `{"amount": 10}`).Decided("allowed")

	key := first.Grant.Get("/usage").Has("items.#.used", "[2,10.3]", "items.#.remaining", "[0,89.7]").Text("items.0.key")
	acme.Policy.Get("/usage").Has("items.#.used", "[2,10.3,1]", "items.1.grant_ids.#", "2")
	first.Grant.Expect(422, "POST /usage/reset", `{"counter": "spend"}`).Says("Choose one")
	first.Grant.Expect(404, "POST /usage/reset", `{"counter": "other"}`)
	first.Grant.Expect(200, "POST /usage/reset", `{"counter": "spend", "scope": "grant"}`).Has("used", "0", "remaining", "2")
	acme.Policy.Get("/usage").Has("items.#.used", "[0,10.3,1]")
	first.Call("list_jobs", `{"amount": 5}`).Decided("allowed")

	db, err := pgx.Connect(t.Context(), s.Config.DatabaseURL)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close(t.Context())
	var logged string
	if err := db.QueryRow(t.Context(), `SELECT before::text FROM changes WHERE action = 'counter.reset'`).Scan(&logged); err != nil {
		t.Fatal(err)
	}
	if entry := gjson.Parse(logged); entry.Get("key").Str != key || entry.Get("window_seconds").Int() != 3600 || entry.Get("used").Int() != 2 {
		t.Errorf("the change log has %s", logged)
	}

	if _, err := db.Exec(t.Context(), `UPDATE members SET role = 'policy_manager'`); err != nil {
		t.Fatal(err)
	}
	first.Grant.Expect(403, "POST /usage/reset", `{"counter": "spend", "scope": "grant"}`)
	first.Grant.Get("/usage").Has("items.0.used", "1")
}
