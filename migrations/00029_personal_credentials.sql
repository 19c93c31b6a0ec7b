-- People's own accounts at servers, in a table that no query of schema 17 reads.

-- +goose Up
ALTER TABLE servers
  ADD credentials   text NOT NULL DEFAULT 'shared' CHECK (credentials IN ('shared', 'personal')),
  ADD send_identity boolean NOT NULL DEFAULT false;

-- A row is an OAuth connection, as in server_connections, or with no grant_type a set of headers.
-- It is replaced, never edited, apart from renewals.
CREATE TABLE personal_credentials (
  LIKE server_connections INCLUDING DEFAULTS INCLUDING CONSTRAINTS,
  user_id      uuid NOT NULL,
  header_names text[] NOT NULL,
  PRIMARY KEY (id),
  UNIQUE (server_id, user_id),
  FOREIGN KEY (org_id, server_id) REFERENCES servers (org_id, id) ON DELETE CASCADE,
  FOREIGN KEY (org_id, user_id) REFERENCES members ON DELETE CASCADE
);
CREATE INDEX ON personal_credentials (org_id, user_id);
CALL isolate('personal_credentials');

-- The person to whom a fixed token was shown. It is zero for an API key, and null for older tokens.
ALTER TABLE tokens ADD obtained_by uuid;
