package store

import (
	"context"
	"time"

	"github.com/google/uuid"
)

// PersonalAccount is how one person stands with a personal server. It holds nothing secret.
type PersonalAccount struct {
	ServerID       uuid.UUID  `json:"server_id"`
	ServerSlug     string     `json:"server_slug"`
	ServerName     string     `json:"server_name"`
	Status         string     `json:"status" enum:"connected,lost,not_connected"`
	StatusDetail   string     `json:"status_detail,omitempty" doc:"Why the authorisation was lost"`
	HeaderNames    []string   `json:"header_names" doc:"Names of the sealed headers, if the person gave a key"`
	Issuer         string     `json:"issuer,omitempty" doc:"The authorisation server, if they signed in"`
	Scopes         []string   `json:"scopes,omitempty"`
	WantedScopes   []string   `json:"wanted_scopes,omitempty" doc:"Further scopes that the server has asked for. Connecting again requests them"`
	ReadsCatalogue bool       `json:"reads_catalogue,omitempty" doc:"The server's tools are listed with this account, while it has no credential of its own"`
	ConnectedAt    *time.Time `json:"connected_at,omitempty"`
	// Usable says that the person may use the server. One who may not can still disconnect.
	Usable bool `json:"-"`
}

// Works reports whether calls are made with the account.
func (a PersonalAccount) Works() bool { return a.Status == "connected" }

// Exists reports whether there is a credential, working or lost.
func (a PersonalAccount) Exists() bool { return a.ConnectedAt != nil }

var selectPersonalAccounts = `
	SELECT s.id AS server_id, s.slug AS server_slug, s.name AS server_name, coalesce(c.status, 'not_connected') AS status,
		coalesce(c.status_detail, '') AS status_detail, coalesce(c.header_names, '{}') AS header_names, coalesce(c.issuer, '') AS issuer,
		c.scopes, c.wanted_scopes, c.reads_catalogue IS TRUE AS reads_catalogue, c.created_at AS connected_at, may.usable
	FROM members m JOIN servers s ON s.org_id = m.org_id
		LEFT JOIN personal_credentials c ON c.server_id = s.id AND c.user_id = m.user_id
		CROSS JOIN LATERAL (SELECT m.role = 'admin' OR EXISTS (SELECT FROM ` + fittingOpening("s.id") + ` fit) OR EXISTS (
			SELECT FROM agents a JOIN grants g ON g.agent_id = a.id
			WHERE a.org_id = $1 AND a.owner_id = m.user_id AND g.server_id = s.id AND g.revoked_at IS NULL) AS usable) may
	WHERE m.org_id = $1 AND m.user_id = $2 AND (may.usable OR c.id IS NOT NULL) `

// PersonalAccounts lists the personal servers that a person may use or has a credential for, oldest first.
func (tx *Tx) PersonalAccounts(ctx context.Context, user uuid.UUID, page Page) (List[PersonalAccount], error) {
	return paged(page, func(a PersonalAccount) uuid.UUID { return a.ServerID }, func(after uuid.UUID, limit int) ([]PersonalAccount, error) {
		return many[PersonalAccount](ctx, tx.conn, selectPersonalAccounts+`AND s.credentials = 'personal' AND s.id > $3 ORDER BY s.id LIMIT $4`, tx.org, user, after, limit)
	})
}

// PersonalAccount is one of [Tx.PersonalAccounts], though it finds a shared server too.
func (tx *Tx) PersonalAccount(ctx context.Context, user, server uuid.UUID) (PersonalAccount, error) {
	return one[PersonalAccount](ctx, tx.conn, selectPersonalAccounts+`AND s.id = $3`, tx.org, user, server)
}
